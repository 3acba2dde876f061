//! Writes that are guarded by a revision.

use std::time::Duration;

use super::conditional::{self, Change};
use super::{Target, key_of, read};
use crate::encoded::{Backoff, Deadline};
use crate::error::{Error, ErrorKind, Result};
use crate::row::{PlannedColumn, Predicate, RowWriter, Schema};
use crate::time::Timestamp;
use crate::{BigtableEntity, Revised, Revision};

/// After a conflict. A writer that waited much longer would keep losing to fresher ones.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

struct Save<'a, E> {
    entity: &'a mut E,
    expected: Revision,
}

impl<E: BigtableEntity> Change for Save<'_, E> {
    fn predicate(&self, schema: &Schema, now: Timestamp) -> Predicate {
        has_revision(schema, now, self.expected)
    }

    fn write(&self, row: &mut RowWriter<'_>) {
        self.entity.__write_fields(row);
    }

    fn must_show(&self, _: &PlannedColumn) -> bool {
        !self.expected.is_new()
    }
}

fn has_revision(schema: &Schema, now: Timestamp, expected: Revision) -> Predicate {
    let Some(column) = schema.revision.filter(|_| !expected.is_new()) else {
        return Predicate::absent(schema, now);
    };
    let stored = [expected.token().map(Vec::from)];
    let holds = Predicate::holds_one_of(&schema.columns[column], now, &stored);
    Predicate::exists_and(schema, now, vec![holds])
}

pub async fn save<E: BigtableEntity + Revised>(
    target: Result<Target>,
    entity: &mut E,
) -> Result<()> {
    let target = target?;
    save_by(&target, entity, target.deadline()).await
}

async fn save_by<E: BigtableEntity + Revised>(
    target: &Target,
    entity: &mut E,
    deadline: Deadline,
) -> Result<()> {
    let (expected, next) = (*entity.__revision(), Revision::random()?);
    if !conditional::send(target, &mut Save { entity, expected }, Some(next), deadline).await? {
        return Err(conflict(target, expected));
    }
    *entity.__revision() = next;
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
    let deadline = target.deadline();
    let mut backoff = Backoff::up_to(LONGEST_WAIT);
    loop {
        let mut entity =
            read::load_by(&target, E::__read, deadline).await?.ok_or_else(|| not_found(&target))?;
        let loaded = *entity.__revision();
        change(&mut entity)?;
        *entity.__revision() = loaded;
        if key_of(&entity)? != target.key {
            return Err(Error::invalid(format!(
                "the closure changed the key of {target}; save a new entity instead"
            ))
            .into());
        }

        match save_by(&target, &mut entity, deadline).await {
            Ok(()) => return Ok(entity),
            Err(error) if error.kind() != ErrorKind::Conflict => return Err(error.into()),
            Err(_) => {}
        }
        if !backoff.wait(deadline).await {
            let message = format!(
                "{target} kept changing until the deadline, so nothing was written; allow longer with `Client::with_timeout`"
            );
            return Err(Error::new(ErrorKind::Conflict, message).into());
        }
    }
}

pub(super) fn not_found(target: &Target) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("{target} does not exist, so nothing was written; store it first"),
    )
}
