//! Time and peak memory while millions of rows stream in and out.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bigtable_entity::{BigtableEntity, Client};
use futures::stream;

use crate::measure::runtime;
use crate::ours;
use crate::replay::{Replay, SLOW_TABLE};
use crate::samples::{Headline, Sample};

static PEAK: AtomicUsize = AtomicUsize::new(0);

pub fn report() -> Result<()> {
    let replay = Replay::start()?;
    println!("\n| Stream      | Consumer |       Rows | Seconds | Peak MiB |");
    println!("|-------------|----------|-----------:|--------:|---------:|");
    for direction in ["save_stream", "scan"] {
        for pace in ["fast", "slow"] {
            for rows in ["1000000", "10000000"] {
                // A process for each, so that no peak is another's.
                let mut command = Command::new(std::env::current_exe()?);
                let status =
                    command.args(["stream", &replay.plain, direction, pace, rows]).status()?;
                ensure!(status.success(), "the stream failed");
            }
        }
    }
    Ok(())
}

pub fn stream(address: &str, direction: &str, pace: &str, rows: usize) -> Result<()> {
    std::thread::spawn(|| {
        while let Some(memory) = memory_stats::memory_stats() {
            PEAK.fetch_max(memory.physical_mem, Ordering::Relaxed);
            std::thread::sleep(Duration::from_millis(5));
        }
    });
    let started = Instant::now();
    runtime(1)?.block_on(async {
        let (client, is_slow) =
            (ours::builder().emulator(address).connect().await?, pace == "slow");
        match direction {
            "scan" => scan(&client, rows, is_slow).await,
            _ => save(&client, rows, is_slow).await,
        }
    })?;
    let seconds = started.elapsed().as_secs_f64();
    let peak = PEAK.load(Ordering::Relaxed) as f64 / f64::from(1 << 20);
    println!("| {direction:<11} | {pace:<8} | {rows:>10} | {seconds:>7.1} | {peak:>8.1} |");
    Ok(())
}

async fn save(client: &Client, rows: usize, is_slow: bool) -> Result<()> {
    let client = client.with_table::<Headline>(if is_slow { SLOW_TABLE } else { Headline::TABLE });
    Ok(Headline::save_stream(&client, stream::iter((0..rows as u64).map(Headline::new))).await?)
}

async fn scan(client: &Client, rows: usize, is_slow: bool) -> Result<()> {
    let (mut entities, mut seen) = (Headline::scan(client).limit(rows).stream(), 0);
    while entities.next().await.transpose()?.is_some() {
        seen += 1;
        if is_slow && seen % 1000 == 0 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
    ensure!(seen == rows, "{seen} rows came");
    Ok(())
}
