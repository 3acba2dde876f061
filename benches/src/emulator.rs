//! Wall time against Google's emulator, and what `#[latest_only]` saves there.

use std::time::Duration;

use anyhow::Result;
use bigtable_entity::{BigtableEntity, Client};
use bigtable_entity_testkit::TestServer;

use crate::cases::Size;
use crate::cases::entities::{load, load_many, save, save_all, scan};
use crate::measure::{Clock, Times, compare, runtime};
use crate::peer::Peer;
use crate::samples::{Headline, Sample};
use crate::{INSTANCE, PROJECT};

const SAVES: u64 = 1000;

#[derive(BigtableEntity)]
#[bigtable(table = "stored", family = "f")]
struct Both {
    #[row_key]
    id: u8,
    #[latest_only]
    latest_only: String,
    history: String,
}

pub fn report() -> Result<()> {
    runtime(1)?.block_on(async {
        let server = TestServer::emulator().await?;
        wall_time(&server.address().to_string()).await?;
        stored_bytes(&server).await
    })
}

async fn wall_time(address: &str) -> Result<()> {
    let client = Client::builder(PROJECT, INSTANCE).emulator(address).connect().await?;
    Headline::ensure_table(&client).await?;
    Headline::save_all(&client, (0..1000).map(Headline::new)).await?;

    Times::print_heading("Wall time against Google's emulator");
    let (alone, bulk) = (Size::single(1, 1000), Size::bulk(1000, 5000));
    for case in [save::<Headline>(alone), load(alone), save_all(bulk), load_many(bulk), scan(bulk)]
    {
        compare(&case, Clock::Wall, &client, &mut [Peer::plain(address)?])
            .await?
            .print(&case.label);
    }
    Ok(())
}

async fn stored_bytes(server: &TestServer) -> Result<()> {
    let client = server.client();
    Both::ensure_table(&client).await?;
    for save in 0..SAVES {
        // Saves within one millisecond would share a version.
        server.advance(Duration::from_millis(1));
        let text = format!("{save:024}");
        Both { id: 0, latest_only: text.clone(), history: text }.save(&client).await?;
    }

    println!("\nStored after {SAVES} saves of a 24-byte string\n");
    println!(
        "| Field       | Cells | Bytes of values |\n|-------------|------:|----------------:|"
    );
    let cells = server.cells("stored", "000").await?;
    for column in cells.chunk_by(|a, b| a.qualifier == b.qualifier) {
        let name = String::from_utf8_lossy(&column[0].qualifier);
        let bytes: usize = column.iter().map(|cell| cell.value.len()).sum();
        println!("| {name:<11} | {:>5} | {bytes:>15} |", column.len());
    }
    Ok(())
}
