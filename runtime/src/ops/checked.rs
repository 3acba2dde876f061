//! Writes that are guarded by a revision.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::write::{ConditionalWrite, Fields};
use super::{Target, key_of, read};
use crate::client::Backoff;
use crate::error::{Error, ErrorKind, Result};
use crate::row::{Predicate, When, filter};
use crate::{BigtableEntity, Revised, Revision};

/// After a conflict. A writer that waited much longer would keep losing to fresher ones.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// A conditional write that leaves a token of its own, if the entity has a revision.
pub struct RevisedWrite {
    pub write: ConditionalWrite,
    pub revision: Option<Revision>,
}

impl RevisedWrite {
    /// Returns whether the write was applied. When the reply is lost, only finding our own token
    /// settles that: any other could have replaced it, or our write could still be on its way.
    pub(super) async fn send(&self) -> Result<bool> {
        let deadline = self.write.target.home.table.deadline();
        match self.write.send().await {
            Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
                match Box::pin(self.is_stored(deadline)).await {
                    Some(true) => Ok(true),
                    _ => Err(error),
                }
            }
            outcome => outcome,
        }
    }

    async fn is_stored(&self, deadline: Instant) -> Option<bool> {
        let target = self.write.target.until(deadline);
        let (column, token) = (target.home.schema.revision?, self.revision.as_ref()?.token()?);
        let filter = filter::versions(&target.home.schema.columns[column], target.now(), 1).ok()?;
        target.read(filter, |_, row| Ok(row.cells().any(|cell| cell.value == token))).await.ok()?
    }
}

fn prepare(target: Target, expected: Revision, fields: Fields<'_>) -> Result<RevisedWrite> {
    let (schema, now, revision) = (target.home.schema, target.now(), Revision::random()?);
    let predicate = match schema.revision {
        Some(column) if !expected.is_new() => {
            let stored = [expected.token().map(Vec::from)];
            Predicate::exists_and(
                schema,
                now,
                vec![Predicate::holds_one_of(&schema.columns[column], now, &stored)],
            )
        }
        _ => Predicate::absent(schema, now),
    };
    let write = target.write_if(predicate, When::Now(now), &|mut row| {
        fields(&mut row);
        row.revision(&revision, now);
        row.finish()
    })?;
    Ok(RevisedWrite { write, revision: Some(revision) })
}

pub async fn save<E: BigtableEntity + Revised>(
    target: Result<Target>,
    entity: &mut E,
) -> Result<()> {
    let expected = *entity.__revision();
    let write = prepare(target?, expected, &|row| entity.__write_fields(row))?;
    if !write.send().await? {
        return Err(conflict(&write.write.target, expected));
    }
    *entity.__revision() = write.revision.unwrap_or(expected);
    Ok(())
}

fn conflict(target: &Target, expected: Revision) -> Error {
    let what = if expected.is_new() {
        "already exists"
    } else {
        "has changed or gone since it was loaded"
    };
    Error::new(
        ErrorKind::Conflict,
        format!("{target} {what}, so nothing was written; load it again, or use `modify`"),
    )
}

pub async fn modify<E, X>(
    target: Result<Target>,
    mut change: impl FnMut(&mut E) -> Result<(), X>,
) -> Result<E, X>
where
    E: BigtableEntity + Revised,
    X: From<Error>,
{
    let target = target?;
    let deadline = target.home.table.deadline();
    let mut backoff = Backoff::default();
    loop {
        let mut entity = read::load(Ok(target.until(deadline)), E::__read)
            .await?
            .ok_or_else(|| not_found(&target))?;
        let loaded = *entity.__revision();
        change(&mut entity)?;
        *entity.__revision() = loaded;
        if key_of(&entity)? != target.key {
            return Err(Error::invalid(format!(
                "the closure changed the key of {target}; save a new entity instead"
            ))
            .into());
        }

        match save(Ok(target.until(deadline)), &mut entity).await {
            Ok(()) => return Ok(entity),
            Err(error) if error.kind() != ErrorKind::Conflict => return Err(error.into()),
            Err(_) => {}
        }
        let delay = backoff.next_delay_up_to(LONGEST_WAIT);
        if Instant::now() + delay >= deadline {
            let message = format!(
                "{target} kept changing until the deadline, so nothing was written; allow longer with `Client::with_timeout`"
            );
            return Err(Error::new(ErrorKind::Conflict, message).into());
        }
        sleep(delay).await;
    }
}

pub(super) fn not_found(target: &Target) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("{target} does not exist, so nothing was written; store it first"),
    )
}
