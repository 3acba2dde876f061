//! Wall time against Google's emulator, and what `#[latest_only]` saves there.

use std::time::Duration;

use anyhow::Result;
use bigtable_entity::BigtableEntity;
use bigtable_entity_testkit::TestServer;

use crate::measure::{Clock, compare, print_heading, runtime};
use crate::ours;
use crate::peer::Peer;
use crate::samples::{Headline, Sample};
use crate::workload::Operation::{Load, LoadMany, Save, SaveAll, Scan};
use crate::workload::Workload;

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
    let client = ours::builder().emulator(address).connect().await?;
    Headline::ensure_table(&client).await?;
    Headline::save_all(&client, (0..1000).map(Headline::new)).await?;

    print_heading("Wall time against Google's emulator");
    let singles = [Save, Load].map(|operation| Workload::single(operation, 1, 1000));
    let bulks = [SaveAll, LoadMany, Scan].map(|operation| Workload::bulk(operation, 1000, 5000));
    for workload in singles.into_iter().chain(bulks) {
        let sides = (client.clone(), Peer::<Headline>::connect(address)?);
        compare(&workload.label(), workload, Clock::Wall, sides).await?;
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
