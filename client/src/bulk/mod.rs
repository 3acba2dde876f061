//! Writes of many rows.

mod batch;
mod job;
mod report;
mod send;

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::stream::Stream;

pub use batch::Item;
use job::Job;
pub use report::{BulkError, BulkFailure, Progress};

use crate::client::Table;
use crate::error::{Error, Result};

/// The future of `save_all`, `save_stream`, `delete_rows` and other writes of many rows.
///
/// It takes input only as fast as Bigtable takes rows. Dropping it stops the job, and rows that
/// were on their way may or may not be written.
#[must_use = "a bulk write does nothing until it is awaited"]
pub struct BulkWrite<'a> {
    job: Result<Job<'a>>,
}

/// Writes a row for each item of `input`. `encode` fills an empty [`Item`], or refuses it.
pub fn bulk_write<'a, S: Stream + Send + 'a>(
    table: Table,
    input: S,
    mut encode: impl FnMut(S::Item, &mut Item) -> Result<()> + Send + 'a,
) -> BulkWrite<'a> {
    let mut input = Box::pin(input);
    let poll = move |cx: &mut Context<'_>, item: &mut Item| {
        item.clear();
        input.as_mut().poll_next(cx).map(|next| Some(encode(next?, item).map(|()| item.seal())))
    };
    BulkWrite { job: Ok(Job::new(table, Box::new(poll))) }
}

/// A bulk write that fails with `error` before it takes any input.
pub fn refused_bulk_write<'a>(error: Error) -> BulkWrite<'a> {
    BulkWrite { job: Err(error) }
}

impl<'a> BulkWrite<'a> {
    /// Calls `report` after each batch, and once more at the end if anything has changed.
    pub fn on_progress(mut self, report: impl FnMut(Progress) + Send + 'a) -> Self {
        if let Ok(job) = &mut self.job {
            job.report = Box::new(report);
        }
        self
    }
}

impl Future for BulkWrite<'_> {
    type Output = Result<(), BulkError>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match &mut self.get_mut().job {
            Ok(job) => job.poll(cx),
            Err(error) => Poll::Ready(Err(BulkError::new(Vec::new(), 0, Some(error.clone())))),
        }
    }
}

impl fmt::Debug for BulkWrite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BulkWrite").finish_non_exhaustive()
    }
}
