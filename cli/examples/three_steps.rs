//! Fills the embedded server with a wasteful table, and runs `inspect`, `derive` and `prune` on it.

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use bigtable_entity::BigtableEntity;
use bigtable_entity_testkit::TestServer;

/// The program that made the waste: each save adds a version to every column.
#[derive(BigtableEntity)]
#[bigtable(table = "users", family = "profile", key = "user#{id:plain}", gc(max_versions = 1))]
struct User {
    #[row_key]
    id: u32,
    email: String,
    #[bigtable(codec = Json)]
    settings: Vec<String>,
    #[bigtable(codec = Text)]
    logins: u32,
    last_seen: SystemTime,
}

/// Another program's column, which is written once.
#[derive(BigtableEntity)]
#[bigtable(table = "users", family = "billing", key = "user#{id:plain}", gc(max_versions = 1))]
struct Subscriber {
    #[row_key]
    id: u32,
    plan: String,
}

#[tokio::main]
async fn main() -> Result<()> {
    let server = TestServer::start().await?;
    fill(&server).await?;
    run(&server, "inspect users").await?;
    run(&server, "derive users").await?;
    run(&server, "prune users --family profile --apply").await?;
    run(&server, "inspect users").await
}

async fn fill(server: &TestServer) -> Result<()> {
    let client = server.client();
    User::ensure_table(&client).await?;
    Subscriber::ensure_table(&client).await?;
    let subscribers = (0..500).step_by(4).map(|id| Subscriber { id, plan: "pro".into() });
    Subscriber::save_all(&client, subscribers).await?;

    // A rule of one version takes up to a week to remove the others.
    for logins in 1..=10 {
        let active = (0..500).filter(|id| id % 10 + 1 >= logins).map(|id| User {
            id,
            email: format!("user{id}@example.com"),
            settings: (0..logins).map(|number| format!("option-{number}")).collect(),
            logins,
            last_seen: server.now(),
        });
        User::save_all(&client, active).await?;
        server.advance(Duration::from_secs(1));
    }
    Ok(())
}

async fn run(server: &TestServer, command: &str) -> Result<()> {
    println!("\n$ bigtable-entity {command}");
    let (project, instance, address) =
        (TestServer::PROJECT, TestServer::INSTANCE, server.address());
    let line = format!(
        "bigtable-entity {command} --project {project} --instance {instance} --emulator {address}"
    );
    let status = bigtable_entity_cli::run(line.split(' ')).await;
    ensure!(status == ExitCode::SUCCESS, "`{command}` failed");
    Ok(())
}
