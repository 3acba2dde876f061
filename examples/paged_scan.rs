//! Pages through one tenant's newest readings, as a web service would.

use bigtable_entity::{BigtableEntity, Client, Cursor, Page};
use bigtable_entity_testkit::TestServer;

#[derive(BigtableEntity, Debug)]
#[bigtable(table = "readings", family = "r", key = "reading#{tenant}#{sequence}")]
struct Reading {
    #[row_key]
    tenant: String,
    #[row_key]
    sequence: u64,
    #[latest_only]
    celsius: f32,
}

/// Handles `GET /{tenant}/readings?after=…`. No cursor can lead to another tenant's rows.
async fn newest(
    client: &Client,
    tenant: &str,
    after: Option<&str>,
) -> bigtable_entity::Result<Page<Reading>> {
    let cursor = after.map(str::parse::<Cursor>).transpose()?;
    Reading::scan(client).prefix((tenant,)).reverse().after(cursor).page(4).await
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    Reading::ensure_table(&client).await?;
    for tenant in ["acme", "acme-labs"] {
        let reading =
            |sequence| Reading { tenant: tenant.into(), sequence, celsius: sequence as f32 + 15.5 };
        Reading::save_all(&client, (1..=10).map(reading)).await?;
    }

    let mut after: Option<String> = None;
    loop {
        println!("GET /acme/readings?after={}", after.as_deref().unwrap_or_default());
        let page = newest(&client, "acme", after.as_deref()).await?;
        page.items.iter().for_each(|reading| println!("  {reading:?}"));
        let Some(next) = page.next else { return Ok(()) };
        after = Some(next.to_string());
    }
}
