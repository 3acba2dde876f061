//! Stores a struct within a struct with a column for each field, and changes one of them.

use bigtable_entity::{BigtableColumns, BigtableEntity};
use bigtable_entity_testkit::TestServer;

#[derive(BigtableColumns, Debug)]
struct Address {
    city: String,
    zip: Option<String>,
}

#[derive(BigtableEntity, Debug)]
#[bigtable(table = "users", family = "profile")]
#[latest_only]
struct User {
    #[row_key]
    id: String,
    #[bigtable(flatten, prefix = "home_")]
    home: Address,
    #[bigtable(flatten, prefix = "work_")]
    work: Option<Address>,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    User::ensure_table(&client).await?;

    let home = Address { city: "Bergen".into(), zip: Some("5003".into()) };
    User { id: "ada".into(), home, work: None }.save(&client).await?;

    let city = User::HOME.field(Address::CITY);
    User::update("ada")
        .set(city, "Oslo")
        .clear(User::HOME.field(Address::ZIP))
        .set(User::WORK, Address { city: "Oslo".into(), zip: Some("0150".into()) })
        .when(city.eq("Bergen"))
        .apply(&client)
        .await?;

    println!("{:?}", User::load(&client, "ada").await?);
    for cell in server.cells("users", "ada").await? {
        println!("  {cell}");
    }
    Ok(())
}
