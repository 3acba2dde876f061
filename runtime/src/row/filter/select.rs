//! Filters that pass the live cells of some places.

use super::combine::{chain, interleave, time_range};
use crate::byte_set::ByteSet;
use crate::encoded::KeyRange;
use crate::pattern::{self, ANY_BYTES};
use crate::proto::ColumnRange;
use crate::proto::column_range::{EndQualifier, StartQualifier};
use crate::proto::row_filter::Filter;
use crate::row::Place;
use crate::schema::{Column, Entries};
use crate::time::Timestamp;

/// The cells of these places that are not gone by `now`.
pub(crate) fn select(places: &[Place], now: Timestamp) -> Filter {
    by_family(places, now, |family, places| {
        let mut names: Vec<_> = places.iter().filter_map(|place| place.qualifier()).collect();
        names.sort_unstable();
        names.dedup();
        let whole_maps = places.iter().filter(|place| place.qualifier().is_none());
        let maps: Vec<_> = whole_maps.filter_map(|place| place.column.entries()).collect();
        let covers_family = |map: &&Entries| {
            map.prefix.is_empty()
                && map.suffix.is_empty()
                && map.taken.iter().all(|name| names.binary_search(&&name[..]).is_ok())
        };
        if maps.iter().any(covers_family) {
            return whole_family(family);
        }
        let of_maps = maps.iter().map(|map| columns_in(family, map, &map.qualifiers()));
        interleave(named(family, &names).into_iter().chain(of_maps))
    })
}

/// Every live cell in the families of these places, for when their names do not fit in a filter.
pub(super) fn families(places: &[Place], now: Timestamp) -> Filter {
    by_family(places, now, |family, _| whole_family(family))
}

/// The columns of a map whose names are among `qualifiers`.
pub(crate) fn columns_in(family: &str, map: &Entries, qualifiers: &ByteSet) -> Filter {
    let ranges =
        interleave(qualifiers.ranges().iter().map(|range| column_range(family, range.clone())));
    let fits = (!map.suffix.is_empty()).then(|| {
        let pieces = [&pattern::literal(&map.prefix)[..], ANY_BYTES, &pattern::literal(map.suffix)];
        Filter::ColumnQualifierRegexFilter(pieces.concat())
    });
    chain([ranges].into_iter().chain(fits))
}

/// What `cells` passes in the column's family, less what is gone by `now`.
pub(crate) fn live(cells: Filter, column: &Column, now: Timestamp) -> Filter {
    match column.lifetime.oldest_live(now) {
        Some(oldest) => chain([cells, time_range(Some(oldest), None)]),
        None => cells,
    }
}

fn by_family(
    places: &[Place],
    now: Timestamp,
    within: impl Fn(&str, &[&Place]) -> Filter,
) -> Filter {
    let mut places: Vec<_> = places.iter().collect();
    places.sort_by_key(|place| place.column.family);
    let families = places.chunk_by(|a, b| a.column.family == b.column.family);
    // A family's columns all have one lifetime.
    interleave(
        families.map(|places| live(within(places[0].column.family, places), places[0].column, now)),
    )
}

fn named(family: &str, names: &[&[u8]]) -> Option<Filter> {
    match names {
        [] => None,
        [name] => Some(column_range(family, KeyRange::exact(name))),
        _ => {
            let any = pattern::any_of(names.iter().map(|name| pattern::literal(name)));
            Some(chain([whole_family(family), Filter::ColumnQualifierRegexFilter(any)]))
        }
    }
}

fn whole_family(family: &str) -> Filter {
    // A family's name is ASCII.
    let pattern = pattern::literal(family.as_bytes()).into_iter().map(char::from);
    Filter::FamilyNameRegexFilter(pattern.collect())
}

fn column_range(family: &str, KeyRange { start, end }: KeyRange) -> Filter {
    Filter::ColumnRangeFilter(ColumnRange {
        family_name: family.into(),
        start_qualifier: Some(StartQualifier::StartQualifierClosed(start)),
        end_qualifier: end.map(EndQualifier::EndQualifierOpen),
    })
}
