//! Writes of many rows.

mod attempt;
mod batch;
mod intake;
mod item;
mod job;
mod ledger;
mod rate;
mod repeats;
mod report;
mod tally;
mod verdict;

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::stream::Stream;

pub(crate) use attempt::{Answer, Answers, Reply};
pub(crate) use batch::{MOST_BYTES, MOST_ENTRIES};
pub use item::Item;
use job::Job;
pub use report::{BulkError, BulkFailure, Progress};
pub(crate) use verdict::{Scope, Verdict, verdict};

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
        input.as_mut().poll_next(cx).map(|next| Some(encode(next?, item)))
    };
    BulkWrite { job: Ok(Job::new(table, Box::new(poll))) }
}

/// A bulk write that fails with `error` before it takes any input.
pub fn refused_bulk_write<'a>(error: Error) -> BulkWrite<'a> {
    BulkWrite { job: Err(error) }
}

impl<'a> BulkWrite<'a> {
    /// Calls `report` after each batch, and once more at the end if anything has changed.
    ///
    /// ```no_run
    /// # async fn example(job: bigtable_entity_client::BulkWrite<'_>) -> bigtable_entity_client::Result<()> {
    /// job.on_progress(|so_far| println!("{} written", so_far.written)).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn on_progress(mut self, report: impl FnMut(Progress) + Send + 'a) -> Self {
        if let Ok(job) = &mut self.job {
            job.report_to(Box::new(report));
        }
        self
    }

    /// Keeps at most this many requests in flight, each of up to 100 rows.
    ///
    /// The job still finds its own pace below the cap. Zero fails it with
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput).
    ///
    /// ```no_run
    /// # async fn example(job: bigtable_entity_client::BulkWrite<'_>) -> bigtable_entity_client::Result<()> {
    /// job.concurrency(4).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn concurrency(self, most: usize) -> Self {
        self.capped("concurrency", most == 0, |job| job.limit_requests(most))
    }

    /// Sends at most this many rows a second, retries included, spread over the second.
    ///
    /// Zero fails the job with [`InvalidInput`](crate::ErrorKind::InvalidInput).
    ///
    /// ```no_run
    /// # async fn example(job: bigtable_entity_client::BulkWrite<'_>) -> bigtable_entity_client::Result<()> {
    /// job.rows_per_second(5_000).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn rows_per_second(self, most: u32) -> Self {
        self.capped("rows_per_second", most == 0, |job| job.limit_rate(most))
    }

    fn capped(mut self, setting: &str, is_zero: bool, cap: impl FnOnce(&mut Job<'a>)) -> Self {
        if is_zero {
            let message = format!("`{setting}(0)` would write nothing; give at least 1");
            self.job = Err(Error::invalid(message));
        }
        if let Ok(job) = &mut self.job {
            cap(job);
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
