//! Turns edits into one row's mutations, each dated and with the delete that its column needs.

use super::{Dates, Edit, Edits};
use crate::encoded::{Deletion, Delivery, Mutations, Replacement, Stamp, limits};
use crate::proto::TimestampRange;
use crate::schema::{Column, Dating, Schema};
use crate::time::Timestamp;
use crate::{Error, Result};

/// The times of a write that was given none.
#[derive(Clone, Copy)]
pub(crate) struct Clocks {
    pub now: Timestamp,
    /// What dates history cells, if not the server.
    pub history: Option<Timestamp>,
}

/// Keeps its first error.
pub(crate) struct RowWriter<'a> {
    pub(super) schema: &'static Schema,
    mutations: Mutations<'a>,
    now: Stamp,
    history: Stamp,
    dates: Dates,
    /// The encoded forms of the `dates`.
    event: Stamp,
    deadline: Stamp,
    has_stored_deadline: bool,
    delivery: Delivery,
    error: Option<Error>,
}

impl<'a> RowWriter<'a> {
    #[inline]
    pub fn new(schema: &'static Schema, mutations: Mutations<'a>, clocks: Clocks) -> Self {
        Self {
            schema,
            mutations,
            now: stamp(clocks.now),
            history: clocks.history.map_or(Stamp::SERVER_TIME, stamp),
            dates: Dates::default(),
            event: Stamp::ZERO,
            deadline: Stamp::ZERO,
            has_stored_deadline: false,
            delivery: Delivery::Repeatable,
            error: None,
        }
    }

    pub(super) fn date(&mut self, dates: Dates) {
        self.event = dates.event.map_or(Stamp::ZERO, stamp);
        self.deadline = dates.deadline.map_or(Stamp::ZERO, stamp);
        self.dates = dates;
    }

    pub fn edits(&mut self, edits: &Edits) {
        if let Err(error) = edits.check() {
            return self.fail(error);
        }
        self.date(edits.dates);
        edits.iter().for_each(|(column, edit)| self.apply(&self.schema.columns[column], edit));
    }

    /// Replaces the revision. It never takes an event's time, or it could hide behind the one
    /// that it replaces.
    pub fn revision(&mut self, column: &Column, stored: &[u8]) {
        self.dates.event = None;
        self.set(column, stored);
    }

    pub fn delete_row(&mut self) {
        self.mutations.delete(&Deletion::row());
    }

    #[inline]
    pub(super) fn apply(&mut self, column: &Column, edit: Edit<&[u8]>) {
        match edit {
            Edit::Set(value) => self.set(column, value),
            Edit::Clear if self.dates.event.is_some() => self.refuse_clear_at(column),
            Edit::Clear => self.mutations.delete(&column.delete_all),
            Edit::FillEntry(name, value) => self.put(column, name, value, None),
            Edit::SetEntry(name, value) => {
                if column.dating != Dating::Server {
                    self.delete_older(column, name);
                }
                self.put(column, name, value, None);
            }
            Edit::ClearEntry(_) if self.dates.event.is_some() => self.refuse_clear_at(column),
            Edit::ClearEntry(name) => self.delete_older(column, name),
            Edit::Add(amount) => {
                self.delivery = Delivery::Once;
                self.mutations.add_to_cell(
                    column.family,
                    column.qualifier().unwrap_or_default(),
                    amount,
                );
            }
        }
    }

    #[inline]
    pub(super) fn set(&mut self, column: &Column, value: &[u8]) {
        let mut replacing = column.replacement.as_ref();
        if self.dates.event.is_some() && replacing.take().is_some() {
            self.delete_older(column, column.qualifier().unwrap_or_default());
        }
        self.put(column, &[], value, replacing);
    }

    /// Ends the write, and gives whether it may be sent twice.
    #[inline]
    pub fn finish(self) -> Result<Delivery> {
        let entity = self.schema.entity;
        if let Some(error) = self.error {
            return Err(error);
        }
        if self.mutations.count() == 0 {
            return Err(Error::invalid(format!("this write changes no column of `{entity}`")));
        }
        if self.dates.must_store_deadline && !self.has_stored_deadline {
            return Err(Error::invalid(format!(
                "this `{entity}` has no cell for its `expires_at` to date, so that would load as \
                 `None`; set a field that expires, or make `expires_at` `None`"
            )));
        }
        self.check_totals(0)?;
        Ok(self.delivery)
    }

    /// Adds a cell. `entry` is empty unless the column is a map.
    #[inline(always)]
    fn put(
        &mut self,
        column: &Column,
        entry: &[u8],
        value: &[u8],
        replacing: Option<&Replacement>,
    ) {
        // The limit on a name is the smallest, so a write within it is within them all.
        let size = self.mutations.size() + column.name.len() + entry.len() + value.len();
        if size > limits::QUALIFIER.max && !self.admits(column, entry, value) {
            return;
        }
        let stamp = match (column.dating, self.dates.event) {
            (Dating::Client, None) => &self.now,
            (Dating::Server, None) => &self.history,
            (Dating::Zero, None) => &Stamp::ZERO,
            (Dating::Deadline, None) if self.dates.deadline.is_some() => {
                self.has_stored_deadline = true;
                &self.deadline
            }
            (Dating::Client | Dating::Server, Some(_)) => &self.event,
            _ => return self.refuse_dating(column),
        };
        match replacing {
            Some(replacement) => self.mutations.replace(replacement, stamp, value),
            None => self.mutations.set(&column.name, entry, stamp, value),
        }
    }

    #[inline(never)]
    fn admits(&mut self, column: &Column, entry: &[u8], value: &[u8]) -> bool {
        if self.error.is_none() {
            self.error = check_name(column, column.qualifier().unwrap_or(entry))
                .and_then(|()| limits::CELL.check(value.len(), column))
                .and_then(|()| self.check_totals(value.len()))
                .err();
        }
        self.error.is_none()
    }

    /// Deletes a column's cells from before the event, or with no event all of them.
    fn delete_older(&mut self, column: &Column, qualifier: &[u8]) {
        if let Err(error) = check_name(column, qualifier) {
            return self.fail(error);
        }
        let Some(event) = self.dates.event else {
            return self.mutations.delete_column(column.family, qualifier);
        };
        let older =
            TimestampRange { start_timestamp_micros: 0, end_timestamp_micros: event.micros() };
        self.mutations.delete(&Deletion::column(column.family, qualifier, Some(older)));
    }

    #[inline]
    fn check_totals(&self, more_bytes: usize) -> Result<()> {
        let what = format_args!("this write of `{}`", self.schema.entity);
        limits::MUTATIONS.check(self.mutations.count(), what)?;
        limits::ROW_WRITE.check(self.mutations.size() + more_bytes, what)
    }

    #[cold]
    fn refuse_dating(&mut self, column: &Column) {
        match (column.dating, self.dates.event) {
            (Dating::Zero, _) => self.refuse_at(column, "`timestamp_zero` stores no time to compare with"),
            (_, Some(_)) => self.refuse_at(column, "its timestamp is the entity's `expires_at`"),
            (_, None) => self.fail(Error::invalid(format!(
                "the timestamp of {column} is its deadline, so this update needs `.expires_at(time)`"
            ))),
        }
    }

    #[cold]
    fn refuse_clear_at(&mut self, column: &Column) {
        let why = match column.qualifier() {
            Some(_) => {
                "clearing leaves no mark against a late event; store a value that means \"none\""
            }
            None => {
                "clearing leaves no mark against a late event, so neither can a whole map be replaced; use `set_entry`"
            }
        };
        self.refuse_at(column, why);
    }

    fn refuse_at(&mut self, column: &Column, why: &str) {
        self.fail(Error::invalid(format!(
            "`at` cannot be used with this change to {column}: {why}"
        )));
    }

    #[cold]
    pub(super) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}

#[inline]
fn stamp(time: Timestamp) -> Stamp {
    Stamp::new(time.micros())
}

fn check_name(column: &Column, qualifier: &[u8]) -> Result<()> {
    limits::QUALIFIER.check(qualifier.len(), format_args!("a key of {column}"))
}
