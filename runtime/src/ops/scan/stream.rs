//! A scan's items as a stream.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::stream::{FusedStream, Stream, StreamExt};

use super::plan::{Plan, Sieve};
use crate::Result;
use crate::encoded::RawRowStream;
use crate::row::DecodeRow;
use crate::row::filter::Wanted;

/// The entities or keys of a scan, from [`Scan::stream`](crate::Scan::stream) or
/// [`Scan::keys`](crate::Scan::keys). Dropping it ends the scan.
#[must_use = "a stream does nothing until it is polled"]
pub struct ScanStream<T> {
    state: State,
    decode: DecodeRow<T>,
}

enum State {
    /// The deadline and the expiry of cells count from the first poll.
    Unstarted(Box<Plan>, Wanted),
    Reading(RawRowStream, Box<Sieve>),
    Refused,
}

impl<T> ScanStream<T> {
    pub(super) fn new(plan: Plan, wanted: Wanted, decode: DecodeRow<T>) -> Self {
        Self { state: State::Unstarted(Box::new(plan), wanted), decode }
    }

    /// The next item, or `None` at the end. Dropping this future loses no row.
    pub async fn next(&mut self) -> Option<Result<T>> {
        StreamExt::next(self).await
    }
}

impl<T> Stream for ScanStream<T> {
    type Item = Result<T>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        let this = self.get_mut();
        if let State::Unstarted(plan, wanted) = &this.state {
            let started = plan.start(*wanted);
            this.state = State::Refused;
            let (query, sieve) = started?;
            this.state = State::Reading(RawRowStream::new(&sieve.table, query)?, Box::new(sieve));
        }
        let State::Reading(rows, sieve) = &mut this.state else { return Poll::Ready(None) };
        while let Some(row) = ready!(rows.poll_row(cx)) {
            match sieve.item(row?, this.decode) {
                Some(item) => return Poll::Ready(Some(item)),
                None => rows.discard(),
            }
        }
        Poll::Ready(None)
    }
}

impl<T> FusedStream for ScanStream<T> {
    fn is_terminated(&self) -> bool {
        match &self.state {
            State::Unstarted(..) => false,
            State::Reading(rows, _) => rows.is_terminated(),
            State::Refused => true,
        }
    }
}

impl<T> fmt::Debug for ScanStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScanStream").finish_non_exhaustive()
    }
}
