//! The keys that a read has yet to pass, kept as the `RowSet` that asks for them.

use super::protobuf::{Fields, field_size, put_bytes};

/// The field of `RowSet`.
const ROW_KEYS: u8 = 1;

#[derive(Default)]
pub struct KeyList {
    encoded: Vec<u8>,
    passed: usize,
}

impl KeyList {
    /// Takes distinct keys in ascending order.
    pub fn new<'a>(keys: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let mut encoded = Vec::with_capacity(keys.clone().map(|key| field_size(key.len())).sum());
        keys.for_each(|key| put_bytes(&mut encoded, ROW_KEYS, key));
        Self { encoded, passed: 0 }
    }

    pub(super) fn row_set(&self) -> &[u8] {
        &self.encoded[self.passed..]
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &[u8]> {
        let mut fields = Fields::new(&self.encoded, self.passed..self.encoded.len());
        std::iter::from_fn(move || {
            fields.next().ok()??;
            self.encoded.get(fields.bytes().ok()?)
        })
    }

    /// Drops the keys up to and including `key`, and returns whether it was one of them.
    pub(super) fn pass(&mut self, key: &[u8]) -> bool {
        let mut fields = Fields::new(&self.encoded, self.passed..self.encoded.len());
        while let (Ok(Some(_)), Ok(next)) = (fields.next(), fields.bytes()) {
            let order = self.encoded[next].cmp(key);
            if order.is_le() {
                self.passed = fields.position();
            }
            if order.is_ge() {
                return order.is_eq();
            }
        }
        false
    }
}
