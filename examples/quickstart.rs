//! Saves one entity three times, loads it, and prints the cells that are stored.
//!
//! It uses Google's emulator if `BIGTABLE_EMULATOR_HOST` is set, and otherwise the embedded server.

use std::time::Duration;

use bigtable_entity::{BigtableEntity, Client};
use bigtable_entity_testkit::{Inspector, TestServer};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "users", family = "profile")]
struct User {
    #[row_key]
    id: String,
    #[latest_only]
    email: String,
    #[latest_only]
    nickname: Option<String>,
    plan: String, // not annotated: every save adds a version
}

#[tokio::main]
async fn main() -> Outcome {
    match std::env::var("BIGTABLE_EMULATOR_HOST") {
        Ok(address) if !address.trim().is_empty() => {
            println!("Using Google's emulator at {address}");
            run(&address).await
        }
        _ => {
            println!("Using the embedded server; set BIGTABLE_EMULATOR_HOST for Google's emulator");
            let server = TestServer::start().await?;
            run(&server.address().to_string()).await
        }
    }
}

async fn run(address: &str) -> Outcome {
    // In production: `Client::connect("my-project", "my-instance").await?`.
    let client = Client::builder("my-project", "my-instance").emulator(address).connect().await?;
    User::ensure_table(&client).await?;

    for (number, plan) in [(1, "free"), (2, "trial"), (3, "pro")] {
        let user = User {
            id: "ada".into(),
            email: format!("ada{number}@example.com"),
            nickname: Some(format!("Ada {number}")),
            plan: plan.into(),
        };
        user.save(&client).await?;
        assert_eq!(User::load(&client, "ada").await?, Some(user));
        // Saves within one millisecond would share a version.
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    println!("\nLoaded after three saves:\n  {:?}", User::load(&client, "ada").await?);

    println!("\nStored cells, read with no filter:");
    for cell in Inspector::new(address, "my-project", "my-instance")?.cells("users", "ada").await? {
        println!("  {cell}");
    }
    Ok(())
}
