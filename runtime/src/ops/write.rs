//! Writes to one row, plain and conditional.

use bytes::Bytes;

use super::Target;
use crate::client::{Method, Operation};
use crate::error::{Error, ErrorKind, Result};
use crate::row::{Predicate, RowWriter, When};
use crate::time::Timestamp;
use crate::wire::data::{CheckAndMutateRowResponse, MutateRowResponse};
use crate::wire::{Deletion, Mutations, Request, WriteKind};

/// Adds a write's mutations, and finishes the writer.
pub type Fill<'a> = &'a dyn Fn(RowWriter<'_>) -> Result<usize>;
/// Writes every field of an entity.
pub type Fields<'a> = &'a dyn Fn(&mut RowWriter<'_>);

/// An encoded write. Every attempt sends these same bytes.
pub struct Write {
    target: Target,
    body: Bytes,
}

/// An encoded write that has a predicate.
pub struct ConditionalWrite {
    target: Target,
    body: Bytes,
    if_matched: bool,
}

impl Target {
    fn request(&self, method: Method, more: usize) -> Request {
        let mut request = Request::new(self.home.table.head(method), self.key.len() + more + 8);
        request.row_key(&self.key);
        request
    }

    pub(super) fn write(self, when: When, fill: Fill<'_>) -> Result<Write> {
        let mut request = self.request(Method::MutateRow, self.home.schema.write_size);
        fill(RowWriter::new(self.home.schema, request.buffer(), WriteKind::Single, when))?;
        Ok(Write { target: self, body: request.finish() })
    }

    pub(super) fn write_if(
        self,
        predicate: Predicate,
        when: When,
        fill: Fill<'_>,
    ) -> Result<ConditionalWrite> {
        let (if_matched, filter) = (predicate.holds_if_matched, predicate.encode()?);
        let mut request =
            self.request(Method::CheckAndMutateRow, filter.len() + self.home.schema.write_size);
        request.predicate(&filter);
        fill(RowWriter::new(
            self.home.schema,
            request.buffer(),
            WriteKind::Conditional { if_matched },
            when,
        ))?;
        Ok(ConditionalWrite { target: self, body: request.finish(), if_matched })
    }

    pub(super) fn now(&self) -> Timestamp {
        self.home.table.now()
    }

    pub fn save(self, fields: Fields<'_>) -> Result<Write> {
        let now = self.now();
        self.write(When::Now(now), &|row| whole_entity(row, fields))
    }

    pub fn create(self, fields: Fields<'_>) -> Result<ConditionalWrite> {
        let now = self.now();
        let absent = Predicate::absent(self.home.schema, now);
        self.write_if(absent, When::Now(now), &|row| whole_entity(row, fields))
    }

    pub fn delete_columns(self) -> Result<Write> {
        self.write(When::Now(Timestamp::EARLIEST), &|mut row| {
            row.delete_columns();
            row.finish()
        })
    }

    pub fn delete_row(self) -> Write {
        let mut request = self.request(Method::MutateRow, 0);
        Mutations::new(request.buffer(), WriteKind::Single).delete(&Deletion::row());
        Write { target: self, body: request.finish() }
    }
}

pub(super) fn whole_entity(mut row: RowWriter<'_>, fields: Fields<'_>) -> Result<usize> {
    fields(&mut row);
    row.finish_entity()
}

pub async fn send(write: Result<Write>) -> Result<()> {
    let Write { target, body } = write?;
    let MutateRowResponse {} = Operation::unary(target.home.table, Method::MutateRow, body).await?;
    Ok(())
}

impl ConditionalWrite {
    /// Returns whether the predicate held, and so whether the write was applied.
    pub(super) async fn send(&self) -> Result<bool> {
        let table = self.target.home.table.clone();
        let reply: CheckAndMutateRowResponse =
            Operation::unary(table, Method::CheckAndMutateRow, self.body.clone()).await?;
        Ok(reply.predicate_matched == self.if_matched)
    }
}

pub async fn send_create(write: Result<ConditionalWrite>) -> Result<()> {
    let write = write?;
    if write.send().await? {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::AlreadyExists,
        format!("{} already exists; `save` would replace it", write.target),
    ))
}
