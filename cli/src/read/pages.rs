//! Reads rows of any width in bounded memory.

use anyhow::Result;
use bigtable_entity_client::proto::RowFilter;
use bigtable_entity_client::proto::row_filter::Filter;
use bigtable_entity_client::{Code, Error, Row, RowStream, Table};

use super::{KeyRange, Page};
use crate::filter::{self, Columns};
use crate::progress;

const PAGE_CELLS: usize = 20_000;

/// The cells to read from each row.
#[derive(Clone)]
pub struct Reader {
    pub table: Table,
    /// No two of them overlap.
    pub columns: Vec<Columns>,
    /// Whether `columns` are all that the table has, so that no filter needs to name them.
    pub is_every_column: bool,
    pub has_values: bool,
}

pub struct Pages<'a> {
    reader: &'a Reader,
    rows: RowStream,
    /// The row that is being read in parts.
    wide_key: Vec<u8>,
    /// Its parts that are still to be read, the next one last.
    parts: Vec<Part>,
    starts_row: bool,
}

struct Part {
    filter: RowFilter,
    /// Whether the family's later columns belong to this part.
    is_open_ended: bool,
    continued_from_micros: Option<i64>,
}

impl Reader {
    pub fn pages(&self, keys: &KeyRange, limit: Option<usize>, is_reversed: bool) -> Pages<'_> {
        let named = (!self.is_every_column)
            .then(|| filter::interleave(self.columns.iter().map(Columns::filter)));
        let mut read = self.table.read_rows(keys.row_set(), self.one_page_of(named));
        if let Some(limit) = limit {
            read = read.limit(limit);
        }
        if is_reversed {
            read = read.reverse();
        }
        let rows = read.stream();
        Pages { reader: self, rows, wide_key: Vec::new(), parts: Vec::new(), starts_row: true }
    }

    fn one_page_of(&self, cells: Option<RowFilter>) -> RowFilter {
        let limit = filter::of(Filter::CellsPerRowLimitFilter(PAGE_CELLS as i32));
        let strip = (!self.has_values).then(|| filter::of(Filter::StripValueTransformer(true)));
        filter::chain([cells, Some(limit), strip].into_iter().flatten())
    }
}

impl Pages<'_> {
    pub async fn next(&mut self) -> Result<Option<Page>> {
        loop {
            if let Some(page) = self.next_part().await? {
                return Ok(Some(page));
            }
            let row = match self.rows.next().await {
                None => return Ok(None),
                Some(Err(error)) if self.reader.has_values && is_oversized(&error) => {
                    progress::say(&format!("Left out, so the figures are too low: {error}."));
                    continue;
                }
                Some(row) => row?,
            };
            if !is_full(&row) {
                return Ok(Some(Page { row, starts_row: true, continued_from_micros: None }));
            }
            // Families come in no set order, so a row that was cut short is read again by family.
            let part = |columns: &Columns| Part {
                filter: columns.filter(),
                is_open_ended: columns.qualifier.is_none(),
                continued_from_micros: None,
            };
            self.parts = self.reader.columns.iter().rev().map(part).collect();
            (self.wide_key, self.starts_row) = (row.key().into(), true);
        }
    }

    async fn next_part(&mut self) -> Result<Option<Page>> {
        while let Some(Part { filter, is_open_ended, continued_from_micros }) = self.parts.pop() {
            let filter = self.reader.one_page_of(Some(filter));
            let Some(row) = self.reader.table.read_row(&self.wide_key[..], filter).await? else {
                continue;
            };
            let starts_row = std::mem::take(&mut self.starts_row);
            let page = Page { row, starts_row, continued_from_micros };
            if is_full(&page.row) {
                self.queue_rest(&page, is_open_ended);
            }
            return Ok(Some(page));
        }
        Ok(None)
    }

    /// After a full page come the older cells of its last column, and then the later columns.
    fn queue_rest(&mut self, page: &Page, is_open_ended: bool) {
        let Some(last) = page.columns().last() else { return };
        if is_open_ended {
            let filter = filter::columns_after(last.family, last.qualifier);
            self.parts.push(Part { filter, is_open_ended, continued_from_micros: None });
        }
        if let Some(older) = filter::before(last.oldest_micros) {
            self.parts.push(Part {
                filter: filter::chain([filter::column(last.family, last.qualifier), older]),
                is_open_ended: false,
                continued_from_micros: Some(last.newest_micros),
            });
        }
    }
}

fn is_full(row: &Row) -> bool {
    row.cells().len() >= PAGE_CELLS
}

/// A stream goes on after such a row.
fn is_oversized(error: &Error) -> bool {
    error.code() == Some(Code::FailedPrecondition) && error.to_string().contains("too large")
}
