//! A row, or a part of a wide one, seen as columns.

use bigtable_entity_client::Row;

/// What one page holds of one column.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub family: &'a str,
    pub qualifier: &'a [u8],
    /// The value of the newest cell, unless that was on an earlier page.
    pub value: Option<&'a [u8]>,
    /// The timestamp of the newest cell, on whichever page it was.
    pub newest_micros: i64,
    /// The timestamp of the oldest cell on this page.
    pub oldest_micros: i64,
    pub stale_cells: u64,
    pub stale_bytes: u64,
}

pub struct Page {
    pub row: Row,
    pub starts_row: bool,
    /// If the page goes on with the previous page's last column, that column's newest timestamp.
    pub(super) continued_from_micros: Option<i64>,
}

impl Page {
    /// Bigtable sends a column's cells together, the newest first.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        let mut cells = self.row.cells().peekable();
        let mut continued = self.continued_from_micros;
        std::iter::from_fn(move || {
            let first = cells.peek()?;
            let mut column = Column {
                family: first.family,
                qualifier: first.qualifier,
                value: None,
                newest_micros: first.timestamp_micros,
                oldest_micros: first.timestamp_micros,
                stale_cells: 0,
                stale_bytes: 0,
            };
            match continued.take() {
                Some(micros) => column.newest_micros = micros,
                None => column.value = cells.next().map(|cell| cell.value),
            }
            let name = (column.qualifier, column.family);
            while let Some(cell) = cells.next_if(|cell| (cell.qualifier, cell.family) == name) {
                column.oldest_micros = cell.timestamp_micros;
                column.stale_cells += 1;
                column.stale_bytes += cell.value.len() as u64;
            }
            Some(column)
        })
    }
}

#[cfg(test)]
impl<'a> Column<'a> {
    /// A column with one cell.
    pub fn of(family: &'a str, qualifier: &'a [u8], micros: i64, value: &'a [u8]) -> Self {
        let (value, newest_micros, oldest_micros) = (Some(value), micros, micros);
        Self {
            family,
            qualifier,
            value,
            newest_micros,
            oldest_micros,
            stale_cells: 0,
            stale_bytes: 0,
        }
    }
}
