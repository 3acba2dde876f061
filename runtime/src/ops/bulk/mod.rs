//! Writes of many rows.

mod batch;
mod job;
mod report;
mod send;

use std::borrow::Borrow;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::stream::Stream;

use batch::Item;
use job::Job;
pub use report::{BulkError, BulkFailure, Progress};

use super::write::{Fields, whole_entity};
use super::{Home, key_bytes, key_of};
use crate::error::Result;
use crate::row::{RowWriter, When};
use crate::wire::{Deletion, Mutations, WriteKind};
use crate::{BigtableEntity, Client, Key};

/// The future of [`save_all`](BigtableEntity::save_all), [`save_stream`](BigtableEntity::save_stream)
/// and [`delete_rows`](BigtableEntity::delete_rows).
///
/// It takes input only as fast as Bigtable takes rows. Dropping it stops the job, and rows that
/// were on their way may or may not be written.
#[must_use = "a bulk write does nothing until it is awaited"]
pub struct BulkWrite<'a> {
    job: Result<Job<'a>>,
}

impl<'a> BulkWrite<'a> {
    pub(crate) fn save<E: BigtableEntity>(
        client: &Client,
        entities: impl Stream<Item: Borrow<E>> + Send + 'a,
    ) -> Self {
        Self::new(Home::of::<E>(client), entities, |home, entity, item| {
            let entity: &E = entity.borrow();
            item.key = key_of(entity)?;
            encode_save(home, item, &|row| entity.__write_fields(row))
        })
    }

    pub(crate) fn delete<E: BigtableEntity>(
        client: &Client,
        keys: impl Stream<Item: Key<E>> + Send + 'a,
    ) -> Self {
        let deletion = Deletion::row();
        Self::new(Home::of::<E>(client), keys, move |_, key, item| {
            (item.key, item.count) = (key_bytes(&key)?, 1);
            Mutations::new(&mut item.mutations, WriteKind::Entry).delete(&deletion);
            Ok(())
        })
    }

    fn new<S: Stream + Send + 'a>(
        home: Result<Home>,
        input: S,
        encode: impl Fn(&Home, S::Item, &mut Item) -> Result<()> + Send + 'a,
    ) -> Self {
        let start = |home: Home| {
            let (table, mut input) = (home.table.clone(), Box::pin(input));
            let poll = move |cx: &mut Context<'_>, item: &mut Item| {
                item.mutations.clear();
                input.as_mut().poll_next(cx).map(|next| Some(encode(&home, next?, item)))
            };
            Job::new(table, Box::new(poll))
        };
        Self { job: home.map(start) }
    }

    /// Calls `report` after each batch, and once more at the end if anything has changed.
    pub fn on_progress(mut self, report: impl FnMut(Progress) + Send + 'a) -> Self {
        if let Ok(job) = &mut self.job {
            job.report = Box::new(report);
        }
        self
    }
}

fn encode_save(home: &Home, item: &mut Item, fields: Fields<'_>) -> Result<()> {
    let now = When::Now(home.table.now());
    let row = RowWriter::new(home.schema, &mut item.mutations, WriteKind::Entry, now);
    item.count = whole_entity(row, fields)?;
    Ok(())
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
