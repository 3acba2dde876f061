//! A row that is being read, and the errors that say what in it does not fit.
//!
//! They say where a cell is and how long, but never what it holds.

use std::fmt::Display;
use std::ops::Range;

use super::slot::{EntryError, Slot, Storage};
use crate::encoded::{Quoted, RawCell, RawRow};
use crate::key::better_form;
use crate::schema::{Column, Schema};
use crate::time::Timestamp;
use crate::value::{Advice, NONE_SPELLINGS};
use crate::{CodecError, Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub table: &'a str,
    pub row: &'a RawRow,
}

impl<'a> Source<'a> {
    /// Among the cells at these positions, the newest live one of each of a map's columns.
    pub fn newest_cells(
        self,
        column: &'a Column,
        positions: Range<usize>,
        now: Timestamp,
    ) -> impl Iterator<Item = RawCell<'a>> {
        let mut previous = None;
        positions.map(move |position| self.row.cell(position)).filter(move |cell| {
            column.owns(cell)
                && previous.replace(cell.qualifier) != Some(cell.qualifier)
                && column.is_live(cell.micros, now)
        })
    }

    /// Builds a map from the cells of its entries.
    pub fn map<T>(
        self,
        slot: &Slot<T>,
        column: &Column,
        cells: impl Iterator<Item = RawCell<'a>>,
    ) -> Result<T> {
        let (Storage::Map { decode, .. }, Some(entries)) = (slot.storage, column.entries()) else {
            return Err(Error::invalid(format!("{column} is not a map")));
        };
        let mut current = RawCell { family: &[], qualifier: &[], micros: 0, value: &[] };
        let mut pairs = cells.filter_map(|cell| {
            current = cell;
            Some((entries.key_in(cell.qualifier)?, cell.value))
        });
        let decoded = decode(&mut pairs);
        drop(pairs);
        decoded.map_err(|error| match error {
            EntryError::Value(error) => self.wrong_value(column, &current, &error),
            EntryError::Key => {
                let key = entries.key_in(current.qualifier).unwrap_or_default();
                let advice = better_form("", entries.keys, key)
                    .map(|form| format!("; in `column = \"…\"`, {form}"));
                let problem =
                    format!("its name is not one of the map's keys{}", advice.unwrap_or_default());
                self.in_column(column, current.qualifier, problem)
            }
        })
    }

    #[cold]
    pub fn wrong_value(self, column: &Column, cell: &RawCell<'_>, error: &CodecError) -> Error {
        let is_none = column.entries().is_none() && NONE_SPELLINGS.contains(&cell.value);
        let advice = is_none.then_some(Advice::Optional).or(error.advice());
        let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        let (length, unit) =
            (cell.value.len(), if cell.value.len() == 1 { "byte" } else { "bytes" });
        self.in_column(
            column,
            cell.qualifier,
            format_args!("{error}, found {length} {unit}{advice}"),
        )
    }

    #[cold]
    pub(super) fn missing_cell(self, column: &Column) -> Error {
        let problem = "expected a cell, found none; if its name is another, use `column` or `rename_all`, \
                       and if rows may lack it, make the field an `Option` or give it a `default`";
        self.in_column(column, column.qualifier().unwrap_or_default(), problem)
    }

    #[cold]
    pub(super) fn dated_sum(self, column: &Column) -> Error {
        let problem = "a sum is one cell at timestamp 0, and another program has added to this one at \
                       another timestamp; read its cells with `history`, on a `read_only` field of type `i64`";
        self.in_column(column, column.qualifier().unwrap_or_default(), problem)
    }

    #[cold]
    pub(super) fn wrong_timestamp(self, schema: &Schema, field: &str) -> Error {
        let what = format_args!("`{}::{field}`", schema.entity);
        self.error(what, ": its cells' timestamp is outside the range of the field's type")
    }

    /// `refused` is the part that did not take its bytes, if the key could be split at all.
    #[cold]
    pub(super) fn wrong_key(self, schema: &Schema, refused: Option<usize>) -> Error {
        let advice = schema.key.advice(self.row.key(), refused);
        let advice = advice.unwrap_or_else(|| "compare it with the struct's `key = \"…\"`".into());
        self.error(
            format_args!("`{}`", schema.entity),
            format_args!(
                ": it holds the struct's columns, but its key does not fit the struct's layout; \
                 {advice}. If the row is another layout's, scan with `skip_other_keys()`"
            ),
        )
    }

    fn in_column(self, column: &Column, qualifier: &[u8], problem: impl Display) -> Error {
        let name = [column.family.as_bytes(), b":", qualifier].concat();
        self.error(column, format_args!(", column {}: {problem}", Quoted(&name)))
    }

    fn error(self, what: impl Display, rest: impl Display) -> Error {
        let (table, key) = (self.table, Quoted(self.row.key()));
        Error::new(
            ErrorKind::Decode,
            format!("cannot read {what} from table `{table}`, row {key}{rest}"),
        )
    }
}
