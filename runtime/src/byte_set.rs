//! Sets of byte strings, for row keys, column names and values alike.

use crate::encoded::KeyRange;

/// Ranges in ascending order, of which none is empty and no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ByteSet(Vec<KeyRange>);

impl ByteSet {
    pub fn all() -> Self {
        Self::starting_at(&[])
    }

    pub fn exactly(bytes: &[u8]) -> Self {
        Self(vec![KeyRange::exact(bytes)])
    }

    pub fn with_prefix(prefix: &[u8]) -> Self {
        Self(vec![KeyRange::prefix(prefix)])
    }

    pub fn starting_at(start: &[u8]) -> Self {
        Self(vec![KeyRange { start: start.into(), end: None }])
    }

    /// From `start` up to, but not including, `end`.
    pub fn between(start: &[u8], end: &[u8]) -> Self {
        let range = (start < end).then(|| KeyRange { start: start.into(), end: Some(end.into()) });
        Self(range.into_iter().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_all(&self) -> bool {
        matches!(&self.0[..], [KeyRange { start, end: None }] if start.is_empty())
    }

    pub fn contains(&self, bytes: &[u8]) -> bool {
        let started = self.0.partition_point(|range| range.start.as_slice() <= bytes);
        self.0[..started].last().is_some_and(|range| range.contains(bytes))
    }

    pub fn ranges(&self) -> &[KeyRange] {
        &self.0
    }

    pub fn into_ranges(self) -> Vec<KeyRange> {
        self.0
    }

    pub fn complement(self) -> Self {
        let mut gaps = Vec::with_capacity(self.0.len() + 1);
        let mut gap_start = Some(Vec::new());
        for KeyRange { start: gap_end, end } in self.0 {
            let start = std::mem::replace(&mut gap_start, end).filter(|start| *start < gap_end);
            gaps.extend(start.map(|start| KeyRange { start, end: Some(gap_end) }));
        }
        gaps.extend(gap_start.map(|start| KeyRange { start, end: None }));
        Self(gaps)
    }

    pub fn or(self, other: Self) -> Self {
        Self::from_iter([self, other])
    }

    pub fn and(self, other: Self) -> Self {
        self.without(other.complement())
    }

    pub fn without(self, other: Self) -> Self {
        self.complement().or(other).complement()
    }
}

/// The union of any sets.
impl FromIterator<Self> for ByteSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self(KeyRange::union(sets.into_iter().flat_map(Self::into_ranges).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings() -> Vec<Vec<u8>> {
        let longer = [0, 1, 255].into_iter().flat_map(|a| [vec![a], vec![a, 0], vec![a, 255]]);
        longer.chain([Vec::new()]).collect()
    }

    #[test]
    fn operations_agree_with_membership() {
        let simple = |bytes: &Vec<u8>| {
            [ByteSet::exactly, ByteSet::with_prefix, ByteSet::starting_at].map(|set| set(bytes))
        };
        let sets: Vec<_> = strings().iter().flat_map(simple).collect();
        for (a, b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
            let (either, both) = (a.clone().or(b.clone()), a.clone().and(b.clone()));
            assert_eq!(either.clone().complement().complement(), either);
            for bytes in strings() {
                assert_eq!(either.contains(&bytes), a.contains(&bytes) || b.contains(&bytes));
                assert_eq!(both.contains(&bytes), a.contains(&bytes) && b.contains(&bytes));
            }
        }
    }
}
