//! Reads of rows without a struct.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::SystemTime;

use futures::future::BoxFuture;
use futures::stream::{FusedStream, Stream, StreamExt};

use super::{Row, boxed, input};
use crate::call::Deadline;
use crate::client::{Table, now};
use crate::error::Result;
use crate::position::Cursor;
use crate::proto::{RowFilter, RowSet, SampleRowKeysResponse};
use crate::read::{self, Query, RawRowStream};

impl Table {
    /// Reads one row, or gives `None` if the filter leaves none of its cells. With `None` for a
    /// filter, it reads every version of every column.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// use bigtable_entity::proto::{RowFilter, row_filter::Filter};
    ///
    /// let latest = RowFilter { filter: Some(Filter::CellsPerColumnLimitFilter(1)) };
    /// if let Some(row) = table.read_row("ada", latest).await? {
    ///     println!("{} columns", row.cells().len());
    /// }
    /// # Ok(()) }
    /// ```
    pub fn read_row(
        &self,
        key: impl AsRef<[u8]>,
        filter: impl Into<Option<RowFilter>>,
    ) -> BoxFuture<'static, Result<Option<Row>>> {
        let table = self.clone();
        boxed(input::key(key.as_ref()).map(<[u8]>::to_vec).and_then(|key| {
            let filter = input::filter(filter.into())?;
            Ok(async move {
                let (deadline, began) = (Deadline::starting_now(&table), now(&table));
                read::read_row(&table, &key, filter, deadline, |row| Row::copy_of(row, began))
                    .await?
                    .transpose()
            })
        }))
    }

    /// Starts a read of any number of keys and ranges. Each row comes once, in key order.
    ///
    /// An empty set reads nothing. For the whole table, give one range with no bounds.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// use bigtable_entity::proto::{RowRange, RowSet};
    ///
    /// let everything = RowSet { row_keys: vec![], row_ranges: vec![RowRange::default()] };
    /// let mut last_ten = table.read_rows(everything, None).reverse().limit(10).stream();
    /// while let Some(row) = last_ten.next().await {
    ///     println!("{}", row?.key().escape_ascii());
    /// }
    /// # Ok(()) }
    /// ```
    pub fn read_rows(&self, rows: RowSet, filter: impl Into<Option<RowFilter>>) -> ReadRows {
        let query = input::rows(rows).and_then(|ranges| {
            let filter = input::filter(filter.into())?;
            Ok(Query { ranges, filter, reversed: false, limit: None, after: None })
        });
        ReadRows { table: self.clone(), query }
    }

    /// Keys that divide the table into pieces of roughly a tablet, each with the table's size up
    /// to it. An empty key means the end of the table.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// let size = table.sample_row_keys().await?.last().map_or(0, |sample| sample.offset_bytes);
    /// # Ok(()) }
    /// ```
    pub fn sample_row_keys(&self) -> BoxFuture<'static, Result<Vec<SampleRowKeysResponse>>> {
        let table = self.clone();
        Box::pin(async move { read::sample(&table).await })
    }
}

/// A read of many rows, from [`Table::read_rows`].
#[derive(Clone)]
#[must_use = "a read does nothing until its `stream` is polled"]
pub struct ReadRows {
    table: Table,
    /// The rows, or what was wrong with them.
    query: Result<Query>,
}

impl ReadRows {
    /// Reads from the last key to the first.
    pub fn reverse(self) -> Self {
        self.with(|query| query.reversed = true)
    }

    /// Stops after this many rows. A limit of 0 reads nothing.
    pub fn limit(self, rows: usize) -> Self {
        self.with(|query| query.limit = Some(rows as u64))
    }

    /// Continues from the [`cursor`](crate::Error::cursor) of the error that ended the same read.
    /// `None` starts at the beginning.
    pub fn after(self, cursor: impl Into<Option<Cursor>>) -> Self {
        self.with(|query| query.after = cursor.into())
    }

    /// Gives the rows as they arrive, in bounded memory.
    ///
    /// A broken stream resumes exactly where it stopped. A row that is too large to read gives one
    /// error and the read goes on; any other error is the last item.
    pub fn stream(self) -> RowStream {
        RowStream { unstarted: Some(self), rows: None }
    }

    fn with(mut self, change: impl FnOnce(&mut Query)) -> Self {
        if let Ok(query) = &mut self.query {
            change(query);
        }
        self
    }
}

/// The rows of a read, from [`ReadRows::stream`]. Dropping it ends the read.
#[must_use = "a stream does nothing until it is polled"]
pub struct RowStream {
    unstarted: Option<ReadRows>,
    /// The rows, and when their read began.
    rows: Option<(RawRowStream, SystemTime)>,
}

impl RowStream {
    /// The next row, or `None` at the end. Dropping this future loses no row.
    pub async fn next(&mut self) -> Option<Result<Row>> {
        StreamExt::next(self).await
    }
}

impl Stream for RowStream {
    type Item = Result<Row>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Row>>> {
        if self.rows.is_none()
            && let Some(ReadRows { table, query }) = self.unstarted.take()
        {
            self.rows = Some((RawRowStream::new(&table, query?)?, now(&table)));
        }
        let Some((rows, began)) = &mut self.rows else { return Poll::Ready(None) };
        Poll::Ready(ready!(rows.poll_row(cx)).map(|row| Row::copy_of(row?, *began)))
    }
}

impl FusedStream for RowStream {
    fn is_terminated(&self) -> bool {
        self.unstarted.is_none() && self.rows.as_ref().is_none_or(|(rows, _)| rows.is_terminated())
    }
}

impl fmt::Debug for ReadRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadRows").field("table", &self.table.id()).finish_non_exhaustive()
    }
}

impl fmt::Debug for RowStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RowStream").finish_non_exhaustive()
    }
}
