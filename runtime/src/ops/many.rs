//! Loads by many keys.

use std::ops::Range;

use futures::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;

use super::{Home, key_bytes};
use crate::client::{Method, Rows};
use crate::error::{Error, Result};
use crate::limits::KEYS_PER_READ;
use crate::row::{DecodeRow, Decoder};
use crate::wire::{KeyList, ReadState, Selection};
use crate::{BigtableEntity, Key};

const CONCURRENT_READS: usize = 10;

/// A key, and where it stands in the input.
type Wanted<'a> = (&'a [u8], usize);
type Loaded<E> = Result<Option<E>>;

/// The input's keys, encoded.
pub struct Keys {
    bytes: Vec<u8>,
    places: Vec<Result<Range<usize>>>,
}

impl Keys {
    pub fn encode<E: BigtableEntity>(keys: impl IntoIterator<Item = impl Key<E>>) -> Self {
        let mut bytes = Vec::new();
        let places = keys.into_iter().map(|key| {
            let start = bytes.len();
            bytes.extend_from_slice(&key_bytes(&key)?);
            Ok(start..bytes.len())
        });
        Self { places: places.collect(), bytes }
    }

    /// The valid keys, in row order.
    fn sorted(&self) -> Vec<Wanted<'_>> {
        let mut wanted = Vec::with_capacity(self.places.len());
        for (index, place) in self.places.iter().enumerate() {
            wanted.extend(place.iter().map(|place| (&self.bytes[place.clone()], index)));
        }
        wanted.sort_unstable();
        wanted
    }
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

pub async fn load_many<E>(
    home: Result<Home>,
    keys: Keys,
    decode: DecodeRow<E>,
) -> Result<Vec<Option<E>>> {
    for (index, place) in keys.places.iter().enumerate() {
        place.as_ref().map_err(|error| Error::invalid(format!("key {index}: {error}")))?;
    }
    load_each(home, keys, decode).await.into_iter().collect()
}

pub async fn load_each<E>(home: Result<Home>, keys: Keys, decode: DecodeRow<E>) -> Vec<Loaded<E>> {
    let misses = keys.places.iter().map(|place| place.clone().map(|_| None));
    // The reads take turns on one task, so the lock is never contended.
    let results = Mutex::new(misses.collect::<Vec<_>>());
    let fail = |keys: &[Wanted<'_>], error: &Error| {
        keys.iter().for_each(|(_, index)| results.lock()[*index] = Err(error.clone()));
    };

    // A request that fails after its retries would fail for the remaining keys too.
    let mut stop = home.as_ref().err().cloned();
    let wanted = keys.sorted();
    let mut batches = batches(&wanted);
    let mut reads = FuturesUnordered::new();
    loop {
        if let (Ok(home), None) = (&home, &stop) {
            let room = CONCURRENT_READS - reads.len();
            for mut unread in batches.by_ref().take(room) {
                let results = &results;
                reads.push(async move {
                    let outcome = read(home, &mut unread, decode, results).await;
                    outcome.inspect_err(|error| fail(unread, error))
                });
            }
        }
        let Some(outcome) = reads.next().await else { break };
        stop = stop.or(outcome.err());
    }
    if let Some(error) = stop {
        batches.for_each(|unread| fail(unread, &error));
    }
    std::mem::take(&mut results.lock())
}

/// Makes one request. If it fails, `unread` holds the keys that it did not reach.
async fn read<E>(
    home: &Home,
    unread: &mut &[Wanted<'_>],
    decode: DecodeRow<E>,
    results: &Mutex<Vec<Loaded<E>>>,
) -> Result<()> {
    let keys = KeyList::new(unread.chunk_by(same_row).map(|repeats| repeats[0].0));
    let filter = home.schema.load_filter(|| home.table.now())?;
    let state = ReadState::new(Selection::Keys(keys), filter, None);
    let mut rows = Rows::start(home.table.clone(), Method::ReadRows, state);
    let mut decoder = Decoder::new(home.schema);
    while rows.advance().await? {
        let row = rows.row();
        while let [(key, index), rest @ ..] = *unread
            && *key <= row.key()
        {
            // A repeated key is decoded again, so that entities need not be `Clone`.
            if *key == row.key() {
                results.lock()[*index] = decoder.decode(home.table.id(), row, decode);
            }
            *unread = rest;
        }
    }
    Ok(())
}
