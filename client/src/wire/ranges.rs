//! Sets of row keys, as lists of ranges.

use std::collections::VecDeque;

use super::KeyRange;

/// Ranges in ascending order, of which none is empty and no two touch. The default holds no key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyRanges(VecDeque<KeyRange>);

impl KeyRanges {
    /// Every key.
    pub fn all() -> Self {
        KeyRange::default().into()
    }

    /// Whether it holds no key.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ranges, in ascending order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &KeyRange> {
        self.0.iter()
    }

    /// Keeps the keys that `other` holds too.
    pub fn intersect(&mut self, other: &Self) {
        let mut common = VecDeque::new();
        for ours in &self.0 {
            let first = other.0.partition_point(|theirs| theirs.ends_by(&ours.start));
            let overlapping =
                other.0.range(first..).take_while(|theirs| !ours.ends_by(&theirs.start));
            for theirs in overlapping {
                let mut both = ours.clone();
                both.intersect(theirs);
                common.push_back(both);
            }
        }
        common.retain(|range| !range.is_empty());
        self.0 = common;
    }

    /// Removes the keys below `key`, and gives them.
    pub(crate) fn take_before(&mut self, key: &[u8]) -> Self {
        let whole = self.0.partition_point(|range| range.ends_by(key));
        let mut before: VecDeque<_> = self.0.drain(..whole).collect();
        if let Some(split) = self.0.front_mut() {
            let lower = KeyRange { start: split.start.clone(), end: Some(key.to_vec()) };
            if !lower.is_empty() {
                before.push_back(lower);
                split.start_at(key);
            }
        }
        Self(before)
    }

    /// Drops all that a scan meets up to and including `key`, and returns whether it held `key`.
    #[inline]
    pub(crate) fn pass(&mut self, key: &[u8], reversed: bool) -> bool {
        let mut held = false;
        while let Some(next) = if reversed { self.0.back_mut() } else { self.0.front_mut() } {
            held |= next.contains(key);
            next.skip_past(key, reversed);
            if !next.is_empty() {
                break;
            }
            self.pop_next(reversed);
        }
        held
    }

    /// Moves here the ranges that a scan meets first in `later`, until these take `bytes`.
    pub(super) fn fill_from(&mut self, later: &mut Self, bytes: usize, reversed: bool) {
        let mut size: usize = self.iter().map(KeyRange::size).sum();
        while size < bytes
            && let Some(range) = later.pop_next(reversed)
        {
            size += range.size();
            if reversed { self.0.push_front(range) } else { self.0.push_back(range) }
        }
    }

    fn pop_next(&mut self, reversed: bool) -> Option<KeyRange> {
        if reversed { self.0.pop_back() } else { self.0.pop_front() }
    }
}

impl From<KeyRange> for KeyRanges {
    fn from(range: KeyRange) -> Self {
        Self::from_iter([range])
    }
}

/// The union of any ranges.
impl FromIterator<KeyRange> for KeyRanges {
    fn from_iter<I: IntoIterator<Item = KeyRange>>(ranges: I) -> Self {
        Self(KeyRange::union(ranges.into_iter().filter(|range| !range.is_empty()).collect()).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every key of up to two bytes from 0 to 2, in order.
    fn keys() -> Vec<Vec<u8>> {
        (0..3).flat_map(|a| [vec![a], vec![a, 0], vec![a, 1], vec![a, 2]]).collect()
    }

    fn random_ranges(random: &mut fastrand::Rng) -> Vec<KeyRange> {
        let keys = keys();
        let range = |random: &mut fastrand::Rng| KeyRange {
            start: keys.get(random.usize(..=keys.len())).cloned().unwrap_or_default(),
            end: keys.get(random.usize(..=keys.len())).cloned(),
        };
        (0..random.usize(..4)).map(|_| range(random)).collect()
    }

    fn held<'a>(ranges: impl IntoIterator<Item = &'a KeyRange>) -> Vec<Vec<u8>> {
        let of = |range: &KeyRange| -> Vec<_> {
            keys().into_iter().filter(|key| range.contains(key)).collect()
        };
        ranges.into_iter().flat_map(of).collect()
    }

    #[test]
    fn ranges_behave_as_sets_of_keys() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (a, b) = (random_ranges(&mut random), random_ranges(&mut random));
            let (in_a, in_b, ours) = (held(&a), held(&b), KeyRanges::from_iter(a));
            let only = |keep: &dyn Fn(&Vec<u8>) -> bool| -> Vec<_> {
                keys().into_iter().filter(|key| in_a.contains(key) && keep(key)).collect()
            };
            assert_eq!(held(ours.iter()), only(&|_| true));

            let mut both = ours.clone();
            both.intersect(&b.into_iter().collect());
            assert_eq!(held(both.iter()), only(&|key| in_b.contains(key)));

            let cut = random.choice(keys()).unwrap();
            let mut rest = ours.clone();
            assert_eq!(held(rest.take_before(&cut).iter()), only(&|key| *key < cut));
            assert_eq!(held(rest.iter()), only(&|key| *key >= cut));

            let (mut forward, mut backward) = (ours.clone(), ours);
            assert_eq!(forward.pass(&cut, false), in_a.contains(&cut));
            assert_eq!(backward.pass(&cut, true), in_a.contains(&cut));
            assert_eq!(held(forward.iter()), only(&|key| *key > cut));
            assert_eq!(held(backward.iter()), only(&|key| *key < cut));
        }
    }
}
