//! Turns bounds on a key's parts into ranges of stored keys.
//!
//! The two orders differ. As tuples, `("a", 2)` comes before `("a1", 1)`; as keys under
//! `{name}:{n}`, `a1:1` comes before `a:2`, because `1` sorts before `:`.

use std::cmp::Ordering;

use prost::Message;

use super::shape::Width;
use super::{Layout, Part, Parts};
use crate::byte_set::ByteSet;
use crate::encoded::limits;
use crate::{Error, Result};

/// Each byte of a bound can take a range of its own. Past this many, the client tests the keys.
const MOST_EXACT_BYTES: usize = 128;

/// Which keys an edge keeps, among those whose first parts are not its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, prost::Enumeration)]
pub enum Side {
    /// None: the edge is a prefix.
    Neither = 0,
    /// The greater ones: it is a lower bound.
    Above = 1,
    /// The lesser ones: it is an upper bound.
    Below = 2,
}

/// One bound of a scan, or its prefix. A shard carries it as a message.
#[derive(Clone, Message)]
pub(crate) struct Edge {
    /// The bytes of a key's first parts.
    #[prost(bytes = "vec", repeated, tag = "1")]
    parts: Vec<Vec<u8>>,
    #[prost(enumeration = "Side", tag = "2")]
    side: i32,
    /// Whether it keeps the keys that start with these very parts.
    #[prost(bool, tag = "3")]
    is_inclusive: bool,
}

/// All the edges of a scan.
#[derive(Clone, Default)]
pub(crate) struct Edges {
    pub all: Vec<Edge>,
}

impl Edges {
    /// The stored keys that the scan must read.
    pub fn keys(&self, layout: &Layout) -> Result<ByteSet> {
        self.all.iter().try_for_each(|edge| self.check_order(edge, layout))?;
        let sets = self.all.iter().map(|edge| edge.keys(layout));
        Ok(sets
            .reduce(ByteSet::and)
            .unwrap_or_else(|| ByteSet::with_prefix(layout.leading.as_bytes())))
    }

    /// Whether [`keys`](Self::keys) holds others too, so that each row must be tested.
    pub fn need_testing(&self, layout: &Layout) -> bool {
        let is_long = |edge: &Edge| edge.parts.iter().any(|part| part.len() > MOST_EXACT_BYTES);
        self.all.iter().any(|edge| layout.rest.is_some() || is_long(edge))
    }

    pub fn keep(&self, key: &Parts<'_>) -> bool {
        self.all.iter().all(|edge| {
            match key
                .iter()
                .take(edge.parts.len())
                .copied()
                .cmp(edge.parts.iter().map(Vec::as_slice))
            {
                Ordering::Equal => edge.is_inclusive,
                Ordering::Greater => edge.side() == Side::Above,
                Ordering::Less => edge.side() == Side::Below,
            }
        })
    }

    /// A part whose bytes do not keep its order may be in a bound only if the scan holds it, and
    /// the parts before it, to one value.
    fn check_order(&self, edge: &Edge, layout: &Layout) -> Result<()> {
        let mut parts = layout.parts.iter().take(edge.parts.len()).enumerate();
        let Some((last, part)) = parts.rfind(|(_, part)| !part.shape.keeps_order) else {
            return Ok(());
        };
        let shuts_out = |side| {
            let mut edges = self.all.iter().filter(|other| other.side() != side);
            edges.any(|other| other.parts.starts_with(&edge.parts[..=last]))
        };
        if shuts_out(Side::Above) && shuts_out(Side::Below) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the key part `{}::{}` cannot be ranged over, because its bytes do not sort as its \
             values do, as with a `{{part:plain}}`, an enum or a codec; give it the same value in \
             both bounds, or fix it with `prefix`",
            layout.entity, part.field
        )))
    }
}

impl Edge {
    pub fn new(parts: Vec<Vec<u8>>, side: Side, is_inclusive: bool) -> Self {
        Self { parts, side: side.into(), is_inclusive }
    }

    pub fn fits_a_key(&self) -> bool {
        self.parts.iter().map(Vec::len).sum::<usize>() <= limits::ROW_KEY.max
    }

    fn keys(&self, layout: &Layout) -> ByteSet {
        // The keys that agree with the edge so far all start with `stem`.
        let (mut stem, mut sets) = (layout.leading.as_bytes().to_vec(), Vec::new());
        for (index, (part, bound)) in layout.parts.iter().zip(&self.parts).enumerate() {
            let level =
                Level { stem: &stem, part, bound, is_last: index + 1 == layout.parts.len() };
            match self.side() {
                Side::Neither => {}
                Side::Above => sets.extend([level.greater(), level.unsettled()]),
                Side::Below => sets.extend([level.less(), level.unsettled()]),
            }
            if self.is_inclusive && index + 1 == self.parts.len() {
                sets.push(level.equal());
            }
            stem = level.through(bound);
        }
        sets.into_iter().collect()
    }
}

/// One part of a bound, among the keys that agree with the bound in the parts before it.
struct Level<'a> {
    stem: &'a [u8],
    part: &'a Part,
    bound: &'a [u8],
    is_last: bool,
}

impl Level<'_> {
    /// The start of the keys in which the part is `value`.
    fn through(&self, value: &[u8]) -> Vec<u8> {
        [self.stem, value, self.part.then.as_bytes()].concat()
    }

    fn equal(&self) -> ByteSet {
        let start = self.through(self.bound);
        if self.is_last { ByteSet::exactly(&start) } else { ByteSet::with_prefix(&start) }
    }

    fn less(&self) -> ByteSet {
        let by_bytes = ByteSet::between(self.stem, &[self.stem, self.bound].concat());
        let shorter = self.late_lengths().take_while(|&length| length < MOST_EXACT_BYTES);
        let shorter =
            shorter.map(|length| ByteSet::with_prefix(&self.through(&self.bound[..length])));
        shorter.chain([by_bytes]).collect()
    }

    /// The keys that `less` and `greater` may put on the wrong side.
    fn unsettled(&self) -> ByteSet {
        let length = self.late_lengths().find(|&length| length >= MOST_EXACT_BYTES);
        let start = length.map(|length| [self.stem, &self.bound[..length]].concat());
        start.map(|start| ByteSet::with_prefix(&start)).unwrap_or_default()
    }

    /// A value that the bound starts with is less. At these lengths, its key can sort later.
    fn late_lengths(&self) -> impl Iterator<Item = usize> {
        let next = self.part.then.bytes().next();
        let sorts_by_bytes = self.part.shape.is_fixed() || (self.is_last && next.is_none());
        (0..self.bound.len()).filter(move |&length| {
            !sorts_by_bytes && next.is_none_or(|next| next >= self.bound[length])
        })
    }

    fn greater(&self) -> ByteSet {
        let all = ByteSet::with_prefix(self.stem);
        if self.part.shape.width == Width::Rest {
            // What looks like its separator may be more of the part, so nothing can be left out.
            return all.and(ByteSet::starting_at(&[self.stem, self.bound].concat()));
        }
        all.without(self.less().or(self.equal()))
    }
}

#[cfg(test)]
mod tests;
