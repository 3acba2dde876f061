//! `prune`: deletes all but the newest cell of some columns, beside live writers.

mod job;
mod pace;
mod plan;
mod send;

use std::fmt;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use crate::filter::Columns;
use crate::read::{KeyRange, Reader};
use crate::source::{self, Source};
use crate::{args, escape, progress, words};
use job::{Job, Tally};
use pace::Pace;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

pub async fn run(args: args::Prune) -> Result<String> {
    let source = Source::open(&args.rows).await?;
    let columns = chosen_columns(&args, &source)?;
    let keys = KeyRange::with_prefix(&source.prefix);
    let job = Job {
        reader: Reader {
            table: source.table.clone(),
            columns,
            is_every_column: false,
            has_values: false,
        },
        keys: args.after.as_ref().map_or(keys.clone(), |key| keys.after(key)),
        pace: args.rows_per_second.map(Pace::new),
        is_applied: args.apply,
    };

    let mut tally = Tally::default();
    let cause = tokio::select! {
        // Signals are listened for before the first request leaves.
        biased;
        signal = interruption() => signal.err().map(anyhow::Error::from),
        outcome = job.run(&mut tally) => match outcome {
            Ok(()) => return Ok(summary(&tally, args.apply)),
            Err(error) if tally.finished_key.is_none() => return Err(error),
            Err(error) => Some(error),
        },
    };
    let after = tally.finished_key.as_ref().or(args.after.as_ref());
    let resume = command_line(&args, &source, after.map(Vec::as_slice));
    Err(Stopped { cause, done: summary(&tally, args.apply), resume }.into())
}

/// Without overlaps, which would make a read give a cell twice, and without aggregates.
fn chosen_columns(args: &args::Prune, source: &Source) -> Result<Vec<Columns>> {
    let is_covered = |column: &&Columns| args.family.iter().any(|all| all.family == column.family);
    let columns = args.column.iter().filter(|column| !is_covered(column));
    let mut chosen: Vec<_> = columns.chain(&args.family).cloned().collect();
    chosen.sort();
    chosen.dedup();

    let known: Vec<_> = source.families.iter().map(|known| known.name.as_str()).collect();
    for Columns { family, .. } in &chosen {
        if !known.contains(&family.as_str()) {
            bail!("the table has no family `{family}`; its families are [{}]", known.join(", "));
        }
    }
    let (aggregates, chosen): (Vec<_>, Vec<_>) =
        chosen.into_iter().partition(|columns| source.is_aggregate(&columns.family));
    for Columns { family, .. } in aggregates {
        let reason = format!("`{family}` is an aggregate family, where every cell is a total");
        ensure!(!chosen.is_empty(), "{reason}; there is nothing to prune");
        progress::say(&format!("{reason}; it is left alone"));
    }
    Ok(chosen)
}

#[cfg(unix)]
async fn interruption() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
use tokio::signal::ctrl_c as interruption;

fn summary(tally: &Tally, is_applied: bool) -> String {
    let cells = |count| words::count(count, "stale cell");
    let rows = format!(
        "{} of {}",
        indicatif::HumanCount(tally.stale_rows),
        words::count(tally.rows, "row")
    );
    let mut text = match is_applied {
        true => format!("Deleted {} in {rows}.\n", cells(tally.deleted_cells)),
        false => format!("Would delete {} in {rows}.\n", cells(tally.stale_cells)),
    };
    if is_applied && tally.deleted_cells < tally.stale_cells {
        let left = cells(tally.stale_cells - tally.deleted_cells);
        text += &format!("Passed over {left} in columns that were rewritten meanwhile.\n");
    }
    if tally.unreachable_cells > 0 {
        let left = cells(tally.unreachable_cells);
        text += &format!("Passed over {left} in columns whose names do not fit in a filter.\n");
    }
    if !is_applied && tally.stale_cells > 0 {
        text += "Nothing was changed. Pass --apply to delete them.\n";
    }
    text
}

/// The same job from `after` on, whatever `~/.cbtrc` and the environment say by then.
fn command_line(args: &args::Prune, source: &Source, after: Option<&[u8]>) -> String {
    let mut words = vec![format!("bigtable-entity prune {}", args.rows.table.trim())];
    words.extend(args.family.iter().chain(&args.column).map(Columns::flag));
    // Without it, the line would prune the real table of that name.
    let emulator =
        std::env::var("BIGTABLE_EMULATOR_HOST").ok().filter(|host| !host.trim().is_empty());
    let values = [
        ("project", Some(source.project.clone())),
        ("instance", Some(source.instance.clone())),
        ("app-profile", args.rows.app_profile.clone()),
        ("emulator", args.rows.emulator.clone().or(emulator)),
        ("prefix", args.rows.prefix.as_deref().map(escape::show)),
        ("rows-per-second", args.rows_per_second.map(|rate| rate.to_string())),
        ("after", after.map(escape::show)),
    ];
    words.extend(values.into_iter().filter_map(|(name, value)| Some(escape::flag(name, &value?))));
    words.extend(args.apply.then(|| "--apply".into()));
    words.join(" ")
}

/// A job that ended part of the way through.
#[derive(Debug)]
pub struct Stopped {
    /// `None` for a signal.
    cause: Option<anyhow::Error>,
    done: String,
    resume: String,
}

impl Stopped {
    pub fn report(&self) -> ExitCode {
        match &self.cause {
            Some(error) => progress::report_error(&source::describe(error)),
            None => progress::say("Interrupted."),
        }
        progress::say(&self.to_string());
        if self.cause.is_some() { ExitCode::FAILURE } else { ExitCode::from(INTERRUPTED) }
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}To resume, run:\n  {}", self.done, self.resume)
    }
}

impl std::error::Error for Stopped {}
