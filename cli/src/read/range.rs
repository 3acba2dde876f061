//! A range of row keys.

use bigtable_entity_client::proto::row_range::{EndKey, StartKey};
use bigtable_entity_client::proto::{RowRange, RowSet};

/// Bigtable's longest row key.
const LONGEST_KEY: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct KeyRange {
    /// The first key in the range.
    start: Vec<u8>,
    /// The first key past it, unless it reaches the end of the table.
    end: Option<Vec<u8>>,
}

impl KeyRange {
    pub fn with_prefix(prefix: &[u8]) -> Self {
        let end = prefix.iter().rposition(|&byte| byte < u8::MAX).map(|last| {
            let mut end = prefix[..=last].to_vec();
            end[last] += 1;
            end
        });
        Self { start: prefix.into(), end }
    }

    pub fn after(&self, key: &[u8]) -> Self {
        Self { start: [key, &[0]].concat().max(self.start.clone()), end: self.end.clone() }
    }

    pub fn before(&self, key: &[u8]) -> Self {
        let end = self.end.as_deref().map_or(key, |end| end.min(key));
        Self { start: self.start.clone(), end: Some(end.into()) }
    }

    /// Cuts the range into at most `most` pieces, at keys that are evenly spaced among `keys`.
    pub fn split(&self, keys: &[&[u8]], most: usize) -> Vec<Self> {
        let is_inside = |key: &&[u8]| **key > *self.start && self.is_before_end(key);
        let mut inside: Vec<_> = keys.iter().copied().filter(is_inside).collect();
        inside.sort_unstable();
        inside.dedup();
        let count = most.min(inside.len() + 1);
        let (mut pieces, mut rest) = (Vec::new(), self.clone());
        for piece in 1..count {
            let key = inside[piece * (inside.len() + 1) / count - 1];
            pieces.push(rest.before(key));
            rest.start = key.into();
        }
        pieces.push(rest);
        pieces
    }

    fn is_before_end(&self, key: &[u8]) -> bool {
        self.end.as_deref().is_none_or(|end| key < end)
    }

    /// An empty range gives an empty set, since Bigtable would refuse it.
    pub fn row_set(&self) -> RowSet {
        let start_key = match self.start.split_at_checked(LONGEST_KEY) {
            Some((longest, [_, ..])) => Some(StartKey::StartKeyOpen(longest.into())),
            _ if self.start.is_empty() => None,
            _ => Some(StartKey::StartKeyClosed(self.start.clone())),
        };
        let range = RowRange { start_key, end_key: self.end.clone().map(EndKey::EndKeyOpen) };
        let row_ranges = Vec::from_iter(self.is_before_end(&self.start).then_some(range));
        RowSet { row_keys: Vec::new(), row_ranges }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: &[u8], end: Option<&[u8]>) -> KeyRange {
        KeyRange { start: start.into(), end: end.map(Vec::from) }
    }

    #[test]
    fn a_prefix_ends_at_the_next_one() {
        assert_eq!(KeyRange::with_prefix(b"a\xff"), range(b"a\xff", Some(b"b")));
        assert_eq!(KeyRange::with_prefix(b"\xff"), range(b"\xff", None));
        assert_eq!(KeyRange::with_prefix(b""), range(b"", None));
    }

    #[test]
    fn narrowing_never_leaves_the_range() {
        let users = KeyRange::with_prefix(b"u");
        assert_eq!(users.after(b"a").before(b"z"), users);
        assert_eq!(users.after(b"z").row_set(), RowSet::default());
    }

    #[test]
    fn a_range_after_the_longest_key_names_no_longer_one() {
        let set = KeyRange::with_prefix(b"").after(&[7; LONGEST_KEY]).row_set();
        assert_eq!(set.row_ranges[0].start_key, Some(StartKey::StartKeyOpen(vec![7; LONGEST_KEY])));
    }

    #[test]
    fn pieces_cover_the_range_evenly() {
        let keys: [&[u8]; 8] = [b"a", b"u1", b"u2", b"u3", b"u4", b"u5", b"z", b""];
        let pieces = KeyRange::with_prefix(b"u").split(&keys, 3);
        let expected =
            [range(b"u", Some(b"u2")), range(b"u2", Some(b"u4")), range(b"u4", Some(b"v"))];
        assert_eq!(pieces, expected);
        assert_eq!(KeyRange::with_prefix(b"u").split(&keys, 64).len(), 6);
        assert_eq!(KeyRange::with_prefix(b"x").split(&keys, 64).len(), 1);
    }
}
