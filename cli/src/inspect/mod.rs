//! `inspect`: how much of each column is stale.

mod json;
mod report;
mod usage;

use anyhow::Result;

use crate::by_column::ByColumn;
use crate::source::Source;
use crate::{args, read};
use usage::Usage;

pub async fn run(args: args::Inspect) -> Result<String> {
    let source = Source::open(&args.rows).await?;
    let mut usage = ByColumn::<Usage>::default();
    let coverage = read::visit(&source, args.all, |page| {
        for column in page.columns() {
            usage.update(column.family, column.qualifier, |usage| *usage += Usage::of(&column));
        }
    })
    .await?;

    let lines = usage::lines(&usage, |family| source.is_aggregate(family));
    if args.json {
        return Ok(json::render(&lines, &coverage));
    }
    let terminal = console::Term::stdout().size_checked();
    let width = terminal.map_or(80, |(_, columns)| columns.into());
    Ok(report::render(&lines, &coverage, &args.rows, width))
}
