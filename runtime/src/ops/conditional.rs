//! Sends a write that depends on what is stored: an update's `apply`, or a checked save.

use super::Target;
use crate::Revision;
use crate::encoded::Deadline;
use crate::error::{ErrorKind, Result};
use crate::row::{PlannedColumn, Predicate, RowWriter, Schema, Strategy, When, filter};
use crate::time::Timestamp;

pub trait Change: Send {
    fn predicate(&self, schema: &Schema, now: Timestamp) -> Predicate;

    fn write(&self, row: &mut RowWriter<'_>);

    /// Whether a later check depends on loads showing what this writes to the column.
    fn must_show(&self, column: &PlannedColumn) -> bool;

    fn at(&self) -> Option<Timestamp> {
        None
    }
}

/// Returns whether the predicate held, and so whether the change and `revision` were stored.
///
/// From a writer whose clock is behind, a new version of a history field would hide under an older
/// one, and the next check would pass on the stale value. So the write also requires that there is
/// no later version, and if that alone stopped it, goes again with a timestamp past that version's.
pub async fn send(
    target: &Target,
    change: &mut dyn Change,
    revision: Option<Revision>,
    deadline: Deadline,
) -> Result<bool> {
    let schema = target.home.schema;
    let history: Vec<_> = schema
        .sorted_columns()
        .filter(|column| column.strategy == Strategy::History && change.must_show(column))
        .collect();
    let mut earliest = Timestamp::EARLIEST;
    loop {
        let now = target.now();
        let stamp = now.max(earliest);
        let predicate = change.predicate(schema, now).and_none_after(&history, stamp);
        let when = change.at().map_or(When::Now(now), When::At);
        let write = target.write_if(predicate, when, &|mut row| {
            if stamp > now {
                row.stamp_history(stamp);
            }
            change.write(&mut row);
            revision.inspect(|revision| row.revision(revision, now));
            row.finish()
        })?;

        match write.send(target, deadline).await {
            Ok(false) if !history.is_empty() => {}
            Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
                let is_ours = Box::pin(holds_token(target, revision, deadline)).await;
                return if is_ours == Some(true) { Ok(true) } else { Err(error) };
            }
            outcome => return outcome,
        }
        let predicate = change.predicate(schema, now);
        match Box::pin(newest_if(target, predicate, &history, deadline)).await? {
            Some(newest) if newest > stamp => earliest = newest.next(),
            _ => return Ok(false),
        }
    }
}

/// When the reply is lost, only finding our own token settles the outcome: any other could have
/// replaced it, or our write could still be on its way.
async fn holds_token(
    target: &Target,
    revision: Option<Revision>,
    deadline: Deadline,
) -> Option<bool> {
    let (column, token) = (target.home.schema.revision?, revision.as_ref()?.token()?);
    let filter = filter::versions(&target.home.schema.columns[column], target.now(), 1).ok()?;
    target
        .read(filter, deadline, |row| Ok(row.cells().any(|cell| cell.value == token)))
        .await
        .ok()?
}

/// The time of the newest cell in these columns, if the predicate holds.
async fn newest_if(
    target: &Target,
    predicate: Predicate,
    columns: &[&PlannedColumn],
    deadline: Deadline,
) -> Result<Option<Timestamp>> {
    let filter = predicate.then_times_of(columns)?;
    let newest =
        target.read(filter, deadline, |row| Ok(row.cells().map(|cell| cell.micros).max())).await?;
    Ok(newest.flatten().and_then(Timestamp::from_micros))
}
