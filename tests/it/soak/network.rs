//! Outages, dark connections and overload beside open scans and a bulk job, in simulated time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bigtable_entity_testkit::{Capacity, Link, Outage};
use futures::future::try_join_all;
use tokio::time::{sleep, timeout};

use super::workload::{SCANNED_ROWS, Workload, scanned_row};
use super::{live_bytes, operations, random_fault};
use crate::support::process::in_own_process;
use crate::support::*;

/// Half of the leak that the test must catch.
const MOST_BYTES_PER_CALL: usize = 50;
const TROUBLE_LASTS: Duration = Duration::from_secs(3);
const CALM_LASTS: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
enum Trouble {
    Outage,
    DarkConnection,
    Overload,
}

struct Soak {
    server: TestServer,
    random: fastrand::Rng,
    /// How many requests the server has seen.
    seen: Arc<AtomicUsize>,
}

impl Soak {
    /// Runs the workload through each trouble, and then all at once. Gives the calls that it made.
    async fn round(&mut self) -> Outcome<usize> {
        use Trouble::{DarkConnection, Outage, Overload};
        let workload = Workload::new(&self.server.client());
        let tasks = workload.start();
        sleep(millis(1000)).await;

        let mut episodes: [&[Trouble]; 4] =
            [&[Outage], &[DarkConnection], &[Overload], &[Overload, Outage, DarkConnection]];
        self.random.shuffle(&mut episodes);
        for troubles in episodes {
            let counters = [self.seen.clone(), workload.offered.clone(), workload.failed.clone()];
            let read = || counters.each_ref().map(|counter| counter.load(Ordering::Relaxed));
            let before = read();
            self.episode(troubles).await?;
            let [seen, offered, failed] = std::array::from_fn(|at| read()[at] - before[at]);
            println!("{troubles:?}: {offered} calls, {failed} failed, {seen} requests");
            assert!(seen <= 2 * offered, "{troubles:?}: {seen} requests for {offered} calls");
            assert!(failed < offered / 2, "{troubles:?}: {failed} of {offered} calls failed");
        }

        workload.stop();
        let results = timeout(Duration::from_secs(90), tasks.join_all()).await;
        results.map_err(|_| "the workload hangs")?.into_iter().collect::<Outcome>()?;
        Ok(workload.offered.load(Ordering::Relaxed))
    }

    /// The troubles begin in turn. A dark connection is never mended.
    async fn episode(&mut self, troubles: &[Trouble]) -> Outcome {
        let Self { server, random, .. } = self;
        for trouble in troubles {
            match trouble {
                Trouble::Outage => {
                    server.begin_outage(if random.bool() {
                        Outage::Refuse
                    } else {
                        Outage::Drop
                    })?;
                }
                Trouble::DarkConnection => {
                    eventually("a connection opens", || Ok(!server.connections()?.is_empty()))
                        .await?;
                    let dark = random.choice(server.connections()?).ok_or("no connection")?;
                    server.set_link_of(dark, Link::black_hole())?;
                }
                Trouble::Overload => server.set_capacity(Capacity::calls_per_second(200))?,
            }
            sleep(TROUBLE_LASTS / troubles.len() as u32).await;
            server.end_outage()?;
        }
        server.set_capacity(Capacity::UNLIMITED)?;
        sleep(CALM_LASTS).await;
        Ok(())
    }

    /// The memory in use with no work and no connection, whose buffers vary in number and size.
    async fn settled_memory(&self) -> Outcome<usize> {
        self.server.begin_outage(Outage::Refuse)?;
        sleep(millis(500)).await;
        let bytes = live_bytes();
        self.server.end_outage()?;
        Ok(bytes)
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_lost_stuck_leaked_or_multiplied() -> Outcome {
    in_own_process!();
    let seed = std::env::var("SOAK_SEED").map_or(Ok(7), |seed| seed.parse())?;
    let server = TestServer::start_paused().await?;
    ready::<Reading>(&server).await?;
    Blob::save_all(&ready::<Blob>(&server).await?, (0..SCANNED_ROWS).map(scanned_row)).await?;
    server.set_link(Link::default().delay(millis(4)))?;

    let (seen, mut random) = (Arc::new(AtomicUsize::new(0)), fastrand::Rng::with_seed(seed));
    let mut soak = Soak { server, random: random.fork(), seen: seen.clone() };
    soak.server.inject_with(move |_| {
        seen.fetch_add(1, Ordering::Relaxed);
        // A connection that broke by itself would not stay dark, and split scans are slow.
        let fault = random_fault(&mut random, 20).filter(spares_the_connection);
        fault.filter(|fault| !matches!(fault, Fault::SplitChunks(_)))
    })?;

    soak.round().await?;
    let (before, mut calls) = (soak.settled_memory().await?, 0);
    while calls < operations()? {
        calls += soak.round().await?;
    }
    let grown = soak.settled_memory().await?.saturating_sub(before);
    println!("{calls} calls left {grown} more bytes in use");
    assert!(grown <= calls * MOST_BYTES_PER_CALL, "{calls} calls left {grown} bytes");
    Ok(())
}

/// The soak's connections are short-lived, and would take a leak with them.
#[tokio::test(start_paused = true)]
async fn a_lasting_connection_keeps_nothing_of_its_calls() -> Outcome {
    const CALLERS: usize = 50;
    in_own_process!();
    let server = TestServer::start_paused().await?;
    let client = ready::<Reading>(&server).await?;
    let mut random = fastrand::Rng::with_seed(7);
    server.inject_with(move |_| random_fault(&mut random, 20).filter(spares_the_connection))?;

    let caller = async |row: i64, calls: usize| {
        let client = if row % 4 == 0 { client.batched() } else { client.clone() };
        for _ in 0..calls / CALLERS / 2 {
            reading("t", row).save(&client).await?;
            Reading::load(&client, ("t", row)).await?;
        }
        Outcome::Ok(())
    };
    let memory_after = async |calls| {
        try_join_all((0..CALLERS as i64).map(|row| caller(row, calls))).await?;
        Outcome::Ok(live_bytes())
    };
    let calls = operations()?;
    let before = memory_after(2000).await?;
    let grown = memory_after(calls).await?.saturating_sub(before);
    println!("{calls} calls left {grown} more bytes in use");
    assert!(grown <= calls * MOST_BYTES_PER_CALL, "{calls} calls left {grown} bytes");
    Ok(())
}

fn spares_the_connection(fault: &Fault) -> bool {
    !matches!(fault, Fault::DropConnection | Fault::GoAway)
}
