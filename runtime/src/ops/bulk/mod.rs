//! Writes of many rows.

mod batch;
mod job;
mod report;

use std::borrow::Borrow;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::stream::{BoxStream, Stream, StreamExt};

use batch::Entry;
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
        Self::new(Home::of::<E>(client), |home| {
            let encode = move |entity: &E| {
                save_entry(&home, key_of(entity)?, &|row| entity.__write_fields(row))
            };
            entities.map(move |entity| encode(entity.borrow())).boxed()
        })
    }

    pub(crate) fn delete<E: BigtableEntity>(
        client: &Client,
        keys: impl Stream<Item: Key<E>> + Send + 'a,
    ) -> Self {
        Self::new(Home::of::<E>(client), |_| {
            let mut mutations = Vec::new();
            Mutations::new(&mut mutations, WriteKind::Entry).delete(&Deletion::row());
            keys.map(move |key| Ok(Entry::new(key_bytes(&key)?, mutations.clone(), 1))).boxed()
        })
    }

    fn new(home: Result<Home>, entries: impl FnOnce(Home) -> BoxStream<'a, Result<Entry>>) -> Self {
        Self { job: home.map(|home| Job::new(home.table.clone(), entries(home))) }
    }

    /// Calls `report` after each batch, and once more at the end if anything has changed.
    pub fn on_progress(mut self, report: impl FnMut(Progress) + Send + 'a) -> Self {
        if let Ok(job) = &mut self.job {
            job.report = Box::new(report);
        }
        self
    }
}

fn save_entry(home: &Home, key: Vec<u8>, fields: Fields<'_>) -> Result<Entry> {
    let mut mutations = Vec::with_capacity(home.schema.write_size);
    let row =
        RowWriter::new(home.schema, &mut mutations, WriteKind::Entry, When::Now(home.table.now()));
    let count = whole_entity(row, fields)?;
    Ok(Entry::new(key, mutations, count))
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
