//! An update whatever its entity, and the rules for sending one.

use crate::condition::Test;
use crate::ops::checked::ABSENT;
use crate::ops::conditional::ConditionalWrite;
use crate::ops::write::{Change, PlainWrite};
use crate::ops::{EntityRow, EntityTable};
use crate::row::{Edit, Edits, FieldWriter};
use crate::schema::{Column, Dating, Role, Schema};
use crate::{Error, ErrorKind, Result};

pub(crate) struct Patch {
    pub(super) schema: &'static Schema,
    key: Vec<u8>,
    pub(super) edits: Edits,
    pub(super) test: Option<Test>,
}

pub(super) enum Upsert {
    Plain(PlainWrite),
    Conditional(Box<ConditionalWrite>),
}

impl Upsert {
    pub async fn send(self) -> Result<()> {
        match self {
            Self::Plain(write) => write.send().await,
            Self::Conditional(write) => Box::pin(write.send_or_conflict()).await,
        }
    }
}

impl Patch {
    pub(super) fn new(schema: &'static Schema, key: Result<Vec<u8>>) -> Self {
        let mut edits = Edits::default();
        let key = key.map_err(|error| edits.fail(error)).unwrap_or_default();
        Self { schema, key, edits, test: None }
    }

    pub(super) fn writer(&mut self) -> FieldWriter<'_, 'static> {
        self.edits.writer(self.schema)
    }

    pub(super) async fn apply(self, within: EntityTable) -> Result<()> {
        self.check_edits()?;
        self.check_revision_lasts()?;
        let Self { schema, key, edits, test } = self;
        let (has_conditions, is_event) = (test.is_some(), edits.dates.event.is_some());
        // A late event is no conflict unless a condition says so, and nothing checks an unrevised entity.
        let must_show = has_conditions || (schema.revision.is_some() && !is_event);
        let test = Test::all(test.into_iter().chain([Test::exists(schema, &schema.existence)]));
        let write = EntityRow { within, key }.write_if(test, Change::Edits(edits))?.revising()?;
        let write = if must_show { write } else { write.even_if_hidden() };
        match (has_conditions, schema.revision) {
            (true, _) if is_event => write.send_or_conflict().await,
            (true, _) => {
                let is = "does not meet the conditions or does not exist, so nothing was written";
                write.send_or(ErrorKind::Conflict, is).await
            }
            (false, Some(_)) => write.send_or(ErrorKind::NotFound, ABSENT).await,
            (false, None) => {
                let is = "does not exist, so nothing was written; store it first, or use `upsert`";
                write.send_or(ErrorKind::NotFound, is).await
            }
        }
    }

    pub(super) fn upsert(self, within: EntityTable) -> Result<Upsert> {
        self.check_upsert()?;
        let (row, change) = (EntityRow { within, key: self.key }, Change::Edits(self.edits));
        Ok(match self.test {
            None => Upsert::Plain(row.write(&change)?),
            Some(test) => Upsert::Conditional(Box::new(row.write_if(test, change)?)),
        })
    }

    /// The key and the edits of an upsert in bulk.
    pub fn into_bulk_item(self) -> Result<(Vec<u8>, Edits)> {
        self.check_upsert()?;
        if self.test.is_some() {
            return Err(Error::invalid(
                "a bulk write cannot check conditions; send this update with `upsert` or `apply`",
            ));
        }
        Ok((self.key, self.edits))
    }

    fn check_edits(&self) -> Result<()> {
        self.edits.check()?;
        if self.edits.dates.deadline.is_some() && self.edits.iter().len() == 0 {
            return Err(Error::invalid(
                "`expires_at` dates only what an update sets, and this one sets nothing; to renew an \
                 entity, load it, change its deadline and save it",
            ));
        }
        Ok(())
    }

    fn check_upsert(&self) -> Result<()> {
        self.check_edits()?;
        let Schema { columns, existence, .. } = self.schema;
        let only_adds = self.edits.iter().all(|(_, edit)| matches!(edit, Edit::Add(_)));
        if only_adds || !columns.iter().any(Column::is_required) {
            return Ok(());
        }
        let mut untouched = self.untouched();
        if let Some(column) = untouched.clone().find(|column| column.is_required()) {
            return Err(Error::invalid(format!(
                "`upsert` must set the required field {column}, or it could make a row that does not \
                 load; set it, make it an `Option`, or use `apply`"
            )));
        }
        let outlasts_entity = |column: &&Column| {
            let can_be_replaced = column.entries().is_none_or(|entries| !entries.merges);
            can_be_replaced
                && existence
                    .all_of
                    .iter()
                    .any(|&needed| column.lifetime.outlasts(columns[needed].lifetime))
        };
        if let Some(column) = untouched.find(outlasts_entity) {
            return Err(Error::invalid(format!(
                "{column} lasts longer than the entity, so `upsert` could bring back what an expired \
                 one held; set or clear it too, or use `apply`"
            )));
        }
        Ok(())
    }

    /// Under `expires_at` the new revision takes the update's deadline, so the entity must too.
    fn check_revision_lasts(&self) -> Result<()> {
        let has_deadline = |column: &Column| column.dating == Dating::Deadline;
        if !self.schema.revision.is_some_and(|index| has_deadline(&self.schema.columns[index])) {
            return Ok(());
        }
        // Where no required field ends the entity, any field can keep it alive.
        let is_needed = |column: &Column| column.is_required() && has_deadline(column);
        let needs_all = !self.schema.columns.iter().any(is_needed);
        match self.untouched().find(|column| needs_all || is_needed(column)) {
            None => Ok(()),
            Some(column) => Err(Error::invalid(format!(
                "a revision expires with the rest of its entity, so this update must write {column} \
                 too; set it, or use `modify`"
            ))),
        }
    }

    /// The columns that a save would write, and that the update neither sets nor clears whole.
    fn untouched(&self) -> impl Iterator<Item = &'static Column> + Clone {
        let mut untouched: Vec<_> = self.schema.columns.iter().map(Some).collect();
        for (index, edit) in self.edits.iter() {
            if matches!(edit, Edit::Set(_) | Edit::Clear) {
                untouched[index] = None;
            }
        }
        untouched.into_iter().flatten().filter(|column| column.role == Role::Saved)
    }
}
