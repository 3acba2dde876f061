//! Reads by many keys.

use std::ops::Range;

use bytes::Bytes;

use super::EntityTable;
use crate::encoded::{self, RawRow};
use crate::row::filter::{self, Keys, Wanted};
use crate::row::{DecodeRow, Decoder};
use crate::{BigtableEntity, Error, Key, Result};

/// The input's keys, encoded.
pub struct KeyList {
    bytes: Vec<u8>,
    /// Where each valid key lies in `bytes`, and its place in the input.
    valid: Vec<(Range<usize>, usize)>,
    refused: Vec<(usize, Error)>,
}

/// A value for each key, and the keys whose value means nothing because they failed.
pub struct Loaded<T> {
    values: Vec<T>,
    failures: Vec<(usize, Error)>,
}

impl KeyList {
    pub fn encode<E: BigtableEntity>(keys: impl IntoIterator<Item = impl Key<E>>) -> Self {
        let layout = &E::__schema().key;
        let mut list = Self { bytes: Vec::new(), valid: Vec::new(), refused: Vec::new() };
        for (index, key) in keys.into_iter().enumerate() {
            let start = list.bytes.len();
            match layout.append(&mut list.bytes, |writer| key.__write(writer)) {
                Ok(()) => list.valid.push((start..list.bytes.len(), index)),
                Err(error) => list.refused.push((index, error)),
            }
        }
        list
    }

    /// Fails if any key is not valid.
    pub fn check(self) -> Result<Self> {
        match self.refused.first() {
            Some((index, error)) => Err(Error::invalid(format!("key {index}: {error}"))),
            None => Ok(self),
        }
    }

    /// Fails every key.
    pub fn fail<T: Default>(self, error: &Error) -> Loaded<T> {
        let values = self.defaults();
        let failures = self.valid.into_iter().map(|(_, index)| (index, error.clone()));
        Loaded { values, failures: failures.chain(self.refused).collect() }
    }

    fn defaults<T: Default>(&self) -> Vec<T> {
        std::iter::repeat_with(T::default).take(self.valid.len() + self.refused.len()).collect()
    }
}

impl EntityTable {
    pub async fn load_all<E: Send>(
        &self,
        keys: KeyList,
        decode: DecodeRow<E>,
    ) -> Loaded<Option<E>> {
        let mut decoder = Decoder::new(self.schema, self.read_time());
        match filter::read(self.schema, Wanted::Entity, Keys::All, decoder.now) {
            Ok(filter) => {
                self.read_all(keys, filter, |row| decoder.decode(self.table.id(), row, decode))
                    .await
            }
            Err(error) => keys.fail(&error),
        }
    }

    /// Gives the default for a row that the filter leaves nothing of.
    pub(super) async fn read_all<T: Default + Send>(
        &self,
        keys: KeyList,
        filter: Bytes,
        mut decode: impl FnMut(&RawRow) -> Result<T> + Send,
    ) -> Loaded<T> {
        let mut loaded = Loaded { values: keys.defaults(), failures: Vec::new() };
        let wanted = keys.valid.iter().map(|(place, index)| (&keys.bytes[place.clone()], *index));
        // A repeated key is decoded again, so that entities need not be `Clone`.
        let mut take = |index: usize, row: &RawRow| match decode(row) {
            Ok(value) => loaded.values[index] = value,
            Err(error) => loaded.failures.push((index, error)),
        };
        let unread = encoded::read_many(&self.table, wanted.collect(), filter, &mut take).await;
        loaded.failures.extend(unread.into_iter().chain(keys.refused));
        loaded
    }
}

impl<T> Loaded<T> {
    /// All the values, or the failure of the earliest key.
    pub fn all(self) -> Result<Vec<T>> {
        let first = self.failures.into_iter().min_by_key(|(index, _)| *index);
        first.map_or(Ok(self.values), |(_, error)| Err(error))
    }

    pub fn each(self) -> Vec<Result<T>> {
        let mut results: Vec<_> = self.values.into_iter().map(Ok).collect();
        self.failures.into_iter().for_each(|(index, error)| results[index] = Err(error));
        results
    }
}
