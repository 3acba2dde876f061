//! One read from start to end: what is left to ask for, and the rows that come back.

use bytes::Bytes;

use super::chunks::{Event, Merger};
use super::protobuf::{put_bytes, put_number};
use super::{Malformed, RawRow, Request, Selection};

/// Fields of `ReadRowsRequest`.
const FILTER: u8 = 3;
const ROWS_LIMIT: u8 = 4;

pub struct ReadState {
    selection: Selection,
    filter: Bytes,
    merger: Merger,
    /// How many more rows the caller wants.
    remaining: Option<u64>,
    /// How many rows the caller had no use for. Later requests ask for as many more, so that a
    /// long run of them takes few requests.
    discarded: u64,
    /// How many more rows the current request's limit allows.
    allowed: Option<u64>,
    progressed: bool,
}

impl ReadState {
    pub fn new(selection: Selection, filter: Bytes, limit: Option<u64>) -> Self {
        let merger = Merger::default();
        Self {
            selection,
            filter,
            merger,
            remaining: limit,
            discarded: 0,
            allowed: None,
            progressed: false,
        }
    }

    /// Whether there is nothing left to ask for. To Bigtable, no keys would mean the whole table
    /// and a limit of zero no limit.
    pub fn is_complete(&self) -> bool {
        self.remaining == Some(0) || self.selection.is_empty()
    }

    /// Whether the current request may go on sending rows that nobody wants.
    pub fn has_surplus(&self) -> bool {
        self.remaining == Some(0) && self.allowed != Some(0)
    }

    /// Asks for what is left, and forgets any partial row.
    pub fn request(&mut self, head: &[u8]) -> Bytes {
        self.merger = Merger::default();
        self.allowed =
            self.remaining.map(|rows| rows.saturating_add(self.discarded).min(i64::MAX as u64));

        let mut request = Request::new(head, self.filter.len() + 128);
        let out = request.buffer();
        self.selection.write_request(out);
        if !self.filter.is_empty() {
            put_bytes(out, FILTER, &self.filter);
        }
        put_number(out, ROWS_LIMIT, self.allowed.unwrap_or(0));
        request.finish()
    }

    pub fn feed(&mut self, response: Bytes) {
        self.merger.feed(response);
    }

    /// Moves to the next row of the responses fed so far, if there is one.
    pub fn advance(&mut self) -> Result<bool, Malformed> {
        if self.has_surplus() {
            return Ok(false);
        }
        match self.merger.next()? {
            Event::Drained { last_scanned } => {
                if let Some(key) = last_scanned {
                    self.progressed |= self.selection.pass(key);
                }
                Ok(false)
            }
            Event::Row => {
                if !self.selection.pass(self.merger.row().key()) || self.allowed == Some(0) {
                    return Err(Malformed("a row is out of order, or was not asked for"));
                }
                self.remaining = self.remaining.map(|rows| rows - 1);
                self.allowed = self.allowed.map(|rows| rows - 1);
                self.progressed = true;
                Ok(true)
            }
        }
    }

    /// The row that `advance` moved to.
    #[inline]
    pub fn row(&self) -> &RawRow {
        self.merger.row()
    }

    /// Keeps the current row from counting against the limit.
    pub fn discard(&mut self) {
        self.remaining = self.remaining.map(|rows| rows + 1);
        self.discarded += 1;
    }

    /// Plans around a row that is too large to read, and returns whether it was asked for.
    pub fn avoid(&mut self, key: &[u8]) -> bool {
        self.merger = Merger::default();
        self.selection.stop_before(key)
    }

    /// The key of the row that was avoided, once the read has come to it. It counts as a row.
    pub fn skip_avoided(&mut self) -> Option<Vec<u8>> {
        let key = self.selection.skip_obstacle()?;
        self.remaining = self.remaining.map(|rows| rows.saturating_sub(1));
        self.progressed = true;
        Some(key)
    }

    /// Whether the read has moved on since this was last asked.
    pub fn take_progress(&mut self) -> bool {
        std::mem::take(&mut self.progressed)
    }

    /// Notes that the server ended the current request without an error.
    pub fn finish(&mut self) -> Result<(), Malformed> {
        self.merger.finish()?;
        // A request that stopped short of its limit ran out of rows.
        if self.allowed != Some(0) {
            self.selection.pass_request();
        }
        Ok(())
    }
}
