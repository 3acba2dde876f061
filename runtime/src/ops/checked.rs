//! Writes that are guarded by a revision.

use super::conditional::{ConditionalWrite, LONGEST_WAIT};
use super::write::Change;
use super::{EntityRow, key_of};
use crate::byte_set::ByteSet;
use crate::condition::Test;
use crate::encoded::Backoff;
use crate::row::{self, Edits};
use crate::{BigtableEntity, Error, ErrorKind, Result, Revised, Revision};

pub(super) const ABSENT: &str = "does not exist, so nothing was written; store it first";

impl EntityRow {
    pub async fn save_checked<E: BigtableEntity + Revised>(self, entity: &mut E) -> Result<()> {
        let expected = *entity.revision_mut();
        let (write, is) = if expected.is_new() {
            let write = self.create(&|fields| entity.__write_fields(fields))?.revising()?;
            (write, "already exists, so nothing was written; load it, or use `modify`")
        } else {
            let edits = self.edits_of(entity);
            let is = "has changed or gone since it was loaded, so nothing was written; load it again, or use `modify`";
            (self.write_over(expected, edits)?, is)
        };
        write.send_or(ErrorKind::Conflict, is).await?;
        *entity.revision_mut() = write.revision.unwrap_or(expected);
        Ok(())
    }

    pub async fn modify<E, X>(self, mut change: impl FnMut(&mut E) -> Result<(), X>) -> Result<E, X>
    where
        E: BigtableEntity + Revised,
        X: From<Error>,
    {
        let (deadline, mut backoff) = (self.within.deadline(), Backoff::up_to(LONGEST_WAIT));
        loop {
            let absent = || Error::new(ErrorKind::NotFound, format!("{self} {ABSENT}"));
            let now = self.within.read_time();
            let (mut entity, stored) =
                self.load_with_cells(E::__read, now, deadline).await?.ok_or_else(absent)?;
            let (loaded, before) = (*entity.revision_mut(), self.edits_of(&entity));
            change(&mut entity)?;
            if key_of(&entity)? != self.key {
                let message =
                    format!("the closure changed the key of {self}; save a new entity instead");
                return Err(Error::invalid(message).into());
            }

            let edits =
                row::changes(self.within.schema, &before, &self.edits_of(&entity), &stored, now);
            let write = self.clone().write_over(loaded, edits)?;
            if write.send(deadline).await? {
                *entity.revision_mut() = write.revision.unwrap_or(loaded);
                return Ok(entity);
            }
            if !backoff.wait(deadline).await {
                return Err(self.kept_changing().into());
            }
        }
    }

    fn edits_of<E: BigtableEntity>(&self, entity: &E) -> Edits {
        Edits::of_entity(self.within.schema, &|fields| entity.__write_fields(fields))
    }

    /// A write that needs the entity to exist with the `expected` revision, and replaces that.
    fn write_over(self, expected: Revision, edits: Edits) -> Result<ConditionalWrite> {
        let (schema, stored) = (self.within.schema, expected.stored());
        let has_revision = schema.revision.map(|index| {
            let accepted = stored.map(ByteSet::exactly).unwrap_or_default();
            Test::bytes((&schema.columns[index]).into(), accepted, stored.is_none())
        });
        let test =
            Test::all(has_revision.into_iter().chain([Test::exists(schema, &schema.existence)]));
        self.write_if(test, Change::Edits(edits))?.revising()
    }
}
