//! A read that resumes where it stopped when its stream breaks.

use super::{Method, Operation, Table};
use crate::error::Result;
use crate::transport::{Cause, Failure};
use crate::wire::{ReadState, Row};

pub struct Rows {
    operation: Operation,
    method: Method,
    state: ReadState,
}

impl Rows {
    pub fn start(table: Table, method: Method, state: ReadState) -> Self {
        Self { operation: Operation::start(table, method), method, state }
    }

    /// Moves to the next row, and returns whether there is one.
    pub async fn advance(&mut self) -> Result<bool> {
        while !self.advance_buffered()? {
            if !self.fetch().await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Moves to the next row if it has already arrived.
    pub fn advance_buffered(&mut self) -> Result<bool> {
        self.state.advance().map_err(|malformed| self.operation.fail(malformed.into()))
    }

    /// Stops reading. A read that has all that it asked for is left to end by itself.
    pub async fn finish(mut self) {
        if self.state.is_complete() {
            // Whatever goes wrong now, the rows are in hand.
            let _ = self.advance().await;
        }
    }

    pub fn table(&self) -> &Table {
        self.operation.table()
    }

    pub fn row(&self) -> &Row {
        self.state.row()
    }

    /// Keeps the current row from counting against the limit.
    pub fn discard(&mut self) {
        self.state.discard();
    }

    /// Waits for one more response, and returns whether there was one.
    async fn fetch(&mut self) -> Result<bool> {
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
                return Ok(false);
            }
            match self.receive().await {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(failure) if self.state.is_complete() && failure.cause != Cause::Malformed => {
                    self.operation.end_attempt();
                }
                Err(failure) => self.operation.recover(failure).await?,
            }
        }
    }

    async fn receive(&mut self) -> Result<bool, Failure> {
        if !self.operation.has_attempt() {
            let request = self.state.request(self.operation.table().head(self.method));
            self.operation.send(request).await?;
        }
        match self.operation.receive().await? {
            Some(response) => self.state.feed(response),
            None => return Ok(self.state.finish().map(|()| false)?),
        }
        Ok(true)
    }
}
