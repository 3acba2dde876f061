//! Times both sides in turn.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bigtable_entity::Client;
use cpu_time::ProcessTime;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

use crate::cases::{Call, Case, Size};
use crate::peer::Peer;
use crate::samples::Sample;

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

/// Median microseconds for each row.
pub struct Times {
    pub peer: f64,
    pub ours: f64,
}

impl Times {
    pub fn print_heading(title: &str) {
        println!("\n{title}, in µs per row; median of {ROUNDS}\n");
        println!("| {:<52} | bigtable_rs |      ours | ratio |", "Operation");
        println!("|{:-<54}|------------:|----------:|------:|", "");
    }

    pub fn print(&self, label: &str) {
        let Self { peer, ours } = self;
        println!("| {label:<52} | {peer:>11.2} | {ours:>9.2} | {:>4.1}x |", peer / ours);
    }
}

/// Of several peers, the fastest counts.
pub async fn compare<E: Sample>(
    case: &Case<E>,
    clock: Clock,
    client: &Client,
    peers: &mut [Peer<E>],
) -> Result<Times> {
    let expected = Some(E::new(0));
    ensure!(E::load(client, E::id(0)).await? == expected, "we load another value");
    ensure!(peers[0].load(E::id(0)).await? == expected, "the peer loads another value");

    let peers = if std::env::var_os("OURS_ONLY").is_some() { &[] } else { &*peers };
    // Once glibc has freed a large block, it stops returning memory to the kernel after every
    // bulk call, which would double the peer's cost in some rounds and not in others.
    drop(std::hint::black_box(vec![0_u8; 30 << 20]));

    let client = if case.is_batched { &client.batched() } else { client };
    let (mut our_times, mut peer_times) = (Vec::new(), vec![Vec::new(); peers.len()]);
    for _ in 0..=ROUNDS {
        for (peer, times) in peers.iter().zip(&mut peer_times) {
            times.push(clock.time(round(case.size, peer, &case.peer)).await?);
        }
        our_times.push(clock.time(round(case.size, client, &case.ours)).await?);
    }
    // The first round only warms up.
    let micros = |mut times: Vec<_>| {
        median(times.split_off(1)).as_secs_f64() * 1e6 / case.size.total() as f64
    };
    let peer = peer_times.into_iter().map(micros).fold(f64::INFINITY, f64::min);
    Ok(Times { peer, ours: micros(our_times) })
}

/// Runs on spawned tasks, as a server's handlers do.
pub async fn round<S: Clone + Send + 'static>(size: Size, side: &S, call: &Call<S>) -> Result<()> {
    let task = |task| {
        let (mut side, call) = (side.clone(), call.clone());
        async move {
            for _ in 0..size.calls {
                call(&mut side, task).await?;
            }
            Ok(())
        }
    };
    (0..size.tasks).map(task).collect::<JoinSet<_>>().join_all().await.into_iter().collect()
}
