//! Time and peak memory while millions of rows stream through the library and the command.

use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bigtable_entity::{BigtableEntity, Client};
use futures::stream;

use crate::measure::runtime;
use crate::replay::Replay;
use crate::samples::{Headline, Sample};
use crate::{INSTANCE, PROJECT};

static PEAK: AtomicUsize = AtomicUsize::new(0);

pub fn streams() -> Result<()> {
    print_heading();
    let (near, far) = (Replay::start(Duration::ZERO)?, Replay::start(Duration::from_millis(20))?);
    for (job, replay, place) in [
        ("save_stream", &near, ""),
        ("save_stream", &far, ", 20 ms away"),
        ("scan", &near, ""),
        ("slow_scan", &far, ", 20 ms away"),
    ] {
        for rows in [1_000_000, 10_000_000] {
            report(replay, &format!("{job} {rows}"), place, "")?;
        }
    }
    Ok(())
}

pub fn commands() -> Result<()> {
    print_heading();
    let replay = Replay::start(Duration::ZERO)?;
    let tables =
        [("rows", 1_000_000), ("rows", 10_000_000), ("names", 1_000_000), ("wide", 1_000_000)];
    for (shape, count) in tables {
        let stale = if count == 1_000_000 { " 100,000 " } else { " 1,000,000 " };
        report(&replay, &format!("inspect {shape}-{count} --all"), "", stale)?;
        report(&replay, &format!("prune {shape}-{count} --family f --apply"), "", stale)?;
    }
    Ok(())
}

fn print_heading() {
    println!("\n| {:<40} | Seconds | Peak MiB |\n|{:-<42}|--------:|---------:|", "Job", "");
}

/// Each job has a process of its own, so that no peak is another's.
fn report(replay: &Replay, job: &str, place: &str, expected: &str) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.args(["watch", &replay.plain]).args(job.split(' ')).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout)?;
    ensure!(text.contains(expected), "`{job}` printed {text}");
    println!(
        "| {:<40} | {} |",
        format!("{job}{place}"),
        text.lines().last().context("no figures")?
    );
    Ok(())
}

pub fn watch(address: &str, job: &[&str]) -> Result<()> {
    std::thread::spawn(|| {
        while let Some(memory) = memory_stats::memory_stats() {
            PEAK.fetch_max(memory.physical_mem, Ordering::Relaxed);
            std::thread::sleep(Duration::from_millis(5));
        }
    });
    let started = Instant::now();
    runtime(1)?.block_on(run(address, job))?;
    let peak = PEAK.load(Ordering::Relaxed) as f64 / f64::from(1 << 20);
    println!("{:>7.1} | {peak:>8.1}", started.elapsed().as_secs_f64());
    Ok(())
}

async fn run(address: &str, job: &[&str]) -> Result<()> {
    let connect = || Client::builder(PROJECT, INSTANCE).emulator(address).connect();
    match *job {
        ["save_stream", rows] => {
            let entities = stream::iter((0..rows.parse()?).map(Headline::new));
            Ok(Headline::save_stream(&connect().await?, entities).await?)
        }
        ["scan", rows] => scan(&connect().await?, rows.parse()?, false).await,
        ["slow_scan", rows] => scan(&connect().await?, rows.parse()?, true).await,
        ["inspect" | "prune", ..] => {
            let flags = ["--project", PROJECT, "--instance", INSTANCE, "--emulator", address];
            let status =
                bigtable_entity_cli::run([&["bigtable-entity"], job, &flags].concat()).await;
            ensure!(status == ExitCode::SUCCESS, "the command failed");
            Ok(())
        }
        _ => bail!("no such job"),
    }
}

async fn scan(client: &Client, rows: usize, is_slow: bool) -> Result<()> {
    let (mut entities, mut seen) = (Headline::scan(client).limit(rows).stream(), 0);
    while entities.next().await.transpose()?.is_some() {
        seen += 1;
        if is_slow && seen % 1000 == 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
    ensure!(seen == rows, "{seen} rows came");
    Ok(())
}
