//! Sends conditional deletes.

use std::time::Duration;

use anyhow::Result;
use bigtable_entity_client::{Error, ErrorKind, Table};
use tokio::time::{Instant, sleep};

use super::plan::{self, Cut};

const FIRST_WAIT: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(60);

/// Gives how many of the cells were deleted. The others' columns were rewritten meanwhile.
pub async fn delete(table: &Table, key: &[u8], cuts: &[Cut]) -> Result<u64> {
    let (mut deleted, mut waiting) = (0, vec![cuts]);
    while let Some(cuts) = waiting.pop() {
        if delete_all_or_none(table, key, cuts).await? {
            deleted += cuts.iter().map(|cut| cut.cells).sum::<u64>();
        } else if cuts.len() > 1 {
            // One busy column must not keep the others from being pruned.
            waiting.extend(cuts.chunks(cuts.len().div_ceil(2)));
        }
    }
    Ok(deleted)
}

/// The client repeats no conditional write, but this one is safe however often and late it lands.
async fn delete_all_or_none(table: &Table, key: &[u8], cuts: &[Cut]) -> Result<bool> {
    let (mut wait, give_up) = (FIRST_WAIT, Instant::now() + PATIENCE);
    loop {
        let (predicate, deletes) = (plan::predicate(cuts), plan::deletes(cuts));
        match table.check_and_mutate_row(key, predicate, deletes, []).await {
            Err(error) if may_pass(&error) && Instant::now() < give_up => sleep(wait).await,
            outcome => return Ok(outcome?),
        }
        wait = LONGEST_WAIT.min(wait * 2);
    }
}

fn may_pass(error: &Error) -> bool {
    use ErrorKind::{OutcomeUnknown, Overloaded, Unavailable};
    matches!(error.kind(), OutcomeUnknown | Overloaded | Unavailable)
}
