//! Times both sides in turn, and prints the medians.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bigtable_entity::Client;
use cpu_time::ProcessTime;
use tokio::runtime::{Builder, Runtime};

use crate::peer::Peer;
use crate::samples::Sample;
use crate::workload::{Side, Workload};

pub const ROUNDS: usize = 7;

#[derive(Clone, Copy)]
pub enum Clock {
    /// User and system time of this whole process.
    Cpu,
    Wall,
}

impl Clock {
    pub async fn time(self, work: impl Future<Output = Result<()>>) -> Result<Duration> {
        let (cpu, wall) = (ProcessTime::now(), Instant::now());
        work.await?;
        Ok(match self {
            Self::Cpu => cpu.elapsed(),
            Self::Wall => wall.elapsed(),
        })
    }
}

pub fn runtime(threads: usize) -> Result<Runtime> {
    let mut builder =
        if threads == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    Ok(builder.worker_threads(threads).enable_all().build()?)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn print_heading(title: &str) {
    println!("\n{title}, in µs per entity; median of {ROUNDS}\n");
    println!("| {:<48} | bigtable_rs |      ours | ratio |", "Operation");
    println!("|{:-<50}|------------:|----------:|------:|", "");
}

pub async fn compare<E: Sample>(
    label: &str,
    workload: Workload,
    clock: Clock,
    (mut ours, mut peer): (Client, Peer<E>),
) -> Result<()> {
    let expected = Some(E::new(0));
    ensure!(Side::<E>::load(&mut ours, E::id(0)).await? == expected, "we load another value");
    ensure!(peer.load(E::id(0)).await? == expected, "the peer loads another value");

    let input = workload.input::<E>();
    let (mut our_times, mut peer_times) = (Vec::new(), Vec::new());
    for _ in 0..=ROUNDS {
        peer_times.push(clock.time(workload.run(&peer, &input)).await?);
        our_times.push(clock.time(workload.run(&ours, &input)).await?);
    }
    // The first round only warms up.
    let [ours, peer] = [our_times, peer_times].map(|mut times| {
        median(times.split_off(1)).as_secs_f64() * 1e6 / workload.entities() as f64
    });
    println!("| {label:<48} | {peer:>11.2} | {ours:>9.2} | {:>4.1}x |", peer / ours);
    Ok(())
}
