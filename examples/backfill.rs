//! Streams many rows into a table with a progress bar, and reports those that were not written.

use bigtable_entity::BigtableEntity;
use bigtable_entity_testkit::TestServer;
use futures::stream::{self, StreamExt};
use indicatif::ProgressBar;

const ROWS: u64 = 100_000;

#[derive(BigtableEntity)]
#[bigtable(table = "scores", family = "s", key = "score#{customer}")]
#[latest_only]
struct Score {
    #[row_key]
    customer: String,
    value: f64,
}

/// Stands for a file or a query. Rows are made only as fast as the table takes them.
fn source() -> impl stream::Stream<Item = Score> {
    stream::iter(0..ROWS).map(|number| {
        // One id holds the key's separator, to show that a bad row does not stop the rest.
        let separator = if number == 4242 { '#' } else { '-' };
        Score { customer: format!("customer{separator}{number}"), value: number as f64 / 7.0 }
    })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    Score::ensure_table(&client).await?;

    let bar = ProgressBar::new(ROWS);
    let outcome = Score::save_stream(&client, source())
        .on_progress(|progress| bar.set_position((progress.written + progress.failed) as u64))
        .await;
    bar.finish();

    match outcome {
        Ok(()) => println!("Wrote all {ROWS} rows"),
        Err(error) if error.fatal().is_some() => return Err(error.into()),
        Err(error) => {
            println!("Wrote {} of {ROWS} rows", error.consumed() - error.failures().len());
            for failure in error.failures() {
                println!("  row {}: {}", failure.index, failure.error);
            }
        }
    }
    Ok(())
}
