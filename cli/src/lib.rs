//! The `bigtable-entity` command, for a Bigtable table that is full of versions that nobody reads.
//!
//! ```sh
//! bigtable-entity inspect users   # how much of each column is stale
//! bigtable-entity derive users    # a struct that loads this table
//! bigtable-entity prune users --column profile:email --apply
//! ```

mod args;
mod by_column;
mod cbtrc;
mod derive;
mod escape;
mod filter;
mod inspect;
mod progress;
mod prune;
mod read;
mod source;
mod words;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use args::Command;

/// Runs a command line, whose first word is the program's name, on this process's standard output
/// and error.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let status = bigtable_entity_cli::run(["bigtable-entity", "--version"]).await;
/// assert_eq!(status, std::process::ExitCode::SUCCESS);
/// # }
/// ```
pub async fn run(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> ExitCode {
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        Err(error) => return args::explain(&error),
    };
    let Err(error) = execute(command).await else { return ExitCode::SUCCESS };
    if let Some(stopped) = error.downcast_ref::<prune::Stopped>() {
        return stopped.report();
    }
    progress::report_error(&source::describe(&error));
    ExitCode::FAILURE
}

async fn execute(command: Command) -> Result<()> {
    let output = match command {
        Command::Inspect(args) => inspect::run(args).await?,
        Command::Derive(args) => derive::run(args).await?,
        Command::Prune(args) => prune::run(args).await?,
    };
    match io::stdout().write_all(output.as_bytes()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("the result cannot be written"),
    }
}
