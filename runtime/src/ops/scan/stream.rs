//! A scan's entities as a stream.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::stream::{FusedStream, Stream, StreamExt};

use super::Plan;
use crate::encoded::RawRowStream;
use crate::error::Result;
use crate::row::Decoder;
use crate::{BigtableEntity, Table};

/// The entities of a scan, from [`Scan::stream`](crate::Scan::stream). Dropping it ends the scan.
#[must_use = "a stream does nothing until it is polled"]
pub struct ScanStream<E> {
    state: State,
    decoder: Decoder,
    entity: PhantomData<fn() -> E>,
}

enum State {
    /// The deadline and the expiry of cells count from the first poll.
    Unstarted(Box<Plan>),
    Reading(Table, RawRowStream),
    Refused,
}

impl<E: BigtableEntity> ScanStream<E> {
    pub(super) fn new(plan: Plan) -> Self {
        Self {
            state: State::Unstarted(Box::new(plan)),
            decoder: Decoder::new(E::__schema()),
            entity: PhantomData,
        }
    }

    /// The next entity, or `None` at the end. Dropping this future loses no row.
    pub async fn next(&mut self) -> Option<Result<E>> {
        StreamExt::next(self).await
    }
}

impl<E: BigtableEntity> Stream for ScanStream<E> {
    type Item = Result<E>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<E>>> {
        let this = self.get_mut();
        if let State::Unstarted(plan) = &this.state {
            let query = plan.query();
            this.state = State::Refused;
            let (table, query) = query?;
            let rows = RawRowStream::new(&table, query)?;
            this.state = State::Reading(table, rows);
        }
        let State::Reading(table, rows) = &mut this.state else { return Poll::Ready(None) };
        while let Some(row) = ready!(rows.poll_row(cx)) {
            match this.decoder.decode(table.id(), row?, E::__read).transpose() {
                Some(item) => return Poll::Ready(Some(item)),
                None => rows.discard(),
            }
        }
        Poll::Ready(None)
    }
}

impl<E: BigtableEntity> FusedStream for ScanStream<E> {
    fn is_terminated(&self) -> bool {
        match &self.state {
            State::Unstarted(_) => false,
            State::Reading(_, rows) => rows.is_terminated(),
            State::Refused => true,
        }
    }
}

impl<E> fmt::Debug for ScanStream<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScanStream").finish_non_exhaustive()
    }
}
