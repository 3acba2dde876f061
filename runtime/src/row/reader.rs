//! Finds an entity's fields among a row's cells.

#![allow(missing_docs, reason = "public only for generated code")]

use std::fmt::Display;

use super::{PlannedColumn, Schema};
use crate::CodecError;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::field::{Decode, Slot};
use crate::key::KeyReader;
use crate::wire::{Cell, Row};

/// The derive's function that builds an entity. It gives `None` if a field does.
pub(crate) type DecodeRow<E> = fn(&mut RowReader<'_>) -> Option<E>;

/// Decodes the rows of one read.
pub(crate) struct Decoder {
    schema: &'static Schema,
    /// For each column, the position in the row of its newest cell, or of a map's first.
    found: Vec<Option<u32>>,
}

impl Decoder {
    pub fn new(schema: &'static Schema) -> Self {
        Self { schema, found: vec![None; schema.columns.len()] }
    }

    /// The row's entity, unless it holds none or its key has another layout.
    #[inline]
    pub fn decode<E>(&mut self, table: &str, row: &Row, decode: DecodeRow<E>) -> Result<Option<E>> {
        if !self.holds_entity(row) {
            return Ok(None);
        }
        let key = KeyReader::new(&self.schema.key, row.key());
        let mut reader = RowReader { decoder: self, table, row, key, error: None };
        let entity = decode(&mut reader);
        reader.error.map_or(Ok(entity), Err)
    }

    /// The one test of existence for reads. `Predicate::exists_and` is the same for writes.
    pub fn holds_entity(&mut self, row: &Row) -> bool {
        self.locate(row);
        let mut witnessed = false;
        for (column, found) in self.schema.columns.iter().zip(&self.found) {
            match found {
                Some(_) => witnessed |= column.is_witness,
                None if column.is_vital() => return false,
                None => {}
            }
        }
        witnessed
    }

    fn locate(&mut self, row: &Row) {
        let Schema { columns, by_name, .. } = self.schema;
        self.found.fill(None);
        // Cells come sorted within a family, so the next one is nearly always the next column.
        let mut next = 0;
        for (position, cell) in row.cells().enumerate() {
            let expected = by_name.get(next).is_some_and(|&index| owns(&columns[index], &cell));
            if let Some(place) = if expected { Some(next) } else { self.search(&cell) } {
                let index = by_name[place];
                self.found[index].get_or_insert(position as u32);
                next = place + usize::from(columns[index].qualifier.is_some());
            }
        }
    }

    /// The place in `by_name` of the cell's column.
    fn search(&self, cell: &Cell<'_>) -> Option<usize> {
        let (Schema { columns, by_name, .. }, name) = (self.schema, (cell.family, cell.qualifier));
        let place =
            by_name.partition_point(|&index| columns[index].sort_key() <= name).checked_sub(1)?;
        owns(&columns[by_name[place]], cell).then_some(place)
    }
}

#[inline]
fn owns(column: &PlannedColumn, cell: &Cell<'_>) -> bool {
    column.qualifier.is_none_or(|name| name.as_bytes() == cell.qualifier)
        && column.family.as_bytes() == cell.family
}

pub struct RowReader<'a> {
    decoder: &'a Decoder,
    table: &'a str,
    row: &'a Row,
    key: KeyReader<'a>,
    error: Option<Error>,
}

impl<'a> RowReader<'a> {
    /// The key's next part.
    #[inline]
    pub fn key<T>(&mut self, slot: &Slot<T>) -> Option<T> {
        slot.decode_cell(self.key.next()?).ok()
    }

    #[inline]
    pub fn field<T>(&mut self, slot: &Slot<T>) -> Option<T> {
        let Some(position) = self.decoder.found[slot.index] else {
            return slot.missing.map(|default| default()).or_else(|| self.fail_missing(slot.index));
        };
        let mut current = (&[][..], self.row.value(position as usize));
        let decoded = match slot.decode {
            Decode::Cell(decode) => decode(current.1),
            Decode::Entries(decode) => {
                decode(&mut self.entries(slot.index).inspect(|entry| current = *entry))
            }
        };
        decoded.map_err(|error| self.fail(slot.index, current.0, current.1, &error)).ok()
    }

    /// The newest cell of each of a map's columns.
    fn entries(&self, index: usize) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a> {
        let (column, mut previous) = (&self.decoder.schema.columns[index], None);
        let cells = self.row.cells().filter(move |cell| owns(column, cell));
        cells
            .filter(move |cell| previous.replace(cell.qualifier) != Some(cell.qualifier))
            .map(|cell| (cell.qualifier, cell.value))
    }

    #[cold]
    fn fail(&mut self, index: usize, entry: &[u8], value: &[u8], error: &CodecError) {
        let column = &self.decoder.schema.columns[index];
        self.error = Some(decode_error(self.table, self.row.key(), column, entry, value, error));
    }

    #[cold]
    fn fail_missing<T>(&mut self, index: usize) -> Option<T> {
        let problem = "expected a cell, found none; if rows may lack it, make the field an `Option` or give it a `default`";
        self.error = Some(located(
            self.table,
            self.row.key(),
            &self.decoder.schema.columns[index],
            &[],
            problem,
        ));
        None
    }
}

/// Says where a cell is and how long, but not what it holds.
pub(crate) fn decode_error(
    table: &str,
    key: &[u8],
    column: &PlannedColumn,
    entry: &[u8],
    value: &[u8],
    error: &CodecError,
) -> Error {
    let looks_like_text = !value.is_empty() && value.iter().all(u8::is_ascii_graphic);
    let hint = match error.has_text_form && looks_like_text {
        true => "; the cell looks like text, which `#[bigtable(codec = Text)]` reads",
        false => "",
    };
    let unit = if value.len() == 1 { "byte" } else { "bytes" };
    located(table, key, column, entry, format_args!("{error}, found {} {unit}{hint}", value.len()))
}

fn located(
    table: &str,
    key: &[u8],
    column: &PlannedColumn,
    entry: &[u8],
    problem: impl Display,
) -> Error {
    let name =
        [column.family.as_bytes(), b":", column.qualifier.map_or(entry, str::as_bytes)].concat();
    let (key, name) = (Quoted(key), Quoted(&name));
    Error::new(
        ErrorKind::Decode,
        format!("cannot read {column} from table `{table}`, row {key}, column {name}: {problem}"),
    )
}
