//! A condition as a tree, kept in its simplest form.

use std::sync::Arc;

use crate::byte_set::ByteSet;
use crate::encoded::{KeyRange, RawRow};
use crate::row::Place;
use crate::schema::{Existence, Schema};
use crate::time::Timestamp;

/// Gives `None` if it cannot tell.
type TestOfBytes = dyn Fn(&[u8]) -> Option<bool> + Send + Sync;

/// A test of the latest live cell of each of some columns.
#[derive(Clone)]
pub(crate) enum Test {
    /// The cell holds one of these byte strings.
    Bytes {
        place: Place,
        accepted: ByteSet,
        if_missing: bool,
    },
    /// A test that only a decoder can make, because one value has many spellings.
    Decoded {
        place: Place,
        accepts: Arc<TestOfBytes>,
        if_missing: bool,
    },
    /// One of the places has a cell, which is later than `after` if that is given.
    AnyOf {
        places: Vec<Place>,
        after: Option<Timestamp>,
    },
    /// Each of the columns has a cell, which is no later than `by` if that is given.
    AllOf {
        places: Vec<Place>,
        by: Option<Timestamp>,
    },
    Not(Box<Self>),
    All(Vec<Self>),
}

impl Test {
    pub fn constant(holds: bool) -> Self {
        let always = Self::All(Vec::new());
        if holds { always } else { always.not() }
    }

    pub fn bytes(place: Place, accepted: ByteSet, if_missing: bool) -> Self {
        let ignores_cell = if if_missing { accepted.is_all() } else { accepted.is_empty() };
        if ignores_cell {
            Self::constant(if_missing)
        } else {
            Self::Bytes { place, accepted, if_missing }
        }
    }

    pub fn any_of(mut places: Vec<Place>) -> Self {
        match &places[..] {
            [only] if only.qualifier().is_some() => {
                Self::bytes(places.remove(0), ByteSet::all(), false)
            }
            _ => Self::AnyOf { places, after: None },
        }
    }

    /// The write form of the test of existence.
    pub fn exists(schema: &'static Schema, existence: &Existence) -> Self {
        let place = |&index: &usize| Place::from(&schema.columns[index]);
        let all = match &existence.all_of[..] {
            [] => Self::constant(true),
            [only] => Self::any_of(vec![place(only)]),
            several => Self::AllOf { places: several.iter().map(place).collect(), by: None },
        };
        Self::all([all, Self::any_of(existence.any_of.iter().map(place).collect())])
    }

    pub fn not(self) -> Self {
        match self {
            Self::Bytes { place, accepted, if_missing } => {
                Self::Bytes { place, accepted: accepted.complement(), if_missing: !if_missing }
            }
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    /// Tests of one column's bytes become one, and a test that another implies is dropped.
    pub fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        let mut members = Vec::new();
        for test in tests {
            match test {
                Self::All(inner) if members.is_empty() => members = inner,
                Self::All(inner) => inner.into_iter().for_each(|test| test.join(&mut members)),
                test => test.join(&mut members),
            }
        }
        if members.iter().any(|member| member.as_constant() == Some(false)) {
            return Self::constant(false);
        }
        let implied = members.iter().position(|member| match member {
            Self::AnyOf { places, after: None } => {
                let mut needed = members.iter().flat_map(Self::needed_places);
                needed.any(|needed| places.iter().any(|place| place.covers(needed)))
            }
            _ => false,
        });
        if let Some(implied) = implied {
            members.remove(implied);
        }
        if members.len() == 1 { members.remove(0) } else { Self::All(members) }
    }

    fn join(self, members: &mut Vec<Self>) {
        let Self::Bytes { place, accepted, if_missing } = self else { return members.push(self) };
        let same = members.iter().position(
            |member| matches!(member, Self::Bytes { place: other, .. } if *other == place),
        );
        let same = same.map(|same| members.remove(same));
        members.push(match same {
            Some(Self::Bytes { accepted: also, if_missing: also_if_missing, .. }) => {
                Self::bytes(place, accepted.and(also), if_missing && also_if_missing)
            }
            _ => Self::Bytes { place, accepted, if_missing },
        });
    }

    pub fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(members) if members.is_empty() => Some(true),
            Self::Not(inner) => inner.as_constant().map(|holds| !holds),
            _ => None,
        }
    }

    /// Whether it plainly fails without a cell in this place.
    pub fn needs_cell_in(&self, place: &Place) -> bool {
        match self {
            Self::All(members) => members.iter().any(|member| member.needs_cell_in(place)),
            other => other.needed_places().contains(place),
        }
    }

    fn needed_places(&self) -> &[Place] {
        match self {
            Self::Bytes { place, if_missing: false, .. } => std::slice::from_ref(place),
            Self::AllOf { places, .. } => places,
            _ => &[],
        }
    }

    /// A filter for it takes at least this many bytes.
    pub fn least_size(&self) -> usize {
        const FRAMING: usize = 4;
        let size = |range: &KeyRange| range.start.len() + range.end.as_ref().map_or(0, Vec::len);
        match self {
            Self::Bytes { accepted, .. } => {
                accepted.ranges().iter().map(size).sum::<usize>() + FRAMING
            }
            Self::Not(inner) => inner.least_size(),
            Self::All(members) => members.iter().map(Self::least_size).sum(),
            _ => FRAMING,
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::Not(inner) => 1 + inner.depth(),
            Self::All(members) => 1 + members.iter().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The tests that are not made of others.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.leaves(),
            Self::All(members) => members.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The first place that Bigtable cannot test by itself.
    pub fn decoded_place(&self) -> Option<&Place> {
        self.leaves().into_iter().find_map(|leaf| match leaf {
            Self::Decoded { place, .. } => Some(place),
            _ => None,
        })
    }

    /// The first place in `row` whose cell a [`Decoded`](Self::Decoded) test cannot settle.
    pub fn undecided_place(&self, row: &RawRow, now: Timestamp) -> Option<&Place> {
        self.leaves().into_iter().find_map(|leaf| {
            let Self::Decoded { place, accepts, .. } = leaf else { return None };
            accepts(place.cells_in(row, now).next()?.value).is_none().then_some(place)
        })
    }

    /// Whether it holds for a row that has only the latest cell of each column.
    pub fn holds(&self, row: &RawRow, now: Timestamp) -> bool {
        let latest = |place: &Place, accepts: &dyn Fn(&[u8]) -> bool| {
            place.cells_in(row, now).next().map(|cell| accepts(cell.value))
        };
        let has_cell = |place: &Place, fits: &dyn Fn(i64) -> bool| {
            place.cells_in(row, now).any(|cell| fits(cell.micros))
        };
        match self {
            Self::Bytes { place, accepted, if_missing } => {
                latest(place, &|bytes| accepted.contains(bytes)).unwrap_or(*if_missing)
            }
            Self::Decoded { place, accepts, if_missing } => {
                latest(place, &|bytes| accepts(bytes) == Some(true)).unwrap_or(*if_missing)
            }
            Self::AnyOf { places, after } => places.iter().any(|place| {
                has_cell(place, &|micros| after.is_none_or(|after| micros > after.micros()))
            }),
            Self::AllOf { places, by } => places
                .iter()
                .all(|place| has_cell(place, &|micros| by.is_none_or(|by| micros <= by.micros()))),
            Self::Not(inner) => !inner.holds(row, now),
            Self::All(members) => members.iter().all(|member| member.holds(row, now)),
        }
    }

    /// A test that Bigtable can make. Each [`Decoded`](Self::Decoded) one is settled from `row`,
    /// and in its stead the cell must still hold the bytes that settled it.
    pub fn settled_by(self, row: &RawRow, now: Timestamp) -> Self {
        let mut unchanged = Vec::new();
        let settled = self.rewrite(false, &mut |leaf, _| {
            let Self::Decoded { place, .. } = &leaf else { return leaf };
            let stored = place.cells_in(row, now).next().map(|cell| ByteSet::exactly(cell.value));
            let if_missing = stored.is_none();
            unchanged.push(Self::bytes(place.clone(), stored.unwrap_or_default(), if_missing));
            Self::constant(leaf.holds(row, now))
        });
        Self::all([settled].into_iter().chain(unchanged))
    }

    /// Has it count as missing the cells that an expired entity, or group, has left behind.
    pub fn ignoring_remains(self, schema: &'static Schema) -> Self {
        self.rewrite(false, &mut |leaf, _| {
            let (places, if_missing) = match &leaf {
                Self::Bytes { place, if_missing, .. } | Self::Decoded { place, if_missing, .. } => {
                    (std::slice::from_ref(place), *if_missing)
                }
                Self::AnyOf { places, .. } | Self::AllOf { places, .. } => (&places[..], false),
                Self::Not(_) | Self::All(_) => return leaf,
            };
            // A group's columns are adjacent, so what its first and last need, all do.
            let (Some(first), Some(last)) = (places.first(), places.last()) else { return leaf };
            let needed = schema.needed_by(first.column.index).filter(|needed| {
                schema.needed_by(last.column.index).any(|also| also.index == needed.index)
            });
            let shows = needed.map(|column| Self::any_of(vec![column.into()]));
            if if_missing {
                Self::all([leaf.not()].into_iter().chain(shows)).not()
            } else {
                Self::all([leaf].into_iter().chain(shows))
            }
        })
    }

    /// A test that agrees with this one wherever the `presumed` places have a cell, and elsewhere
    /// never holds unless this one does. It has fewer cells that must be missing.
    pub fn presuming(self, presumed: &dyn Fn(&Place) -> bool) -> Self {
        self.rewrite(false, &mut |leaf, is_negated| match leaf {
            Self::Bytes { place, accepted, .. } if presumed(&place) => {
                Self::bytes(place, accepted, is_negated)
            }
            Self::AnyOf { places, after: after @ Some(_) } if is_negated => {
                let (present, others): (Vec<_>, Vec<_>) = places.into_iter().partition(presumed);
                let none_later = [
                    (!present.is_empty()).then_some(Self::AllOf { places: present, by: after }),
                    (!others.is_empty()).then(|| Self::AnyOf { places: others, after }.not()),
                ];
                Self::all(none_later.into_iter().flatten()).not()
            }
            leaf => leaf,
        })
    }

    /// Replaces each leaf. `change` is told whether an odd number of `Not`s stand above it.
    fn rewrite(self, is_negated: bool, change: &mut dyn FnMut(Self, bool) -> Self) -> Self {
        match self {
            Self::Not(inner) => inner.rewrite(!is_negated, change).not(),
            Self::All(members) => {
                Self::all(members.into_iter().map(|member| member.rewrite(is_negated, change)))
            }
            leaf => change(leaf, is_negated),
        }
    }
}
