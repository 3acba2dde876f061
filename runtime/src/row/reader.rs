//! Builds a struct's field values from the cells that a decoder found.

use super::slot::{CellCodec, Slot, Storage};
use super::{Decoder, Source, TimeSlot};
use crate::encoded::RawCell;
use crate::key::{PartCodec, Parts};
use crate::schema::{Column, Lifetime, TimeRole};
use crate::time::Timestamp;
use crate::{CodecError, Error};

/// Keeps its error, so that the generated code has none to handle.
pub struct RowReader<'a> {
    decoder: &'a Decoder,
    source: Source<'a>,
    key: Parts<'a>,
    /// The place of the current struct's first column among the entity's.
    base: usize,
    pub(super) error: Option<Error>,
}

impl<'a> RowReader<'a> {
    #[inline]
    pub(super) fn new(decoder: &'a Decoder, source: Source<'a>, key: Parts<'a>) -> Self {
        Self { decoder, source, key, base: 0, error: None }
    }

    /// The key's part at `index`.
    #[inline]
    pub fn key<T>(&mut self, codec: &PartCodec<T>, index: usize) -> Option<T> {
        let part = (codec.decode)(self.key[index]);
        if part.is_none() {
            self.error = self.decoder.other_key(self.source, Some(index));
        }
        part
    }

    /// The slot is a constant, so once this is inlined its codec is called directly.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<T>(&mut self, slot: &Slot<T>) -> Option<T> {
        let index = self.base + slot.index;
        match slot.storage {
            Storage::Cell(codec) => self.cell(&codec, index),
            Storage::Map { .. } => {
                let map = self.source.map(slot, self.column(index), self.cells(index));
                map.map_err(|error| self.error = Some(error)).ok()
            }
            Storage::Group { read, none, .. } => {
                if let Some(none) =
                    none.filter(|_| !self.holds_group(index..self.base + slot.end()))
                {
                    return Some(none());
                }
                let outer = std::mem::replace(&mut self.base, index);
                let group = read(self);
                self.base = outer;
                group
            }
        }
    }

    pub fn time<T>(&mut self, slot: &TimeSlot<T>) -> Option<T> {
        let schema = self.decoder.schema;
        let timestamps = |column: &Column| self.cells(column.index).map(|cell| cell.micros);
        let micros = match slot.role {
            TimeRole::WrittenAt => schema.columns.iter().flat_map(timestamps).max(),
            TimeRole::EventTime => schema
                .existence
                .any_of
                .iter()
                .flat_map(|&index| timestamps(&schema.columns[index]))
                .max(),
            TimeRole::ExpiresAt => {
                let governed = schema
                    .columns
                    .iter()
                    .filter(|column| column.lifetime == Lifetime::UntilTimestamp);
                let required = governed.clone().filter(|column| column.is_required());
                let earliest = required
                    .flat_map(timestamps)
                    .min()
                    .or_else(|| governed.flat_map(timestamps).min());
                earliest.filter(|&micros| !slot.is_optional || micros < Timestamp::NEVER.micros())
            }
        };
        let time = (slot.from_micros)(micros);
        if time.is_none() {
            self.error = Some(self.source.wrong_timestamp(schema, slot.field));
        }
        time
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn cell<T>(&mut self, codec: &CellCodec<T>, index: usize) -> Option<T> {
        let Some(position) = self.decoder.found[index] else {
            return codec.missing.map(|missing| missing()).or_else(|| self.fail_missing(index));
        };
        let position = position as usize;
        // Only a counter's codec has this flag, so other fields pay nothing for the test.
        if codec.may_be_sum && self.column(index).is_sum && self.source.row.micros(position) != 0 {
            return self.fail(self.source.dated_sum(self.column(index)));
        }
        match (codec.decode)(self.source.row.value(position)) {
            Ok(value) => Some(value),
            Err(error) => self.fail_value(index, position, error),
        }
    }

    /// The newest live cell of a column, or of each of a map's.
    fn cells(&self, index: usize) -> impl Iterator<Item = RawCell<'a>> + use<'a> {
        let (column, row) = (self.column(index), self.source.row);
        let start =
            self.decoder.found[index].map_or(row.cell_count(), |position| position as usize);
        let end = if column.qualifier().is_some() {
            row.cell_count().min(start + 1)
        } else {
            row.cell_count()
        };
        self.source.newest_cells(column, start..end, self.decoder.now)
    }

    fn holds_group(&self, columns: std::ops::Range<usize>) -> bool {
        let existence = self.decoder.schema.group_existence(columns);
        existence.is_some_and(|group| group.holds(|column| self.decoder.found[column].is_some()))
    }

    #[inline]
    fn column(&self, index: usize) -> &'static Column {
        &self.decoder.schema.columns[index]
    }

    #[cold]
    fn fail_value<T>(&mut self, index: usize, position: usize, error: CodecError) -> Option<T> {
        let cell = self.source.row.cell(position);
        self.fail(self.source.wrong_value(self.column(index), &cell, &error))
    }

    #[cold]
    fn fail_missing<T>(&mut self, index: usize) -> Option<T> {
        self.fail(self.source.missing_cell(self.column(index)))
    }

    #[cold]
    fn fail<T>(&mut self, error: Error) -> Option<T> {
        self.error = Some(error);
        None
    }
}
