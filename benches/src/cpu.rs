//! Client CPU against the replay server.

use std::time::Duration;

use anyhow::{Result, ensure};
use bigtable_entity::Saveable;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::cases::entities::{load, load_many, save, save_all, scan};
use crate::cases::{Case, Size, partial, untyped, writes};
use crate::measure::{Clock, ROUNDS, Times, compare, median, round, runtime};
use crate::peer::Peer;
use crate::replay::Replay;
use crate::samples::{self, Headline, Sample};

#[derive(Clone, Copy)]
enum Setting {
    /// TLS and a token, the default pool, and two threads.
    Production,
    /// Plaintext, one connection, and one thread.
    Plain,
}

struct Bench<'a> {
    replay: Replay,
    setting: Setting,
    /// Only the cases whose labels have all these words are run.
    words: &'a [&'a str],
}

pub fn headline(words: &[&str]) -> Result<()> {
    let title = "Client CPU with TLS, a token, the default pool and two threads";
    Bench::start(title, Setting::Production, words)?.main_operations()
}

pub fn plain(words: &[&str]) -> Result<()> {
    let title = "Client CPU in plaintext, on one connection and one thread";
    let bench = Bench::start(title, Setting::Plain, words)?;
    bench.main_operations()?;
    if words.is_empty() {
        let floor = runtime(1)?.block_on(bare_round_trip(&bench.replay.echo))?;
        println!("\nA bare TCP round trip, which a lone call cannot beat, takes {floor:.2} µs.");
    }
    Ok(())
}

pub fn shapes(words: &[&str]) -> Result<()> {
    let bench = Bench::start("Client CPU for other entities", Setting::Production, words)?;
    bench.shape::<Headline>("12 fields", 500)?;
    bench.shape::<samples::Grouped>("the same in 2 groups", 500)?;
    bench.shape::<samples::Aging>("the same under max_age", 500)?;
    bench.shape::<samples::Expiring>("the same with expires_at", 500)?;
    bench.shape::<samples::Narrow>("1 field of 8 B", 1000)?;
    bench.shape::<samples::Wide>("200 fields of 8 B", 100)?;
    bench.shape::<samples::Kibibytes>("12 fields of 1 KiB", 200)?;
    bench.shape::<samples::Mebibyte>("1 field of 1 MiB", 4)?;
    bench.shape::<samples::Order>("JSON of 10 objects", 500)?;
    bench.shape::<samples::CheckedOrder>("JSON that is checked", 500)?;
    bench.shape::<samples::Features>("map of 50 entries", 200)?;
    bench.shape::<samples::Reading>("key of 3 parts", 1000)?;
    bench.shape::<samples::Object>("key of hex and bytes", 1000)
}

pub fn calls(words: &[&str]) -> Result<()> {
    let bench = Bench::start("Client CPU for other calls", Setting::Production, words)?;
    let (busy, small, large) =
        (Size::single(64, 6000), Size::bulk(10, 10_000), Size::bulk(1000, 20_000));
    bench.run([writes::create(busy), writes::update_when(busy), writes::save_if(busy)])?;
    bench.run([writes::save_checked(busy)])?;
    bench.run([writes::add_to_sum(busy), writes::add_to_sums(large)])?;
    bench.run([writes::upsert_all(large)])?;
    bench.run([
        partial::exists(busy),
        partial::keys(large.at_once()),
        partial::count(large.at_once()),
    ])?;
    bench.run([partial::entries(large)])?;
    bench.run([save_all::<Headline>(small), load_many(small), scan(small)])?;
    bench.run([untyped::mutate_row(busy), untyped::read_row(busy)])?;
    bench.run([untyped::mutate_rows(large), untyped::read_rows(large.at_once())])
}

impl<'a> Bench<'a> {
    fn start(title: &str, setting: Setting, words: &'a [&'a str]) -> Result<Self> {
        Times::print_heading(title);
        Ok(Self { replay: Replay::start(Duration::ZERO)?, setting, words })
    }

    fn main_operations(&self) -> Result<()> {
        let (alone, busy) = (Size::single(1, 2000), Size::single(64, 12_000));
        let (bulk, whole) = (Size::bulk(1000, 50_000), Size::bulk(50_000, 50_000));
        self.run::<Headline>([save(alone), load(alone), save(busy), load(busy)])?;
        self.run::<Headline>([save(busy).batched(), load(busy).batched()])?;
        self.run::<Headline>([save_all(bulk), load_many(bulk), scan(whole)])
    }

    fn shape<E: Sample + Saveable>(&self, name: &str, rows: usize) -> Result<()> {
        let (busy, bulk) = (Size::single(rows.min(64), 6 * rows), Size::bulk(rows, 20 * rows));
        let cases =
            [save::<E>(busy), load(busy), save_all(bulk), load_many(bulk), scan(bulk.at_once())];
        self.run(cases.map(|case| Case { label: format!("{name}: {}", case.label), ..case }))
    }

    fn run<E: Sample>(&self, cases: impl IntoIterator<Item = Case<E>>) -> Result<()> {
        let threads = match self.setting {
            Setting::Production => 2,
            Setting::Plain => 1,
        };
        for case in cases.into_iter().filter(|case| case.matches(self.words)) {
            runtime(threads)?.block_on(self.measure(&case))?;
        }
        Ok(())
    }

    async fn measure<E: Sample>(&self, case: &Case<E>) -> Result<()> {
        let replay = &self.replay;
        let (client, mut peers) = match self.setting {
            Setting::Plain => (replay.plain_client().await?, vec![Peer::plain(&replay.plain)?]),
            Setting::Production => {
                let pools: &[_] = if case.size.tasks > 1 { &[1, 4] } else { &[1] };
                let peers = pools.iter().map(|&connections| Peer::tls(replay, connections));
                (replay.tls_client().await?, peers.collect::<Result<_>>()?)
            }
        };
        let times = compare(case, Clock::Cpu, &client, &mut peers).await?;
        let mut label = case.label.clone();
        if case.is_batched {
            let before = replay.requests().await?;
            round(case.size, &client.batched(), &case.ours).await?;
            label += &format!(
                " ({} in {} requests)",
                case.size.total(),
                replay.requests().await? - before
            );
        }
        times.print(&label);
        Ok(())
    }
}

/// What the kernel and Tokio charge for sending 100 bytes and waiting for as many back.
async fn bare_round_trip(address: &str) -> Result<f64> {
    const TRIPS: u32 = 2000;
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
