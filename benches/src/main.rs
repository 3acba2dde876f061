//! Measures this library beside the same work written by hand on `bigtable_rs`.
//!
//! `docs/performance.md` has the method and the latest figures.

mod compile;
mod cpu;
mod emulator;
mod measure;
mod memory;
mod ours;
mod peer;
mod replay;
mod samples;
mod workload;

use anyhow::{Result, bail};

const USAGE: &str = "usage: bench [cpu [words] | wide [words] | memory | emulator | compile]";

fn main() -> Result<()> {
    if cfg!(debug_assertions) {
        bail!("a debug build says nothing about speed; add `--release`");
    }
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => cpu::headline(&[]).and_then(|()| cpu::wide(&[])),
        ["cpu", ref words @ ..] => cpu::headline(words),
        ["wide", ref words @ ..] => cpu::wide(words),
        ["memory"] => memory::report(),
        ["emulator"] => emulator::report(),
        ["compile"] => compile::report(),
        // The processes that the benchmark starts for itself.
        ["replay"] => replay::serve(),
        ["stream", address, direction, pace, rows] => {
            memory::stream(address, direction, pace, rows.parse()?)
        }
        _ => bail!(USAGE),
    }
}
