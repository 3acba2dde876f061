//! A scan's rows, polled one at a time.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio_util::task::AbortOnDropHandle;

use super::{Query, Rows};
use crate::client::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::wire::RawRow;

/// Lends a scan's rows as they arrive. Dropping it ends the scan.
pub struct RawRowStream {
    state: State,
}

/// The read, and whether it has moved to another row.
type Advanced = (Box<Rows>, Result<bool>);

/// Rows that have arrived are taken without a future; one is made only to get more.
enum State {
    Unstarted(Box<Rows>),
    Reading(Box<Rows>),
    /// A wait goes on in a task. Left to the caller's polls, its retries would stand still while
    /// its deadline ran, whenever the caller was busy with something else.
    Waiting(AbortOnDropHandle<Advanced>),
    Ended,
}

impl RawRowStream {
    /// Starts the scan's clock, so make it when it is first polled.
    pub fn new(table: &Table, query: Query) -> Result<Self> {
        Ok(Self { state: State::Unstarted(Box::new(Rows::scan(table, query)?)) })
    }

    /// The next row, or `None` at the end.
    ///
    /// An error has the cursor to resume from, if the scan has come anywhere. It is the last item,
    /// unless it is about one row.
    #[inline]
    pub fn poll_row(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<&RawRow>>> {
        let buffered = match &mut self.state {
            State::Reading(rows) => rows.advance_buffered(),
            _ => Ok(false),
        };
        let advanced = match buffered {
            Ok(false) => ready!(self.poll_more(cx)),
            advanced => advanced,
        };
        let advanced = advanced.map_err(|error| self.with_cursor(error));
        let goes_on = matches!(&self.state, State::Reading(rows) if !rows.has_failed());
        if !goes_on || matches!(advanced, Ok(false)) {
            self.state = State::Ended;
        }
        Poll::Ready(match (advanced, &self.state) {
            (Err(error), _) => Some(Err(error)),
            (Ok(_), State::Reading(rows)) => Some(Ok(rows.row())),
            (Ok(_), _) => None,
        })
    }

    /// Keeps the row that was just given from counting against the limit.
    pub fn discard(&mut self) {
        if let State::Reading(rows) = &mut self.state {
            rows.discard();
        }
    }

    /// Whether it will give nothing more.
    pub fn is_terminated(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    #[cold]
    fn with_cursor(&self, error: Error) -> Error {
        let State::Reading(rows) = &self.state else { return error };
        rows.cursor().into_iter().fold(error, Error::with_cursor)
    }

    fn poll_more(&mut self, cx: &mut Context<'_>) -> Poll<Result<bool>> {
        let mut task = match std::mem::replace(&mut self.state, State::Ended) {
            State::Ended => return Poll::Ready(Ok(false)),
            State::Waiting(task) => task,
            State::Unstarted(rows) => spawn(advance(rows)),
            State::Reading(rows) => {
                let mut wait = Box::pin(advance(rows));
                match wait.as_mut().poll(cx) {
                    Poll::Ready(advanced) => return Poll::Ready(self.resume(advanced)),
                    Poll::Pending => spawn(wait),
                }
            }
        };
        let Poll::Ready(joined) = Pin::new(&mut task).poll(cx) else {
            self.state = State::Waiting(task);
            return Poll::Pending;
        };
        let stopped =
            |_| Error::new(ErrorKind::Unavailable, "the scan's Tokio runtime has stopped");
        Poll::Ready(self.resume(joined.map_err(stopped)?))
    }

    fn resume(&mut self, (rows, advanced): Advanced) -> Result<bool> {
        self.state = State::Reading(rows);
        advanced
    }
}

async fn advance(mut rows: Box<Rows>) -> Advanced {
    let advanced = rows.advance().await;
    (rows, advanced)
}

fn spawn(wait: impl Future<Output = Advanced> + Send + 'static) -> AbortOnDropHandle<Advanced> {
    AbortOnDropHandle::new(tokio::spawn(wait))
}
