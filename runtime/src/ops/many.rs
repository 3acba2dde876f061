//! Loads by many keys.

use futures::stream::{FuturesUnordered, StreamExt};

use super::{Home, key_bytes};
use crate::client::{Method, Rows};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::KEYS_PER_READ;
use crate::row::{DecodeRow, Decoder};
use crate::wire::{ReadState, Selection};
use crate::{BigtableEntity, Key};

const CONCURRENT_READS: usize = 10;

/// A key, and where it stands in the input.
type Wanted = (Vec<u8>, usize);
type Loaded<E> = Result<Option<E>>;

/// The input's keys, encoded.
#[derive(Default)]
pub struct Keys {
    wanted: Vec<Wanted>,
    refused: Vec<(usize, Error)>,
}

impl Keys {
    pub fn encode<E: BigtableEntity>(keys: impl IntoIterator<Item = impl Key<E>>) -> Self {
        let mut encoded = Self::default();
        for (index, key) in keys.into_iter().enumerate() {
            match key_bytes(&key) {
                Ok(key) => encoded.wanted.push((key, index)),
                Err(error) => encoded.refused.push((index, error)),
            }
        }
        encoded
    }

    /// Splits the keys into requests, in row order, with the repeats of a key together.
    fn batches(&mut self) -> impl Iterator<Item = &[Wanted]> {
        self.wanted.sort_unstable();
        let mut rest = self.wanted.as_slice();
        std::iter::from_fn(move || {
            let length = rest.chunk_by(|a, b| a.0 == b.0).take(KEYS_PER_READ).map(<[_]>::len).sum();
            rest.split_off(..length).filter(|batch| !batch.is_empty())
        })
    }
}

pub async fn load_many<E>(
    home: Result<Home>,
    keys: Keys,
    decode: DecodeRow<E>,
) -> Result<Vec<Option<E>>> {
    if let Some((index, error)) = keys.refused.first() {
        return Err(Error::invalid(format!("key {index}: {error}")));
    }
    load_each(home, keys, decode).await.into_iter().collect()
}

pub async fn load_each<E>(
    home: Result<Home>,
    mut keys: Keys,
    decode: DecodeRow<E>,
) -> Vec<Loaded<E>> {
    let mut results: Vec<_> =
        (0..keys.wanted.len() + keys.refused.len()).map(|_| Ok(None)).collect();
    for (index, error) in keys.refused.drain(..) {
        results[index] = Err(error);
    }

    let mut stop = home.as_ref().err().cloned();
    let mut batches = keys.batches();
    let mut reads = FuturesUnordered::new();
    loop {
        if let (Ok(home), None) = (&home, &stop) {
            let room = CONCURRENT_READS - reads.len();
            for batch in batches.by_ref().take(room) {
                reads.push(read_batch(home, batch, decode));
            }
        }
        let Some(loaded) = reads.next().await else { break };
        for (index, result) in loaded {
            // A request that failed after its retries would fail for the remaining keys too.
            if let Some(error) =
                result.as_ref().err().filter(|error| error.kind() != ErrorKind::Decode)
            {
                stop.get_or_insert_with(|| error.clone());
            }
            results[index] = result;
        }
    }
    if let Some(error) = stop {
        batches.flatten().for_each(|(_, index)| results[*index] = Err(error.clone()));
    }
    results
}

/// The results of one request by input index, leaving out the misses.
async fn read_batch<E>(
    home: &Home,
    mut batch: &[Wanted],
    decode: DecodeRow<E>,
) -> Vec<(usize, Loaded<E>)> {
    let mut loaded = Vec::with_capacity(batch.len());
    let read = async {
        let mut rows = start(home, batch)?;
        let mut decoder = Decoder::new(home.schema);
        while rows.advance().await? {
            let row = rows.row();
            while let Some(((key, index), rest)) =
                batch.split_first().filter(|((key, _), _)| key.as_slice() <= row.key())
            {
                // A repeated key is decoded again, so that entities need not be `Clone`.
                if key == row.key() {
                    loaded.push((*index, decoder.decode(home.table.id(), row, decode)));
                }
                batch = rest;
            }
        }
        Ok::<_, Error>(())
    };
    if let Err(error) = read.await {
        loaded.extend(batch.iter().map(|(_, index)| (*index, Err(error.clone()))));
    }
    loaded
}

fn start(home: &Home, batch: &[Wanted]) -> Result<Rows> {
    let keys: Vec<_> =
        batch.chunk_by(|a, b| a.0 == b.0).rev().map(|repeats| repeats[0].0.clone()).collect();
    let filter = home.schema.load_filter(|| home.table.now())?;
    Ok(Rows::start(
        home.table.clone(),
        Method::ReadRows,
        ReadState::new(Selection::Keys(keys), filter, None),
    ))
}
