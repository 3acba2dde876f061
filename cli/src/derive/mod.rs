//! `derive`: a struct that loads the table, and saves the same bytes back.
//!
//! The stages are `survey`, `model` and `print`. The other modules each answer one question for
//! the first two.

mod form;
mod key;
mod maps;
mod model;
mod names;
mod print;
mod rule;
mod strategy;
mod survey;
mod values;

use anyhow::{Context, Result};

use crate::source::Source;
use crate::{args, read};
use survey::{Family, Survey};

pub async fn run(args: args::Derive) -> Result<String> {
    let source = Source::open(&args.rows).await?;
    let families = source.families.iter().map(|family| (family.name.clone(), Family::new(family)));
    let mut survey = Survey::new(families.collect(), jiff::Timestamp::now().as_microsecond());
    let coverage = read::visit(&source, args.all, |page| {
        if page.starts_row {
            survey.start_row(page.row.key());
        }
        page.columns().for_each(|column| survey.see(&column));
    })
    .await?;

    let table = args.rows.table.trim();
    let rows = coverage.describe(table);
    let mut built = model::build(table, &survey)
        .with_context(|| format!("read {rows}, and found no column that can be a field"))?;
    let mut origin = format!("Derived from {rows}.");
    if coverage.places.is_some() {
        origin += " Other rows may not fit; `--all` reads every one.";
    }
    built.comments.insert(0, origin);
    Ok(built.render())
}
