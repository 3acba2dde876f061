//! The command line.

use std::convert::Infallible;
use std::num::NonZeroU32;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgGroup, Args, Parser};

use crate::filter::Columns;
use crate::{escape, progress};

/// Under this name, clap takes it for one value and not for a list.
type Key = Vec<u8>;

/// For a Bigtable table that is full of versions that nobody reads.
#[derive(Parser)]
#[command(name = "bigtable-entity", version)]
pub enum Command {
    /// Show each column's cells and bytes, and how many are stale
    Inspect(Inspect),
    /// Print a Rust struct that loads and saves the table
    Derive(Derive),
    /// Delete all but the newest cell of some columns
    Prune(Prune),
}

#[derive(Args)]
pub struct Inspect {
    /// Read every row, and not a sample
    #[arg(long)]
    pub all: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub rows: Rows,
}

#[derive(Args)]
pub struct Derive {
    /// Read every row, and not a sample
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub rows: Rows,
}

#[derive(Args)]
#[command(group = ArgGroup::new("columns").required(true).multiple(true))]
#[command(override_usage = "bigtable-entity prune <TABLE> <--column …|--family …> [OPTIONS]")]
pub struct Prune {
    /// A column to prune; may be repeated
    #[arg(long, group = "columns", value_name = "FAMILY:NAME", value_parser = column)]
    pub column: Vec<Columns>,
    /// A whole family to prune; may be repeated
    #[arg(long, group = "columns", value_parser = family)]
    pub family: Vec<Columns>,
    /// Delete the cells, and do not just count them
    #[arg(long)]
    pub apply: bool,
    /// Go through at most this many rows a second
    #[arg(long, value_name = "N", value_parser = rate)]
    pub rows_per_second: Option<NonZeroU32>,
    /// Resume after this row
    #[arg(long, value_name = "KEY", value_parser = key)]
    pub after: Option<Key>,
    #[command(flatten)]
    pub rows: Rows,
}

/// The rows that a command works on.
#[derive(Args)]
pub struct Rows {
    /// The table's name
    pub table: String,
    /// Only the rows whose keys start with this
    #[arg(long, value_name = "KEY", value_parser = prefix)]
    pub prefix: Option<Key>,
    /// The project [default: from ~/.cbtrc]
    #[arg(long, value_name = "ID", help_heading = "Connecting")]
    pub project: Option<String>,
    /// The instance [default: from ~/.cbtrc]
    #[arg(long, value_name = "ID", help_heading = "Connecting")]
    pub instance: Option<String>,
    /// The app profile [default: the instance's]
    #[arg(long, value_name = "ID", help_heading = "Connecting")]
    pub app_profile: Option<String>,
    /// An emulator [default: $BIGTABLE_EMULATOR_HOST]
    #[arg(long, value_name = "HOST:PORT", help_heading = "Connecting")]
    pub emulator: Option<String>,
}

fn key(text: &str) -> Result<Key, Infallible> {
    Ok(escape::parse(text))
}

/// An unset shell variable must not widen a job to the whole table.
fn prefix(text: &str) -> Result<Key, &'static str> {
    if text.is_empty() {
        return Err("it is empty; for every row, leave the flag out");
    }
    Ok(escape::parse(text))
}

fn column(text: &str) -> Result<Columns, &'static str> {
    let (family, name) =
        text.split_once(':').ok_or("write it like `profile:email`, or use --family")?;
    Ok(Columns { family: family.trim().into(), qualifier: Some(escape::parse(name)) })
}

fn family(text: &str) -> Result<Columns, &'static str> {
    if text.contains(':') {
        return Err("a family's name has no `:`; for one column, use --column");
    }
    Ok(Columns::family(text.trim()))
}

fn rate(text: &str) -> Result<NonZeroU32, &'static str> {
    text.trim().parse().map_err(|_| "give a whole number above 0")
}

/// Prints the help that was asked for, or the mistake as one line.
pub fn explain(error: &clap::Error) -> ExitCode {
    if error.use_stderr() && error.kind() != ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        progress::report_error(&one_line(error));
    } else {
        let _ = error.print();
    }
    ExitCode::from(error.exit_code() as u8)
}

fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let kept = paragraphs.filter(|text| !text.starts_with("Usage:") && !text.contains("'--help'"));
    let sentences = kept.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    format!("{}; see --help", sentences.collect::<Vec<_>>().join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mistake(line: &str) -> String {
        let words = ["bigtable-entity"].into_iter().chain(line.split(' '));
        one_line(&Command::try_parse_from(words).err().expect("the line is wrong"))
    }

    #[test]
    fn a_mistake_is_one_line_that_keeps_the_tip() {
        assert_eq!(
            mistake("inspect users --jsn"),
            "unexpected argument '--jsn' found; tip: a similar argument exists: '--json'; see --help"
        );
        assert!(mistake("prune users").contains("--column <FAMILY:NAME>|--family <FAMILY>"));
        assert!(mistake("prune users --column email").contains("like `profile:email`"));
        assert!(mistake("prune users --family f:email").contains("use --column"));
        assert!(mistake("prune users --family f --rows-per-second 0").contains("above 0"));
    }

    #[test]
    fn a_column_is_split_at_its_first_colon() {
        assert_eq!(column("f:chid:7").unwrap().qualifier.unwrap(), b"chid:7");
        assert_eq!(column("f:").unwrap().qualifier.unwrap(), b"");
        assert_eq!(column(r"f:\xff").unwrap().qualifier.unwrap(), b"\xff");
    }
}
