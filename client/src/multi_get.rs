//! Reads of many keys, in concurrent batches.

use bytes::Bytes;
use futures::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::call::{Deadline, Policy};
use crate::client::{DEFAULT_TIMEOUT, Table};
use crate::error::{Error, Result};
use crate::limits::KEYS_PER_READ;
use crate::read::Rows;
use crate::window::{Signal, Window};
use crate::wire::{KeyList, RawRow};

/// A key, and where it stands in the input.
type Wanted<'a> = (&'a [u8], usize);
type Found<'a> = &'a mut (dyn FnMut(usize, &RawRow) + Send);

struct Results<'a> {
    found: Found<'a>,
    failures: Vec<(usize, Error)>,
}

impl Results<'_> {
    fn fail(&mut self, keys: &[Wanted<'_>], error: &Error) {
        self.failures.extend(keys.iter().map(|(_, index)| (*index, error.clone())));
    }
}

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
    let results = &Mutex::new(Results { found, failures: Vec::new() });
    let mut window = Window::new(table.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let mut batches = batches(&wanted);
    let mut reads = FuturesUnordered::new();
    let (mut served, mut stop) = (0_usize, None);
    loop {
        while stop.is_none()
            && window.has_room(reads.len())
            && let Some(batch) = batches.next()
        {
            let (ticket, served_before) = (window.begin(1, reads.len()), served);
            let read = read(table, batch, filter.clone(), results);
            reads.push(async move { (ticket, served_before, read.await) });
        }
        let Some((ticket, served_before, outcome)) = reads.next().await else { break };
        window.end(ticket, *outcome.as_ref().unwrap_or(&Signal::Failed), Instant::now());
        match outcome {
            Ok(_) => served += 1,
            // No other request has been served meanwhile, so the remaining keys would fail too.
            Err(error) if served == served_before => stop = stop.or(Some(error)),
            Err(_) => {}
        }
    }
    let mut results = results.lock();
    if let Some(error) = stop {
        batches.for_each(|unread| results.fail(unread, &error));
    }
    std::mem::take(&mut results.failures)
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

/// Reads one batch, with its retries, and says how the server coped.
async fn read(
    table: &Table,
    mut unread: &[Wanted<'_>],
    filter: Bytes,
    results: &Mutex<Results<'_>>,
) -> Result<Signal> {
    let keys = KeyList::new(unread.chunk_by(same_row).map(|repeats| repeats[0].0));
    let deadline = Deadline::starting_now(table);
    let mut rows = Rows::of_keys(table, Policy::READ_BATCH, keys, filter, deadline);
    loop {
        match rows.advance().await {
            Ok(true) => {
                let (row, mut results) = (rows.row(), results.lock());
                pass(&mut unread, row.key(), |index| (results.found)(index, row));
            }
            Ok(false) if rows.retries() == 0 => {
                return Ok(Signal::Served(rows.sent_at().elapsed()));
            }
            Ok(false) => return Ok(Signal::Failed),
            Err(error) => {
                let mut results = results.lock();
                let Some(key) = rows.skipped_key() else {
                    results.fail(unread, &error);
                    return Err(error);
                };
                pass(&mut unread, key, |index| results.failures.push((index, error.clone())));
            }
        }
    }
}

/// Moves past `key`, and visits each index that asked for it.
fn pass(unread: &mut &[Wanted<'_>], key: &[u8], mut visit: impl FnMut(usize)) {
    while let [(wanted, index), rest @ ..] = *unread {
        match (*wanted).cmp(key) {
            std::cmp::Ordering::Less => {}
            std::cmp::Ordering::Equal => visit(*index),
            std::cmp::Ordering::Greater => break,
        }
        *unread = rest;
    }
}
