//! Builds the filters that select an entity's cells.

mod combine;
mod select;

use bytes::Bytes;
pub(crate) use combine::{LATEST, NOTHING, STRIP, chain, choose, encode, interleave, time_range};
pub(crate) use select::{columns_in, live, select};

use super::Place;
use crate::Result;
use crate::proto::row_filter::Filter;
use crate::schema::{Column, Schema};
use crate::time::Timestamp;

/// What a read wants of each row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    /// The latest live cell of each of the entity's columns.
    Entity,
    /// As few cells as show whether the entity exists, with no values.
    Existence,
}

/// Which rows a read wants, among those that it names.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keys {
    All,
    /// Those that are not plainly another layout's.
    OwnLayout,
}

/// The filter of a read at `now`. It may pass cells that expired within the last second, and
/// columns that are not the entity's, all of which the decoder drops. So it is seldom built anew.
#[inline]
pub(crate) fn read(
    schema: &'static Schema,
    wanted: Wanted,
    keys: Keys,
    now: Timestamp,
) -> Result<Bytes> {
    let second = if schema.has_expiry { now.start_of_second() } else { Timestamp::EARLIEST };
    let sort = 2 * wanted as usize + keys as usize;
    schema.filters.get(sort, second, || read_if(schema, wanted, keys, second, |cells| cells))
}

/// As [`read`], where `guard` puts a test of each row around the filter of its cells.
pub(crate) fn read_if(
    schema: &'static Schema,
    wanted: Wanted,
    keys: Keys,
    now: Timestamp,
    guard: impl Fn(Filter) -> Filter,
) -> Result<Bytes> {
    let existence = &schema.existence;
    let places: Vec<Place> = match wanted {
        Wanted::Entity => schema.columns.iter().map(Place::from).collect(),
        Wanted::Existence => {
            existence.any_of.iter().map(|&index| (&schema.columns[index]).into()).collect()
        }
    };
    let whole = |cells: Filter, is_one_enough: bool| {
        let key =
            (keys == Keys::OwnLayout).then(|| Filter::RowKeyRegexFilter(schema.key.pattern()));
        let first = is_one_enough.then_some(Filter::CellsPerRowLimitFilter(1));
        let strip = (wanted == Wanted::Existence).then_some(STRIP);
        let cells = guard(chain([cells, LATEST].into_iter().chain(first).chain(strip)));
        encode(chain(key.into_iter().chain([cells])), "the filter of this read")
    };
    whole(select(&places, now), wanted == Wanted::Existence && !schema.has_expiry)
        .or_else(|_| whole(select::families(&places, now), false))
}

/// The newest live cells of one column.
pub(crate) fn versions(column: &'static Column, now: Timestamp, most: i32) -> Result<Bytes> {
    let cells = select(&[column.into()], now);
    encode(chain([cells, Filter::CellsPerColumnLimitFilter(most)]), "the column's name")
}
