//! Several shards of a scan, read at once.

use std::collections::VecDeque;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::future::BoxFuture;
use futures::stream::{FusedStream, Stream, StreamExt};

use super::ScanStream;
use super::plan::Plan;
use crate::row::DecodeRow;
use crate::row::filter::Wanted;
use crate::{Error, Result, Shard};

/// The entities of a scan in no order, from [`Scan::parallel`](crate::Scan::parallel). Dropping it
/// ends the scan.
#[must_use = "a stream does nothing until it is polled"]
pub struct ParallelScan<E> {
    plan: Plan,
    decode: DecodeRow<E>,
    width: usize,
    dividing: Option<BoxFuture<'static, Result<Vec<Shard>>>>,
    waiting: VecDeque<Shard>,
    /// The one in front is read until it has to wait.
    reading: VecDeque<ScanStream<E>>,
}

impl<E> ParallelScan<E> {
    pub(super) fn new(plan: Plan, width: usize, decode: DecodeRow<E>) -> Self {
        let whole = plan.clone();
        let dividing: BoxFuture<'static, _> = Box::pin(async move { whole.shards().await });
        let (waiting, reading) = Default::default();
        Self { plan, decode, width, dividing: Some(dividing), waiting, reading }
    }

    /// The next entity, or `None` at the end. Dropping this future loses no row.
    pub async fn next(&mut self) -> Option<Result<E>> {
        StreamExt::next(self).await
    }

    fn start_more(&mut self) {
        while self.reading.len() < self.width
            && let Some(shard) = self.waiting.pop_front()
        {
            let mut plan = self.plan.clone();
            plan.shard(shard);
            self.reading.push_front(ScanStream::new(plan, Wanted::Entity, self.decode));
        }
    }
}

impl<E> Stream for ParallelScan<E> {
    type Item = Result<E>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<E>>> {
        let this = self.get_mut();
        if let Some(dividing) = &mut this.dividing {
            let shards = ready!(dividing.as_mut().poll(cx));
            this.dividing = None;
            this.waiting = shards?.into();
            this.start_more();
        }
        let mut pending = 0;
        while pending < this.reading.len() {
            match this.reading[0].poll_next_unpin(cx) {
                Poll::Pending => {
                    this.reading.rotate_left(1);
                    pending += 1;
                }
                Poll::Ready(None) => {
                    this.reading.pop_front();
                    this.start_more();
                }
                Poll::Ready(Some(Err(error))) if this.reading[0].is_terminated() => {
                    this.reading.clear();
                    // The cursor is left out, since one shard's place says nothing about the others.
                    let whole = Error::new(error.kind(), error.to_string()).with_status_of(&error);
                    return Poll::Ready(Some(Err(whole)));
                }
                Poll::Ready(item) => return Poll::Ready(item),
            }
        }
        if this.reading.is_empty() { Poll::Ready(None) } else { Poll::Pending }
    }
}

impl<E> FusedStream for ParallelScan<E> {
    fn is_terminated(&self) -> bool {
        self.dividing.is_none() && self.reading.is_empty()
    }
}

impl<E> fmt::Debug for ParallelScan<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParallelScan").field("width", &self.width).finish_non_exhaustive()
    }
}
