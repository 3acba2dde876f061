//! A scan's entities as a stream.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::future::BoxFuture;
use futures::stream::{FusedStream, Stream, StreamExt};

use super::Plan;
use crate::BigtableEntity;
use crate::client::{Method, Rows};
use crate::error::Result;
use crate::row::Decoder;

/// The entities of a scan, from [`Scan::stream`](crate::Scan::stream). Dropping it ends the scan.
#[must_use = "a stream does nothing until it is polled"]
pub struct ScanStream<E> {
    state: State,
    decoder: Decoder,
    entity: PhantomData<fn() -> E>,
}

/// Rows that have arrived are taken without a future; one is made only to wait for more.
enum State {
    /// The deadline and the expiry of cells count from the first poll.
    Unstarted(Box<Plan>),
    Reading(Box<Rows>),
    Waiting(BoxFuture<'static, Result<Option<Box<Rows>>>>),
    Ended,
}

impl State {
    /// The read, moved to its next row.
    fn poll_row(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<&mut Rows>>> {
        loop {
            let (mut rows, has_row) = match std::mem::replace(self, Self::Ended) {
                Self::Ended => return Poll::Ready(Ok(None)),
                Self::Unstarted(plan) => {
                    (Box::new(plan.start(Method::ScanRows, plan.remaining())?), false)
                }
                Self::Reading(mut rows) => {
                    let has_row = rows.advance_buffered()?;
                    (rows, has_row)
                }
                Self::Waiting(mut wait) => match wait.as_mut().poll(cx)? {
                    Poll::Ready(Some(rows)) => (rows, true),
                    Poll::Ready(None) => continue,
                    Poll::Pending => {
                        *self = Self::Waiting(wait);
                        return Poll::Pending;
                    }
                },
            };
            if has_row {
                *self = Self::Reading(rows);
                let Self::Reading(rows) = self else { return Poll::Ready(Ok(None)) };
                return Poll::Ready(Ok(Some(rows)));
            }
            *self =
                Self::Waiting(Box::pin(async move { Ok(rows.advance().await?.then_some(rows)) }));
        }
    }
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
        while let Some(rows) = ready!(this.state.poll_row(cx))? {
            match this.decoder.decode(rows.table().id(), rows.row(), E::__read).transpose() {
                Some(item) => return Poll::Ready(Some(item)),
                None => rows.discard(),
            }
        }
        Poll::Ready(None)
    }
}

impl<E: BigtableEntity> FusedStream for ScanStream<E> {
    fn is_terminated(&self) -> bool {
        matches!(self.state, State::Ended)
    }
}

impl<E> fmt::Debug for ScanStream<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScanStream").finish_non_exhaustive()
    }
}
