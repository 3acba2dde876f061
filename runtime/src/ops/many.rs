//! Loads by many keys.

use std::ops::Range;

use super::{Home, key_bytes};
use crate::error::{Error, Result};
use crate::row::{DecodeRow, Decoder};
use crate::{BigtableEntity, Key, encoded};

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

    /// The valid keys, each with its place in the input.
    fn valid(&self) -> Vec<(&[u8], usize)> {
        let mut wanted = Vec::with_capacity(self.places.len());
        for (index, place) in self.places.iter().enumerate() {
            wanted.extend(place.iter().map(|place| (&self.bytes[place.clone()], index)));
        }
        wanted
    }
}

pub async fn load_many<E: Send>(
    home: Result<Home>,
    keys: Keys,
    decode: DecodeRow<E>,
) -> Result<Vec<Option<E>>> {
    for (index, place) in keys.places.iter().enumerate() {
        place.as_ref().map_err(|error| Error::invalid(format!("key {index}: {error}")))?;
    }
    load_each(home, keys, decode).await.into_iter().collect()
}

pub async fn load_each<E: Send>(
    home: Result<Home>,
    keys: Keys,
    decode: DecodeRow<E>,
) -> Vec<Loaded<E>> {
    let plan = home.and_then(|home| Ok((home.schema.load_filter(|| home.now())?, home)));
    let (filter, home) = match plan {
        Ok(plan) => plan,
        Err(error) => {
            return keys.places.into_iter().map(|place| place.and(Err(error.clone()))).collect();
        }
    };
    let mut results: Vec<_> = keys.places.iter().map(|place| place.clone().map(|_| None)).collect();
    let mut decoder = Decoder::new(home.schema);
    // A repeated key is decoded again, so that entities need not be `Clone`.
    let failures = encoded::read_many(&home.table, keys.valid(), filter, &mut |index, row| {
        results[index] = decoder.decode(home.table.id(), row, decode);
    })
    .await;
    for (index, error) in failures {
        results[index] = Err(error);
    }
    results
}
