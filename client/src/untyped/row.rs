//! A row that its reader owns.

use std::fmt;
use std::time::SystemTime;

use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::proto;
use crate::wire::{RawCell, RawRow};

/// A row's key, and the cells that a read's filter left.
///
/// Its `Debug` form shows no values.
#[derive(Clone)]
pub struct Row {
    raw: RawRow,
    read_at: SystemTime,
}

/// One version of one column of a [`Row`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell<'a> {
    /// The column family.
    pub family: &'a str,
    /// The column's name within its family.
    pub qualifier: &'a [u8],
    /// Microseconds since the Unix epoch.
    pub timestamp_micros: i64,
    /// What the cell holds.
    pub value: &'a [u8],
    /// The labels that the filter applied.
    pub labels: &'a [String],
}

/// The view of a row that entities are decoded from.
pub fn raw_row(row: &Row) -> &RawRow {
    &row.raw
}

/// The client's time when the row's read began.
pub fn read_at(row: &Row) -> SystemTime {
    row.read_at
}

impl Row {
    pub(super) fn copy_of(row: &RawRow, read_at: SystemTime) -> Result<Self> {
        if !row.families().all(|family| family.is_ascii()) {
            let message = format!("row {} has a family whose name is not valid", Quoted(row.key()));
            return Err(Error::new(ErrorKind::Protocol, message));
        }
        Ok(Self { raw: row.detached(), read_at })
    }

    pub(super) fn from_proto(row: &proto::Row, read_at: SystemTime) -> Self {
        let columns = row.families.iter().flat_map(|family| {
            family.columns.iter().map(move |column| (family.name.as_bytes(), column))
        });
        let cells = columns.flat_map(|(family, column)| {
            column.cells.iter().map(move |cell| RawCell {
                family,
                qualifier: &column.qualifier,
                micros: cell.timestamp_micros,
                value: &cell.value,
            })
        });
        Self { raw: RawRow::from_cells(&row.key, cells, 0), read_at }
    }

    /// The row's key.
    #[must_use]
    pub fn key(&self) -> &[u8] {
        self.raw.key()
    }

    /// The cells. Within a family they come by qualifier, and newest first; the order of families
    /// is not specified.
    #[inline]
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
        self.raw.cells().enumerate().map(|(position, cell)| Cell {
            // It was checked when the row was made.
            family: str::from_utf8(cell.family).unwrap_or_default(),
            qualifier: cell.qualifier,
            timestamp_micros: cell.micros,
            value: cell.value,
            labels: self.raw.labels(position),
        })
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key() && self.cells().eq(other.cells())
    }
}

impl Eq for Row {}

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Row")
            .field("key", &format_args!("{}", Quoted(self.key())))
            .field("cells", &self.cells().collect::<Vec<_>>())
            .finish()
    }
}

impl fmt::Debug for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cell")
            .field("family", &self.family)
            .field("qualifier", &format_args!("{}", Quoted(self.qualifier)))
            .field("timestamp_micros", &self.timestamp_micros)
            .field("value", &format_args!("{} bytes", self.value.len()))
            .field("labels", &self.labels)
            .finish()
    }
}
