//! Throughput across a delayed round trip, which loopback would hide.

use std::time::Duration;

use anyhow::Result;

use crate::cases::entities::{load_many, save_all, scan};
use crate::cases::{Case, Size};
use crate::measure::{Clock, median, round, runtime};
use crate::replay::Replay;
use crate::samples::{Headline, Mebibyte, Sample};

const ROUNDS: usize = 3;

pub fn report(words: &[&str]) -> Result<()> {
    println!(
        "\nWall time in the headline setting, each round on a new client; median of {ROUNDS}\n"
    );
    println!("| {:<30} | Round trip | Rows a second |", "Operation");
    println!("|{:-<32}|-----------:|--------------:|", "");
    for rows in [50_000, 500_000] {
        let size = Size::bulk(rows, rows);
        measure(save_all::<Headline>(size), 20, words)?;
        measure(load_many::<Headline>(size), 20, words)?;
    }
    let large = scan::<Mebibyte>(Size::bulk(1000, 1000));
    measure(Case { label: format!("{} of 1 MiB", large.label), ..large }, 30, words)
}

fn measure<E: Sample>(case: Case<E>, millis: u64, words: &[&str]) -> Result<()> {
    if !case.matches(words) {
        return Ok(());
    }
    let replay = Replay::start(Duration::from_millis(millis))?;
    runtime(2)?.block_on(async {
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            // One connection is open, but no window or limit has grown yet.
            let client = replay.tls_client().await?;
            E::exists(&client, E::id(0)).await?;
            times.push(Clock::Wall.time(round(case.size, &client, &case.ours)).await?);
        }
        let rate = case.size.total() as f64 / median(times).as_secs_f64();
        println!("| {:<30} | {millis:>7} ms | {rate:>13.0} |", case.label);
        Ok(())
    })
}
