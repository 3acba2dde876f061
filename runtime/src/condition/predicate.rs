//! A condition as a filter.
//!
//! Bigtable reports only whether a filter passes any cell, so a test either holds on a match, as
//! "this cell is 5" does, or on no match, as "this cell is missing" does. Tests of one sort join
//! with plain filters. Only joining both sorts takes a `Condition` filter, which Google does not
//! promise to be atomic.

use bytes::Bytes;

use super::Test;
use crate::byte_set::ByteSet;
use crate::encoded::KeyRange;
use crate::proto::ValueRange;
use crate::proto::row_filter::Filter;
use crate::proto::value_range::{EndValue, StartValue};
use crate::row::Place;
use crate::row::filter::{
    self, LATEST, NOTHING, STRIP, chain, choose, interleave, select, time_range,
};
use crate::time::Timestamp;
use crate::{Error, Result};

const WHAT: &str = "the condition, which holds column names and each compared value twice,";

#[derive(Clone)]
pub(crate) struct Predicate {
    filter: Filter,
    /// Whether the test holds when the filter passes a cell, or when it passes none.
    pub holds_on_match: bool,
    /// Whether it has no `Condition` filter.
    pub is_plain: bool,
}

impl Predicate {
    pub fn new(test: &Test, now: Timestamp) -> Result<Self> {
        let on_match = |filter| Self { filter, holds_on_match: true, is_plain: true };
        Ok(match test {
            Test::Bytes { place, accepted, if_missing: false } => {
                on_match(latest_in(place, accepted.clone(), now))
            }
            Test::Bytes { place, accepted, if_missing: true } => {
                on_match(latest_in(place, accepted.clone().complement(), now)).not()
            }
            Test::Decoded { place, .. } => return Err(needs_decoding(place)),
            Test::AnyOf { places, after } => {
                let later = after.map(|after| time_range(Some(after.next()), None));
                on_match(chain([select(places, now)].into_iter().chain(later)))
            }
            Test::AllOf { places, by } => {
                let in_time = by.map(|by| time_range(None, Some(by.next())));
                on_match(at_least(
                    places.len(),
                    chain([select(places, now), LATEST].into_iter().chain(in_time)),
                ))
            }
            Test::Not(inner) => Self::new(inner, now)?.not(),
            Test::All(members) => Self::all(
                members.iter().map(|member| Self::new(member, now)).collect::<Result<_>>()?,
            ),
        })
    }

    fn all(members: Vec<Self>) -> Self {
        let is_plain = members.iter().all(|member| member.is_plain);
        let (wanted, unwanted): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|member| member.holds_on_match);
        let any_unwanted = (!unwanted.is_empty())
            .then(|| interleave(unwanted.into_iter().map(|member| member.filter)));
        let all_wanted = match <[_; 1]>::try_from(wanted) {
            Ok([only]) => Some(only.filter),
            Err(none) if none.is_empty() => None,
            Err(several) => {
                let count = several.len();
                let one_cell =
                    |member: Self| chain([member.filter, Filter::CellsPerRowLimitFilter(1)]);
                Some(at_least(count, interleave(several.into_iter().map(one_cell))))
            }
        };
        match (all_wanted, any_unwanted) {
            (Some(filter), None) => Self { filter, holds_on_match: true, is_plain },
            (None, unwanted) => {
                Self { filter: unwanted.unwrap_or(NOTHING), holds_on_match: false, is_plain }
            }
            (Some(wanted), Some(unwanted)) => Self {
                filter: choose(unwanted, false, wanted),
                holds_on_match: true,
                is_plain: false,
            },
        }
    }

    fn not(self) -> Self {
        Self { holds_on_match: !self.holds_on_match, ..self }
    }

    pub fn encode(self) -> Result<Bytes> {
        filter::encode(self.filter, WHAT)
    }

    /// For a read: what `cells` passes of the rows in which the test holds.
    pub fn guard(self, cells: Filter) -> Filter {
        choose(self.filter, self.holds_on_match, cells)
    }
}

impl Test {
    /// The filter of a read that gives all that [`holds`](Self::holds) looks at, and the
    /// timestamps in some `more` places.
    pub fn inputs(&self, more: &[Place], now: Timestamp) -> Result<Bytes> {
        let (mut valued, mut stripped) = (Vec::new(), more.to_vec());
        for leaf in self.leaves() {
            match leaf {
                Self::Bytes { place, accepted, .. } if accepted.is_all() || accepted.is_empty() => {
                    stripped.push(place.clone())
                }
                Self::Bytes { place, .. } | Self::Decoded { place, .. } => {
                    valued.push(place.clone())
                }
                Self::AnyOf { places, .. } | Self::AllOf { places, .. } => {
                    stripped.extend_from_slice(places)
                }
                Self::Not(_) | Self::All(_) => {}
            }
        }
        stripped.retain(|place| !valued.contains(place));
        let latest =
            |places: &[Place]| (!places.is_empty()).then(|| chain([select(places, now), LATEST]));
        let stripped = latest(&stripped).map(|cells| chain([cells, STRIP]));
        filter::encode(interleave(latest(&valued).into_iter().chain(stripped)), WHAT)
    }
}

/// The place's latest live cell, if it holds one of `values`.
fn latest_in(place: &Place, values: ByteSet, now: Timestamp) -> Filter {
    let cells = select(std::slice::from_ref(place), now);
    if values.is_all() {
        return cells;
    }
    // A range needs no escaping.
    let ranges = values.into_ranges().into_iter().map(|KeyRange { start, end }| {
        Filter::ValueRangeFilter(ValueRange {
            start_value: Some(StartValue::StartValueClosed(start)),
            end_value: end.map(EndValue::EndValueOpen),
        })
    });
    chain([cells, LATEST, interleave(ranges)])
}

/// Passes a cell only if `cells` passes `count` or more.
fn at_least(count: usize, cells: Filter) -> Filter {
    let skip = (count > 1).then(|| Filter::CellsPerRowOffsetFilter(count as i32 - 1));
    chain([cells].into_iter().chain(skip))
}

fn needs_decoding(place: &Place) -> Error {
    Error::invalid(format!(
        "{} cannot filter a scan, because its codec may spell one value in several ways; test the \
         scan's items instead, or set `ONE_SPELLING` in a codec of your own that has only one",
        place.column
    ))
}
