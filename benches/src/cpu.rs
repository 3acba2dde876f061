//! Client CPU against the replay server.

use anyhow::{Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::measure::{Clock, ROUNDS, compare, median, print_heading, runtime};
use crate::ours;
use crate::peer::Peer;
use crate::replay::Replay;
use crate::samples::{
    Features, Headline, Kibibytes, Mebibyte, Narrow, Order, Reading, Sample, Wide,
};
use crate::workload::Operation::{Create, Load, LoadMany, Save, SaveAll, Scan, Update};
use crate::workload::Workload;

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Plain,
    Tls,
    TwoThreads,
}

struct Bench<'a> {
    replay: Replay,
    /// Only the cases whose labels have all these words are run.
    words: &'a [&'a str],
}

pub fn headline(words: &[&str]) -> Result<()> {
    let bench = Bench::start("Client CPU for the headline entity", words)?;
    bench.run::<Headline>("", Setting::Plain, &singles())?;
    bench.run::<Headline>("", Setting::Plain, &bulks())?;
    let floor = runtime(1)?.block_on(bare_round_trip(&bench.replay.echo))?;
    println!("\nA bare TCP round trip, which a lone call cannot beat, takes {floor:.2} µs.");
    Ok(())
}

/// What the kernel and Tokio charge for sending 100 bytes and waiting for as many back.
async fn bare_round_trip(address: &str) -> Result<f64> {
    const TRIPS: u32 = 4000;
    let mut socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    let (mut buffer, mut times) = ([0; 1024], Vec::new());
    for _ in 0..ROUNDS {
        let trips = async {
            for _ in 0..TRIPS {
                socket.write_all(&buffer[..100]).await?;
                ensure!(socket.read(&mut buffer).await? == 100, "the echo was split");
            }
            Ok(())
        };
        times.push(Clock::Cpu.time(trips).await? / TRIPS);
    }
    Ok(median(times).as_secs_f64() * 1e6)
}

pub fn wide(words: &[&str]) -> Result<()> {
    let bench = Bench::start("Client CPU for other shapes and settings", words)?;
    bench.shape::<Narrow>("1 field of 8 B: ", 1000)?;
    bench.shape::<Wide>("200 fields of 8 B: ", 100)?;
    bench.shape::<Kibibytes>("12 fields of 1 KiB: ", 200)?;
    bench.shape::<Mebibyte>("1 field of 1 MiB: ", 8)?;
    bench.shape::<Order>("JSON of 10 objects: ", 1000)?;
    bench.shape::<Features>("map of 50 entries: ", 500)?;
    bench.shape::<Reading>("key of 3 parts: ", 1000)?;

    let conditional = [Create, Update].map(|operation| Workload::single(operation, 1, 4000));
    let small = [SaveAll, LoadMany, Scan].map(|operation| Workload::bulk(operation, 10, 20_000));
    bench.run::<Headline>("", Setting::Plain, &conditional)?;
    bench.run::<Headline>("", Setting::Plain, &small)?;
    bench.run::<Headline>("TLS and a token: ", Setting::Tls, &singles())?;
    bench.run::<Headline>("2 threads: ", Setting::TwoThreads, &singles())?;
    bench.run::<Headline>("2 threads: ", Setting::TwoThreads, &bulks())
}

fn singles() -> [Workload; 4] {
    [(Save, 1, 4000), (Save, 64, 16_000), (Load, 1, 4000), (Load, 64, 16_000)]
        .map(|(operation, tasks, entities)| Workload::single(operation, tasks, entities))
}

fn bulks() -> [Workload; 3] {
    [(SaveAll, 1000), (LoadMany, 1000), (Scan, 50_000)]
        .map(|(operation, rows)| Workload::bulk(operation, rows, 50_000))
}

impl<'a> Bench<'a> {
    fn start(title: &str, words: &'a [&'a str]) -> Result<Self> {
        // It would outrank the TLS client's endpoint.
        let emulator = std::env::var_os("BIGTABLE_EMULATOR_HOST");
        ensure!(
            emulator.is_none(),
            "unset BIGTABLE_EMULATOR_HOST; the benchmark has its own server"
        );
        print_heading(title);
        Ok(Self { replay: Replay::start()?, words })
    }

    fn shape<E: Sample>(&self, name: &str, rows: usize) -> Result<()> {
        let workloads = [
            Workload::single(Save, 1, 3 * rows),
            Workload::single(Load, 1, 3 * rows),
            Workload::bulk(SaveAll, rows, 20 * rows),
            Workload::bulk(LoadMany, rows, 20 * rows),
            Workload::bulk(Scan, 20 * rows, 20 * rows),
        ];
        self.run::<E>(name, Setting::Plain, &workloads)
    }

    fn run<E: Sample>(&self, name: &str, setting: Setting, workloads: &[Workload]) -> Result<()> {
        for workload in workloads {
            let label = format!("{name}{}", workload.label());
            if !self.words.iter().all(|word| label.contains(word)) {
                continue;
            }
            runtime(if setting == Setting::TwoThreads { 2 } else { 1 })?.block_on(async {
                let peer = Peer::<E>::connect(&self.replay.plain)?;
                let sides = match setting {
                    Setting::Tls => (self.replay.tls_client().await?, peer.with_tls(&self.replay)?),
                    _ => (ours::builder().emulator(&self.replay.plain).connect().await?, peer),
                };
                compare(&label, *workload, Clock::Cpu, sides).await
            })?;
        }
        Ok(())
    }
}
