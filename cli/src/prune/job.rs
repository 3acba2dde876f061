//! Goes through the rows, and keeps track of how far it is safe to resume from.

use std::pin::pin;

use anyhow::Result;
use futures::stream::{self, Stream, StreamExt, TryStreamExt};

use super::pace::Pace;
use super::plan::{Cut, Plan};
use super::send;
use crate::progress::Progress;
use crate::read::{KeyRange, Pages, Reader};
use crate::{escape, words};

const REQUESTS_AT_ONCE: usize = 32;

#[derive(Default)]
pub struct Tally {
    pub rows: u64,
    pub stale_rows: u64,
    pub stale_cells: u64,
    pub deleted_cells: u64,
    pub unreachable_cells: u64,
    /// Every row up to this one is finished.
    pub finished_key: Option<Vec<u8>>,
    current_key: Option<Vec<u8>>,
    is_current_stale: bool,
}

/// Steps are counted in the order of their rows, whichever request is answered first.
enum Step {
    StartRow(Vec<u8>),
    Unreachable { cells: u64 },
    Delete { key: Vec<u8>, cuts: Vec<Cut> },
}

pub struct Job {
    pub reader: Reader,
    pub keys: KeyRange,
    pub pace: Option<Pace>,
    pub is_applied: bool,
}

impl Job {
    pub async fn run(self, tally: &mut Tally) -> Result<()> {
        let Self { reader, keys, pace, is_applied } = self;
        let table = &reader.table;
        let perform = |step: Result<Step>| async move {
            let step = step?;
            let deleted = match &step {
                Step::Delete { key, cuts } if is_applied => send::delete(table, key, cuts).await?,
                _ => 0,
            };
            anyhow::Ok((step, deleted))
        };
        let steps = steps(reader.pages(&keys, None, false), pace);
        // Each row with a request also has a step that starts it.
        let mut performed = pin!(steps.map(perform).buffered(2 * REQUESTS_AT_ONCE));
        let mut progress = Progress::start();
        while let Some((step, deleted)) = performed.try_next().await? {
            tally.count(step, deleted);
            progress.update(|| tally.describe(is_applied));
        }
        Ok(())
    }
}

fn steps(pages: Pages<'_>, pace: Option<Pace>) -> impl Stream<Item = Result<Step>> {
    let by_page = stream::try_unfold((pages, pace), |(mut pages, mut pace)| async move {
        let Some(page) = pages.next().await? else { return anyhow::Ok(None) };
        if let Some(pace) = pace.as_mut().filter(|_| page.starts_row) {
            pace.wait().await;
        }
        let Plan { batches, unreachable_cells: cells } = Plan::new(page.columns());
        let key = page.row.key();
        let mut steps = Vec::from_iter(page.starts_row.then(|| Step::StartRow(key.into())));
        steps.extend((cells > 0).then_some(Step::Unreachable { cells }));
        steps.extend(batches.into_iter().map(|cuts| Step::Delete { key: key.into(), cuts }));
        Ok(Some((stream::iter(steps).map(Ok), (pages, pace))))
    });
    by_page.try_flatten()
}

impl Tally {
    fn count(&mut self, step: Step, deleted_cells: u64) {
        match step {
            Step::StartRow(key) => {
                self.finished_key = self.current_key.replace(key);
                self.rows += 1;
                self.is_current_stale = false;
            }
            Step::Unreachable { cells } => self.unreachable_cells += cells,
            Step::Delete { cuts, .. } => {
                self.stale_rows += u64::from(!self.is_current_stale);
                self.is_current_stale = true;
                self.stale_cells += cuts.iter().map(|cut| cut.cells).sum::<u64>();
                self.deleted_cells += deleted_cells;
            }
        }
    }

    /// A log of these lines shows where to resume, even if the process is killed.
    fn describe(&self, is_applied: bool) -> String {
        let (verb, cells) =
            if is_applied { ("Deleted", self.deleted_cells) } else { ("Found", self.stale_cells) };
        let (cells, rows) = (words::count(cells, "stale cell"), words::count(self.rows, "row"));
        let place =
            self.finished_key.as_deref().map(|key| escape::flag("after", &escape::show(key)));
        format!(
            "{verb} {cells} in {rows}{}",
            place.map(|flag| format!("; {flag}")).unwrap_or_default()
        )
    }
}
