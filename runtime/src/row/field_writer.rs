//! Turns a struct's field values into edits of its columns.

use std::collections::HashSet;

use super::slot::{Slot, Storage};
use super::time_slot::{TimeSlot, deadline};
use super::{Dates, Edit, Edits, RowWriter};
use crate::Error;
use crate::schema::{Column, Schema, TimeRole};
use crate::time::Timestamp;

/// Writes some or all of an entity's fields.
pub(crate) type Fields<'a> = &'a dyn Fn(&mut FieldWriter<'_, '_>);

/// Passes on its first error, so that the generated code has none to handle.
pub struct FieldWriter<'a, 'out> {
    schema: &'static Schema,
    sink: Sink<'a, 'out>,
    /// The place of the current struct's first column among the entity's.
    base: usize,
    cells: usize,
}

enum Sink<'a, 'out> {
    /// A save goes straight into its request.
    Row(&'a mut RowWriter<'out>),
    Edits(&'a mut Edits),
}

impl Edits {
    /// The edits that store a whole entity.
    pub fn of_entity(schema: &'static Schema, fields: Fields<'_>) -> Self {
        let mut edits = Self::with_capacity(schema.columns.len(), schema.write_size);
        FieldWriter::new(schema, Sink::Edits(&mut edits)).entity(fields);
        edits
    }

    pub fn writer(&mut self, schema: &'static Schema) -> FieldWriter<'_, 'static> {
        FieldWriter::new(schema, Sink::Edits(self))
    }
}

impl RowWriter<'_> {
    #[inline]
    pub fn entity(&mut self, fields: Fields<'_>) {
        FieldWriter::new(self.schema, Sink::Row(self)).entity(fields);
    }
}

impl<'a, 'out> FieldWriter<'a, 'out> {
    #[inline]
    fn new(schema: &'static Schema, sink: Sink<'a, 'out>) -> Self {
        Self { schema, sink, base: 0, cells: 0 }
    }

    #[inline]
    fn entity(mut self, fields: Fields<'_>) {
        fields(&mut self);
        if self.cells == 0 && self.schema.revision.is_none() {
            self.fail(Error::invalid(format!(
                "this `{}` would store no cell, and Bigtable has no empty rows; set a field, or use `delete_columns` or `delete_row`",
                self.schema.entity
            )));
        }
    }

    /// The slot is a constant, so once this is inlined its codec is called directly.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<T>(&mut self, slot: &Slot<T>, value: &T) {
        let (index, before) = (self.base + slot.index, self.cells);
        match slot.storage {
            Storage::Cell(codec) => {
                let column = &self.schema.columns[index];
                match (codec.encode)(value, &mut |bytes| self.set(column, bytes)) {
                    Ok(()) if self.cells == before => self.edit(column, Edit::Clear),
                    Ok(()) => {}
                    Err(error) => self.fail(column.cannot_store(&error)),
                }
            }
            Storage::Map { .. } => {
                let column = &self.schema.columns[index];
                let replaces = column.entries().is_some_and(|entries| !entries.merges);
                if replaces {
                    self.edit(column, Edit::Clear);
                }
                self.entries(slot, value, replaces);
            }
            Storage::Group { write, none, .. } => {
                let outer = std::mem::replace(&mut self.base, index);
                let is_some = write(value, self);
                self.base = outer;
                if !is_some {
                    self.clear(slot);
                } else if none.is_some() && self.cells == before {
                    self.refuse_empty_group(index);
                }
            }
        }
    }

    /// Sets each of a map's entries, and leaves its others. `is_cleared` says that it has none.
    pub(crate) fn entries<T>(&mut self, slot: &Slot<T>, map: &T, is_cleared: bool) {
        let column = &self.schema.columns[self.base + slot.index];
        let (Storage::Map { encode, .. }, Some(entries)) = (slot.storage, column.entries()) else {
            return;
        };
        let mut seen = entries.keys.may_merge_values().then(HashSet::new);
        let encoded = encode(map, &mut |key, value| {
            if seen.as_mut().is_some_and(|seen| !seen.insert(key.to_vec())) {
                return self.fail(column.names_clash());
            }
            let name = entries.qualifier_of(key);
            if entries.is_taken(&name) {
                return self.fail(column.name_is_taken());
            }
            self.cells += 1;
            let edit = if is_cleared { Edit::FillEntry } else { Edit::SetEntry };
            self.edit(column, edit(&name[..], value));
        });
        if let Err(error) = encoded {
            self.fail(column.cannot_store(&error));
        }
    }

    /// Deletes each of a field's columns.
    pub(crate) fn clear<T>(&mut self, slot: &Slot<T>) {
        for column in &self.schema.columns[self.base + slot.index..self.base + slot.end()] {
            self.edit(column, Edit::Clear);
        }
    }

    /// Takes the time that dates the fields that follow.
    pub fn time<T>(&mut self, slot: &TimeSlot<T>, value: &T) {
        let micros = (slot.to_micros)(value);
        let dates = match slot.role {
            TimeRole::ExpiresAt => deadline(micros, slot.is_optional).map(|deadline| Dates {
                deadline: Some(deadline),
                must_store_deadline: micros.is_some(),
                event: None,
            }),
            _ => {
                let what = format_args!("`{}::{}`", self.schema.entity, slot.field);
                let event = Timestamp::of_event(micros.flatten(), what);
                event.map(|event| Dates { event: Some(event), ..Dates::default() })
            }
        };
        match (dates, &mut self.sink) {
            (Ok(dates), Sink::Row(row)) => row.date(dates),
            (Ok(dates), Sink::Edits(edits)) => edits.dates = dates,
            (Err(error), _) => self.fail(error),
        }
    }

    /// Not inlined, so that an entity's code stays a short call for each field.
    fn set(&mut self, column: &Column, value: &[u8]) {
        self.cells += 1;
        match &mut self.sink {
            Sink::Row(row) => row.set(column, value),
            Sink::Edits(edits) => edits.push(column.index, Edit::Set(value)),
        }
    }

    fn edit(&mut self, column: &Column, edit: Edit<&[u8]>) {
        match &mut self.sink {
            Sink::Row(row) => row.apply(column, edit),
            Sink::Edits(edits) => edits.push(column.index, edit),
        }
    }

    #[cold]
    fn refuse_empty_group(&mut self, first_column: usize) {
        let column = &self.schema.columns[first_column];
        self.fail(Error::invalid(format!(
            "the group that holds {column} is `Some` but would store no cell, so it would load as \
             `None`; set one of its fields, or make it `None`"
        )));
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        match &mut self.sink {
            Sink::Row(row) => row.fail(error),
            Sink::Edits(edits) => edits.fail(error),
        }
    }
}
