//! Turns field values into one row's mutations, each by its column's strategy.

#![allow(missing_docs, reason = "public only for generated code")]

use super::{PlannedColumn, Schema, Strategy};
use crate::error::{Error, Result};
use crate::field::Slot;
use crate::limits;
use crate::time::Timestamp;
use crate::wire::data::TimestampRange;
use crate::wire::{Deletion, Mutations, Stamp};
use crate::{CodecError, Revision};

#[derive(Clone, Copy)]
pub(crate) enum When {
    /// The write replaces whatever is there.
    Now(Timestamp),
    /// The write replaces only older cells.
    At(Timestamp),
}

/// Keeps its first error, so that the generated code has none to handle.
pub struct RowWriter<'a> {
    schema: &'a Schema,
    mutations: Mutations<'a>,
    when: When,
    stamp: Stamp,
    history_stamp: Stamp,
    cells: usize,
    error: Option<Error>,
}

impl<'a> RowWriter<'a> {
    pub(crate) fn new(schema: &'a Schema, mutations: Mutations<'a>, when: When) -> Self {
        let (When::Now(time) | When::At(time)) = when;
        let stamp = Stamp::new(time.micros());
        Self { schema, mutations, when, stamp, history_stamp: stamp, cells: 0, error: None }
    }

    /// Gives history fields another timestamp than the rest.
    pub(crate) fn stamp_history(&mut self, time: Timestamp) {
        self.history_stamp = Stamp::new(time.micros());
    }

    #[inline]
    pub fn field<T>(&mut self, slot: &Slot<T>, value: &T) {
        let (column, before) = (&self.schema.columns[slot.index], self.cells);
        let encoded =
            (slot.encode)(value, &mut |entry, value| self.cell(column, before, entry, value));
        self.end_field(column, before, encoded);
    }

    /// Writes a field whose cells are already encoded. With none, that clears it.
    pub(crate) fn encoded_field(&mut self, index: usize, cells: &[(Vec<u8>, Vec<u8>)]) {
        let (column, before) = (&self.schema.columns[index], self.cells);
        if column.qualifier.is_none() && matches!(self.when, When::At(_)) {
            return self
                .refuse_at(column, "a whole map cannot be replaced by time; use `set_entry`");
        }
        cells.iter().for_each(|(entry, value)| self.cell(column, before, entry, value));
        self.end_field(column, before, Ok(()));
    }

    /// Sets or clears one entry of a map, and leaves the others.
    pub(crate) fn entry(&mut self, index: usize, entry: &[u8], value: Option<&[u8]>) {
        let column = &self.schema.columns[index];
        if let Err(error) = check_sizes(column, entry, &[]) {
            return self.fail(error);
        }
        match (value, self.when) {
            (None, When::At(_)) => self.refuse_clear_at(column),
            (Some(_), When::At(at)) => self.delete_older(column, entry, at),
            (_, When::Now(_)) => {
                self.mutations.delete(&Deletion::column(column.family, entry, None))
            }
        }
        value.inspect(|value| self.set(column, entry, value));
    }

    /// Replaces the revision. It goes by the clock even in a write `at` another time, or it could
    /// hide behind the one that it replaces.
    pub(crate) fn revision(&mut self, revision: &Revision, now: Timestamp) {
        if let (Some(index), Some(token)) = (self.schema.revision, revision.token()) {
            (self.when, self.stamp) = (When::Now(now), Stamp::new(now.micros()));
            self.cell(&self.schema.columns[index], self.cells, &[], token);
        }
    }

    pub(crate) fn delete_columns(&mut self) {
        for column in
            self.schema.columns.iter().filter(|column| column.strategy != Strategy::ReadOnly)
        {
            self.mutations.delete(&column.delete_all);
        }
    }

    /// Ends a write of a whole entity, and gives its number of mutations.
    pub(crate) fn finish_entity(self) -> Result<usize> {
        if self.cells == 0 && self.error.is_none() {
            return Err(Error::invalid(format!(
                "this `{}` would store no cell, and Bigtable has no empty rows; set a field, or use `delete_columns`",
                self.schema.entity
            )));
        }
        self.finish()
    }

    pub(crate) fn finish(self) -> Result<usize> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let (entity, count) = (self.schema.entity, self.mutations.count());
        if count == 0 {
            return Err(Error::invalid(format!("this write changes no column of `{entity}`")));
        }
        self.check_totals(0)?;
        Ok(count)
    }

    /// Sets one of a field's cells, after the field's delete if no cell has come since `before`.
    fn cell(&mut self, column: &PlannedColumn, before: usize, entry: &[u8], value: &[u8]) {
        if self.cells == before && column.strategy != Strategy::History {
            match self.when {
                When::Now(_) => self
                    .mutations
                    .delete(column.delete_dated.as_ref().unwrap_or(&column.delete_all)),
                When::At(at) => {
                    self.delete_older(column, column.qualifier.unwrap_or_default().as_bytes(), at)
                }
            }
        }
        self.set(column, entry, value);
    }

    #[inline]
    fn end_field(
        &mut self,
        column: &PlannedColumn,
        before: usize,
        encoded: Result<(), CodecError>,
    ) {
        if let Err(error) = encoded {
            self.fail(encode_error(column, &error));
        } else if self.cells == before {
            match self.when {
                When::Now(_) => self.mutations.delete(&column.delete_all),
                When::At(_) => self.refuse_clear_at(column),
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, column: &PlannedColumn, entry: &[u8], value: &[u8]) {
        self.cells += 1;
        // The limit on a name is the smallest, so a write within it is within them all.
        let is_small = self.mutations.size() + entry.len() + value.len() <= limits::QUALIFIER.max;
        if !is_small && !self.admits(column, entry, value) {
            return;
        }
        let stamp = match column.strategy {
            Strategy::TimestampZero => &Stamp::ZERO,
            Strategy::History => &self.history_stamp,
            _ => &self.stamp,
        };
        self.mutations.set(&column.name, entry, stamp, value);
    }

    #[inline(never)]
    fn admits(&mut self, column: &PlannedColumn, entry: &[u8], value: &[u8]) -> bool {
        if let Err(error) =
            check_sizes(column, entry, value).and_then(|()| self.check_totals(value.len()))
        {
            self.fail(error);
        }
        self.error.is_none()
    }

    fn delete_older(&mut self, column: &PlannedColumn, qualifier: &[u8], at: Timestamp) {
        if column.strategy == Strategy::TimestampZero {
            return self.refuse_at(column, "`timestamp_zero` stores no time to compare with");
        }
        let older = TimestampRange { start_timestamp_micros: 0, end_timestamp_micros: at.micros() };
        self.mutations.delete(&Deletion::column(column.family, qualifier, Some(older)));
    }

    #[inline]
    fn check_totals(&self, more_bytes: usize) -> Result<()> {
        let entity = self.schema.entity;
        limits::MUTATIONS
            .check(self.mutations.count(), format_args!("this write of `{entity}`"))?;
        limits::ROW_WRITE
            .check(self.mutations.size() + more_bytes, format_args!("this write of `{entity}`"))
    }

    fn refuse_clear_at(&mut self, column: &PlannedColumn) {
        self.refuse_at(
            column,
            "clearing leaves no mark against a late event; store a value that means \"none\"",
        );
    }

    #[cold]
    fn refuse_at(&mut self, column: &PlannedColumn, why: &str) {
        self.fail(Error::invalid(format!(
            "`at` cannot be used with this change to {column}: {why}"
        )));
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}

#[inline]
fn check_sizes(column: &PlannedColumn, entry: &[u8], value: &[u8]) -> Result<()> {
    limits::QUALIFIER.check(entry.len(), format_args!("a key of {column}"))?;
    limits::CELL.check(value.len(), column)
}

#[cold]
pub(crate) fn encode_error(column: &PlannedColumn, error: &CodecError) -> Error {
    Error::invalid(format!("the value of {column} cannot be stored: {error}"))
}
