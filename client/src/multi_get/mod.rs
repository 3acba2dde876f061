//! Reads of many keys, in concurrent batches.

use bytes::Bytes;
use futures::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;

use crate::call::{Deadline, Policy};
use crate::client::Table;
use crate::error::{Error, Result};
use crate::limits::KEYS_PER_READ;
use crate::read::Rows;
use crate::wire::{KeyList, RawRow};

const CONCURRENT_READS: usize = 10;

/// A key, and where it stands in the input.
type Wanted<'a> = (&'a [u8], usize);
type Found<'a> = &'a mut (dyn FnMut(usize, &RawRow) + Send);

/// Reads the rows of these keys through an encoded `RowFilter`. Each key comes with its index in
/// the caller's input.
///
/// `found` gets each row that exists, once for each index of its key, in no order. The result is
/// the indexes that could not be read, in no order.
pub async fn read_many(
    table: &Table,
    mut wanted: Vec<Wanted<'_>>,
    filter: Bytes,
    found: Found<'_>,
) -> Vec<(usize, Error)> {
    wanted.sort_unstable();
    // The reads take turns on one task, so the lock is never contended.
    let found = Mutex::new(found);
    let mut failures = Vec::new();
    let mut fail = |keys: &[Wanted<'_>], error: &Error| {
        failures.extend(keys.iter().map(|(_, index)| (*index, error.clone())));
    };

    // A request that fails after its retries would fail for the remaining keys too.
    let mut stop = None;
    let mut batches = batches(&wanted);
    let mut reads = FuturesUnordered::new();
    loop {
        if stop.is_none() {
            let room = CONCURRENT_READS - reads.len();
            for mut unread in batches.by_ref().take(room) {
                let (filter, found) = (filter.clone(), &found);
                reads.push(async move { (read(table, &mut unread, filter, found).await, unread) });
            }
        }
        let Some((outcome, unread)) = reads.next().await else { break };
        if let Err(error) = outcome {
            fail(unread, &error);
            stop.get_or_insert(error);
        }
    }
    if let Some(error) = stop {
        batches.for_each(|unread| fail(unread, &error));
    }
    failures
}

fn same_row(a: &Wanted<'_>, b: &Wanted<'_>) -> bool {
    a.0 == b.0
}

/// Splits sorted keys into requests, with the repeats of a key together.
fn batches<'a>(mut rest: &'a [Wanted<'a>]) -> impl Iterator<Item = &'a [Wanted<'a>]> {
    std::iter::from_fn(move || {
        let length = rest.chunk_by(same_row).take(KEYS_PER_READ).map(<[_]>::len).sum();
        rest.split_off(..length).filter(|batch| !batch.is_empty())
    })
}

/// Makes one request. If it fails, `unread` holds the keys that it did not reach.
async fn read(
    table: &Table,
    unread: &mut &[Wanted<'_>],
    filter: Bytes,
    found: &Mutex<Found<'_>>,
) -> Result<()> {
    let keys = KeyList::new(unread.chunk_by(same_row).map(|repeats| repeats[0].0));
    let deadline = Deadline::starting_now(table);
    let mut rows = Rows::of_keys(table, Policy::READ_BATCH, keys, filter, deadline);
    while rows.advance().await? {
        let row = rows.row();
        while let [(key, index), rest @ ..] = *unread
            && *key <= row.key()
        {
            if *key == row.key() {
                found.lock()(*index, row);
            }
            *unread = rest;
        }
    }
    Ok(())
}
