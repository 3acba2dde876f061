//! Writes to one row, plain and conditional.

use super::Target;
use crate::encoded::{self, Deadline, Deletion, Delivery};
use crate::error::{Error, ErrorKind, Result};
use crate::row::{Predicate, RowWriter, When};
use crate::time::Timestamp;

/// Adds a write's mutations, and finishes the writer.
pub type Fill<'a> = &'a dyn Fn(RowWriter<'_>) -> Result<usize>;
/// Writes every field of an entity.
pub type Fields<'a> = &'a dyn Fn(&mut RowWriter<'_>);

/// An encoded write, and its row.
pub struct Write {
    target: Target,
    request: encoded::Write,
}

/// An encoded write that has a predicate.
pub struct ConditionalWrite {
    request: encoded::ConditionalWrite,
    if_matched: bool,
}

impl Target {
    pub(super) fn write(self, when: When, fill: Fill<'_>) -> Result<Write> {
        let mut request =
            encoded::Write::new(&self.home.table, &self.key, self.home.schema.write_size);
        fill(RowWriter::new(self.home.schema, request.mutations(), when))?;
        Ok(Write { target: self, request })
    }

    pub(super) fn write_if(
        &self,
        predicate: Predicate,
        when: When,
        fill: Fill<'_>,
    ) -> Result<ConditionalWrite> {
        let (if_matched, filter) = (predicate.holds_if_matched, predicate.encode()?);
        let (schema, table) = (self.home.schema, &self.home.table);
        let mut request =
            encoded::ConditionalWrite::new(table, &self.key, &filter, schema.write_size);
        fill(RowWriter::new(schema, request.mutations(if_matched), when))?;
        Ok(ConditionalWrite { request, if_matched })
    }

    pub(super) fn now(&self) -> Timestamp {
        self.home.now()
    }

    pub fn save(self, fields: Fields<'_>) -> Result<Write> {
        let (schema, table) = (self.home.schema, &self.home.table);
        let mut request =
            encoded::Write::save(table, self.home.entity, &self.key, schema.write_size);
        whole_entity(RowWriter::new(schema, request.mutations(), When::Now(self.now())), fields)?;
        Ok(Write { target: self, request })
    }

    pub fn create(self, fields: Fields<'_>) -> Result<(Self, ConditionalWrite)> {
        let now = self.now();
        let absent = Predicate::absent(self.home.schema, now);
        let write = self.write_if(absent, When::Now(now), &|row| whole_entity(row, fields))?;
        Ok((self, write))
    }

    pub fn delete_columns(self) -> Result<Write> {
        self.write(When::Now(Timestamp::EARLIEST), &|mut row| {
            row.delete_columns();
            row.finish()
        })
    }

    pub fn delete_row(self) -> Write {
        let mut request = encoded::Write::new(&self.home.table, &self.key, 0);
        request.mutations().delete(&Deletion::row());
        Write { target: self, request }
    }
}

pub(super) fn whole_entity(mut row: RowWriter<'_>, fields: Fields<'_>) -> Result<usize> {
    fields(&mut row);
    row.finish_entity()
}

pub async fn send(write: Result<Write>) -> Result<()> {
    let Write { target, request } = write?;
    request.send(&target.home.table, Delivery::Repeatable, target.deadline()).await
}

impl ConditionalWrite {
    /// Returns whether the predicate held, and so whether the write was applied.
    pub(super) async fn send(self, target: &Target, deadline: Deadline) -> Result<bool> {
        Ok(self.request.send(&target.home.table, deadline).await? == self.if_matched)
    }
}

pub async fn send_create(write: Result<(Target, ConditionalWrite)>) -> Result<()> {
    let (target, write) = write?;
    if write.send(&target, target.deadline()).await? {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::AlreadyExists,
        format!("{target} already exists; `save` would replace it"),
    ))
}
