//! A read that resumes where it stopped when its stream breaks.

use bytes::Bytes;

use super::Query;
use crate::call::{Deadline, Operation, Policy, Rpc};
use crate::client::Table;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::position::Cursor;
use crate::transport::{Cause, Failure};
use crate::wire::{KeyList, RawRow, ReadState, Selection};

/// A read in progress, which lends one row at a time.
pub struct Rows {
    operation: Operation,
    state: ReadState,
    /// How far a scan has come. Its key is empty until it has come anywhere.
    position: Option<Cursor>,
    has_failed: bool,
    oversized: Option<Box<Oversized>>,
}

/// The latest row that the server refused to read.
struct Oversized {
    key: Vec<u8>,
    error: Error,
}

enum Fetched {
    Response,
    /// The error for one row that the read has gone past.
    Skipped(Error),
    End,
}

impl Rows {
    /// Reads up to `most` rows of a scan, all by one deadline.
    pub fn page(table: &Table, query: Query, most: u64, deadline: Deadline) -> Result<Self> {
        let limit = query.remaining().map_or(most, |remaining| remaining.min(most));
        Self::of_query(table, Policy::READ_BATCH, query, Some(limit), deadline)
    }

    /// Reads a whole scan, for as long as it makes progress.
    pub(super) fn scan(table: &Table, query: Query) -> Result<Self> {
        let deadline = Deadline::long(table);
        let limit = query.remaining();
        Self::of_query(table, Policy::SCAN, query, limit, deadline)
    }

    pub(crate) fn of_keys(
        table: &Table,
        policy: Policy,
        keys: KeyList,
        filter: Bytes,
        deadline: Deadline,
    ) -> Self {
        Self {
            operation: Operation::start(table, policy, deadline),
            state: ReadState::new(Selection::Keys(keys), filter, None),
            position: None,
            has_failed: false,
            oversized: None,
        }
    }

    pub(crate) fn hurry_for(&mut self, deadline: Deadline) {
        self.operation.hurry_for(deadline);
    }

    fn of_query(
        table: &Table,
        policy: Policy,
        query: Query,
        limit: Option<u64>,
        deadline: Deadline,
    ) -> Result<Self> {
        let selection = Selection::ranges(query.unread()?, query.reversed);
        let position = Cursor {
            remaining: query.remaining(),
            reversed: Some(query.reversed),
            last_key: query.after.map(|cursor| cursor.last_key).unwrap_or_default(),
        };
        Ok(Self {
            operation: Operation::start(table, policy, deadline),
            state: ReadState::new(selection, query.filter, limit),
            position: Some(position),
            has_failed: false,
            oversized: None,
        })
    }

    /// Moves to the next row, and returns whether there is one.
    pub async fn advance(&mut self) -> Result<bool> {
        while !self.advance_buffered()? {
            match self.fetch().await.map_err(|error| self.end_with(error))? {
                Fetched::Response => {}
                Fetched::End => return Ok(false),
                Fetched::Skipped(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// Moves to the next row if it has already arrived.
    pub(super) fn advance_buffered(&mut self) -> Result<bool> {
        let advanced = self.state.advance();
        let advanced =
            advanced.map_err(|malformed| self.end_with(self.operation.fail(malformed.into())))?;
        self.operation.count_rows(usize::from(advanced));
        if let (true, Some(position)) = (advanced, &mut self.position) {
            position.pass(self.state.row().key());
        }
        Ok(advanced)
    }

    /// Whether an error has ended the read. One that is about a single row does not.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// The key of the row that the latest error was about, if the read [goes on](Self::has_failed).
    pub fn skipped_key(&self) -> Option<&[u8]> {
        self.oversized.as_ref().filter(|_| !self.has_failed).map(|row| &row.key[..])
    }

    /// When its latest request left, which is after any wait for a connection or a token.
    pub fn sent_at(&self) -> tokio::time::Instant {
        self.operation.sent_at()
    }

    /// How many times it has had to try again.
    pub fn retries(&self) -> u32 {
        self.operation.retries()
    }

    /// The place past the rows given so far, once a scan has come anywhere.
    pub(super) fn cursor(&self) -> Option<Cursor> {
        self.position.clone().filter(|position| !position.last_key.is_empty())
    }

    fn end_with(&mut self, error: Error) -> Error {
        self.has_failed = true;
        error
    }

    /// Stops reading. A read that has all that it asked for is left to end by itself.
    pub async fn finish(mut self) {
        if self.state.is_complete() {
            // Whatever goes wrong now, the rows are in hand.
            let _ = self.advance().await;
        }
        self.operation.succeed();
    }

    /// The row that `advance` moved to.
    #[inline]
    pub fn row(&self) -> &RawRow {
        self.state.row()
    }

    /// Keeps the current row from counting against the limit.
    pub fn discard(&mut self) {
        self.state.discard();
        if let Some(position) = &mut self.position {
            position.remaining = position.remaining.map(|rows| rows + 1);
        }
    }

    async fn fetch(&mut self) -> Result<Fetched> {
        if self.state.take_progress() {
            self.operation.record_progress();
        }
        loop {
            // An attempt with nothing more to send is left to end by itself, so that the server
            // does not count it as cancelled.
            if self.state.is_complete()
                && (!self.operation.has_attempt() || self.state.has_surplus())
            {
                self.operation.end_attempt();
                self.operation.succeed();
                return Ok(Fetched::End);
            }
            if let Some(error) = self.skip_oversized() {
                return Ok(Fetched::Skipped(error));
            }
            match self.receive().await {
                Ok(true) => return Ok(Fetched::Response),
                Ok(false) => {}
                Err(failure) if self.state.is_complete() && failure.cause != Cause::Malformed => {
                    self.operation.end_attempt();
                }
                Err(failure) => match failure.oversized_row().filter(|key| self.state.avoid(key)) {
                    Some(key) => self.note_oversized(key, failure),
                    None => self.operation.recover(failure).await?,
                },
            }
        }
    }

    fn note_oversized(&mut self, key: Vec<u8>, failure: Failure) {
        self.operation.end_attempt();
        self.operation.record_progress();
        let message = format!(
            "row {} of table `{}` is too large for Bigtable to read; read fewer of its columns or \
             versions, or delete some",
            Quoted(&key),
            self.operation.table().id()
        );
        let error = Error::new(ErrorKind::Service, message).with_status(Some(failure.status));
        self.oversized = Some(Box::new(Oversized { key, error }));
    }

    /// The error for an oversized row, once the read has come to it.
    fn skip_oversized(&mut self) -> Option<Error> {
        let oversized = self.oversized.as_ref().filter(|_| !self.operation.has_attempt())?;
        let key = self.state.skip_avoided()?;
        if let Some(position) = &mut self.position {
            position.pass(&key);
        }
        self.operation.note_error(&oversized.error);
        Some(self.cursor().into_iter().fold(oversized.error.clone(), Error::with_cursor))
    }

    async fn receive(&mut self) -> Result<bool, Failure> {
        if !self.operation.has_attempt() {
            let request = self.state.request(self.operation.table().head(Rpc::ReadRows));
            self.operation.send(request).await?;
        }
        match self.operation.receive().await? {
            Some(response) => self.state.feed(response),
            None => return Ok(self.state.finish().map(|()| false)?),
        }
        Ok(true)
    }
}
