//! What the derive adds to a debug build, beside serde's two derives.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};

use crate::measure::{ROUNDS, median};

const VARIANTS: [(&str, &[&str]); 3] = [
    ("none", &[]),
    ("Serialize, Deserialize", &["--cfg", "with_serde"]),
    ("BigtableEntity", &["--cfg", "with_entity"]),
];

pub fn report() -> Result<()> {
    // The first build is of the dependencies too.
    build(&[])?;
    let mut times = VARIANTS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for ((_, flags), times) in VARIANTS.iter().zip(&mut times) {
            times.push(build(flags)?);
        }
    }

    println!("\nDebug build of 100 structs of 12 fields; median of {ROUNDS}\n");
    println!("| Derives                | Seconds |\n|------------------------|--------:|");
    for ((name, _), times) in VARIANTS.iter().zip(times) {
        println!("| {name:<22} | {:>7.2} |", median(times).as_secs_f64());
    }
    Ok(())
}

fn build(flags: &[&str]) -> Result<Duration> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    File::options().write(true).open(package.join("structs.rs"))?.set_modified(SystemTime::now())?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(package).env("CARGO_INCREMENTAL", "0");
    // The workspace trims debug information, and a user's build does not.
    cargo.args(["rustc", "--quiet", "--example", "structs", "--", "-Cdebuginfo=2"]).args(flags);
    let started = Instant::now();
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(started.elapsed())
}
