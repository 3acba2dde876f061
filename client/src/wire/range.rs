//! Ranges of row keys, in byte order.

use super::data::RowRange;
use super::data::row_range::{EndKey, StartKey};

/// The keys from `start` up to, but not including, `end`.
///
/// One form serves for every bound, because the first key after `k` is `k` and a zero byte.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyRange {
    /// The first key. Empty means from the start of the table.
    pub start: Vec<u8>,
    /// The key after the last, or `None` for the end of the table.
    pub end: Option<Vec<u8>>,
}

impl KeyRange {
    /// The same keys in ranges that ascend and do not touch.
    pub fn union(mut ranges: Vec<Self>) -> Vec<Self> {
        ranges.sort_by(|a, b| a.start.cmp(&b.start));
        ranges.dedup_by(|next, kept| {
            let touches = kept.end.as_ref().is_none_or(|end| next.start <= *end);
            if touches {
                kept.end = kept.end.take().zip(next.end.take()).map(|(a, b)| a.max(b));
            }
            touches
        });
        ranges
    }

    /// No key. The default is every key.
    pub fn empty() -> Self {
        Self { start: Vec::new(), end: Some(Vec::new()) }
    }

    /// One key.
    pub fn exact(key: &[u8]) -> Self {
        Self { start: key.to_vec(), end: Some([key, &[0]].concat()) }
    }

    /// The keys that start with these bytes.
    pub fn prefix(prefix: &[u8]) -> Self {
        let end = prefix.iter().rposition(|&byte| byte != 0xff).map(|last| {
            let mut end = prefix[..=last].to_vec();
            end[last] += 1;
            end
        });
        Self { start: prefix.to_vec(), end }
    }

    /// Whether it holds no key.
    pub fn is_empty(&self) -> bool {
        // No row has the empty key, so the first possible one is a zero byte.
        let first = self.start.as_slice().max(&[0]);
        self.end.as_deref().is_some_and(|end| end <= first)
    }

    /// Whether it holds `key`.
    pub fn contains(&self, key: &[u8]) -> bool {
        self.start.as_slice() <= key && self.end.as_deref().is_none_or(|end| key < end)
    }

    /// Keeps the keys that `other` holds too.
    pub fn intersect(&mut self, other: &Self) {
        self.start_at(&other.start);
        if let Some(end) = &other.end {
            self.end_before(end);
        }
    }

    /// Keeps the keys from `key` on.
    pub fn start_at(&mut self, key: &[u8]) {
        if key > self.start.as_slice() {
            key.clone_into(&mut self.start);
        }
    }

    /// Keeps the keys below `key`.
    pub fn end_before(&mut self, key: &[u8]) {
        if self.end.as_deref().is_none_or(|end| key < end) {
            key.clone_into(self.end.get_or_insert_default());
        }
    }

    /// Keeps what a scan in this direction meets after `key`.
    pub fn skip_past(&mut self, key: &[u8], reversed: bool) {
        if reversed {
            self.end_before(key);
        } else if key >= self.start.as_slice() {
            key.clone_into(&mut self.start);
            self.start.push(0);
        }
    }

    /// Whether all its keys are below `key`.
    pub(super) fn ends_by(&self, key: &[u8]) -> bool {
        self.end.as_deref().is_some_and(|end| end <= key)
    }

    /// Its key, if it holds just one.
    pub(super) fn only_key(&self) -> Option<&[u8]> {
        (self.end.as_deref()?.strip_suffix(&[0])? == self.start).then_some(&self.start)
    }

    /// At least what it takes in a request.
    pub(super) fn size(&self) -> usize {
        self.start.len() + self.end.as_ref().map_or(0, Vec::len) + 12
    }

    /// Turns a trailing zero byte back into the other kind of bound, which keeps a bound on the
    /// longest key within the limit for keys.
    pub(super) fn to_proto(&self) -> RowRange {
        let start_key = match self.start.as_slice() {
            [] | [0] => None,
            [key @ .., 0] => Some(StartKey::StartKeyOpen(key.to_vec())),
            key => Some(StartKey::StartKeyClosed(key.to_vec())),
        };
        let end_key = self.end.as_deref().map(|end| match end {
            [key @ .., 0] => EndKey::EndKeyClosed(key.to_vec()),
            key => EndKey::EndKeyOpen(key.to_vec()),
        });
        RowRange { start_key, end_key }
    }
}
