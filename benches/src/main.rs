//! Measures this library beside the same work written by hand on `bigtable_rs`.
//!
//! `docs/performance.md` has the method and the latest figures.

mod cases;
mod compile;
mod cpu;
mod emulator;
mod measure;
mod memory;
mod peer;
mod replay;
mod round_trip;
mod samples;

use anyhow::{Result, bail, ensure};

const PROJECT: &str = "bench-project";
const INSTANCE: &str = "bench-instance";

const USAGE: &str = "usage: bench [(headline | plain | shapes | calls | delayed) [words] | memory | \
                     command | emulator | compile]";

fn main() -> Result<()> {
    ensure!(!cfg!(debug_assertions), "a debug build says nothing about speed; add `--release`");
    // It would outrank the TLS client's endpoint.
    let emulator = std::env::var_os("BIGTABLE_EMULATOR_HOST");
    ensure!(emulator.is_none(), "unset BIGTABLE_EMULATOR_HOST; the benchmark has its own server");

    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => [cpu::headline, cpu::plain, cpu::shapes, cpu::calls, round_trip::report]
            .iter()
            .try_for_each(|table| table(&[])),
        ["headline", ref words @ ..] => cpu::headline(words),
        ["plain", ref words @ ..] => cpu::plain(words),
        ["shapes", ref words @ ..] => cpu::shapes(words),
        ["calls", ref words @ ..] => cpu::calls(words),
        ["delayed", ref words @ ..] => round_trip::report(words),
        ["memory"] => memory::streams(),
        ["command"] => memory::commands(),
        ["emulator"] => emulator::report(),
        ["compile"] => compile::report(),
        // The processes that the benchmark starts for itself.
        ["replay", millis] => replay::serve(std::time::Duration::from_millis(millis.parse()?)),
        ["watch", address, ref job @ ..] => memory::watch(address, job),
        _ => bail!(USAGE),
    }
}
