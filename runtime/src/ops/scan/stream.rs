//! A scan's entities as a stream.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::stream::{FusedStream, Stream, StreamExt};
use tokio_util::task::AbortOnDropHandle;

use super::Plan;
use crate::BigtableEntity;
use crate::client::{Method, Rows};
use crate::error::{Error, ErrorKind, Result};
use crate::row::Decoder;

/// The entities of a scan, from [`Scan::stream`](crate::Scan::stream). Dropping it ends the scan.
#[must_use = "a stream does nothing until it is polled"]
pub struct ScanStream<E> {
    state: State,
    decoder: Decoder,
    entity: PhantomData<fn() -> E>,
}

/// The read, if it has moved to another row.
type Advanced = Result<Option<Box<Rows>>>;

/// Rows that have arrived are taken without a future; one is made only to get more.
enum State {
    /// The deadline and the expiry of cells count from the first poll.
    Unstarted(Box<Plan>),
    Reading(Box<Rows>),
    /// A wait goes on in a task. Left to the caller's polls, its retries would stand still while
    /// its deadline ran, whenever the caller was busy with something else.
    Waiting(AbortOnDropHandle<Advanced>),
    Ended,
}

impl State {
    /// The read, moved to its next row.
    fn poll_row(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<&mut Rows>>> {
        let rows = ready!(self.poll_advance(cx))?;
        *self = rows.map_or(Self::Ended, Self::Reading);
        Poll::Ready(Ok(if let Self::Reading(rows) = self { Some(rows) } else { None }))
    }

    fn poll_advance(&mut self, cx: &mut Context<'_>) -> Poll<Advanced> {
        let mut task = match std::mem::replace(self, Self::Ended) {
            Self::Ended => return Poll::Ready(Ok(None)),
            Self::Waiting(task) => task,
            Self::Unstarted(plan) => {
                spawn(advance(Box::new(plan.start(Method::ScanRows, plan.remaining())?)))
            }
            Self::Reading(mut rows) => {
                if rows.advance_buffered()? {
                    return Poll::Ready(Ok(Some(rows)));
                }
                let mut wait = Box::pin(advance(rows));
                match wait.as_mut().poll(cx) {
                    Poll::Ready(advanced) => return Poll::Ready(advanced),
                    Poll::Pending => spawn(wait),
                }
            }
        };
        let Poll::Ready(joined) = Pin::new(&mut task).poll(cx) else {
            *self = Self::Waiting(task);
            return Poll::Pending;
        };
        let stopped =
            |_| Error::new(ErrorKind::Unavailable, "the scan's Tokio runtime has stopped");
        Poll::Ready(joined.map_err(stopped)?)
    }
}

async fn advance(mut rows: Box<Rows>) -> Advanced {
    Ok(rows.advance().await?.then_some(rows))
}

fn spawn(wait: impl Future<Output = Advanced> + Send + 'static) -> AbortOnDropHandle<Advanced> {
    AbortOnDropHandle::new(tokio::spawn(wait))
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
