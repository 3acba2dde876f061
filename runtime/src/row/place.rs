//! A column, one entry of a map, or a whole map: what a filter selects or a condition tests.

use crate::encoded::{RawCell, RawRow};
use crate::schema::Column;
use crate::time::Timestamp;

#[derive(Clone)]
pub(crate) struct Place {
    pub column: &'static Column,
    /// The name of one of a map's columns.
    entry: Option<Vec<u8>>,
}

impl Place {
    pub fn entry(map: &'static Column, qualifier: Vec<u8>) -> Self {
        Self { column: map, entry: Some(qualifier) }
    }

    /// The column's name, unless this is a whole map.
    pub fn qualifier(&self) -> Option<&[u8]> {
        self.entry.as_deref().or(self.column.qualifier())
    }

    /// Its cells in a row that holds only the latest of each column, less those gone by `now`.
    pub fn cells_in<'a>(
        &'a self,
        row: &'a RawRow,
        now: Timestamp,
    ) -> impl Iterator<Item = RawCell<'a>> {
        row.cells().filter(move |cell| {
            self.entry.as_ref().is_none_or(|entry| entry == cell.qualifier)
                && self.column.owns(cell)
                && self.column.is_live(cell.micros, now)
        })
    }

    /// Whether a cell in `other` is a cell in this place.
    pub fn covers(&self, other: &Self) -> bool {
        self.column.index == other.column.index
            && (self.entry.is_none() || self.entry == other.entry)
    }
}

impl From<&'static Column> for Place {
    fn from(column: &'static Column) -> Self {
        Self { column, entry: None }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.column.index == other.column.index && self.entry == other.entry
    }
}
