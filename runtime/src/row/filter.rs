//! Builds the filters that select an entity's cells.

use bytes::Bytes;
use prost::Message;

use super::{PlannedColumn, Schema};
use crate::error::Result;
use crate::limits;
use crate::time::Timestamp;
use crate::wire::data::column_range::{EndQualifier, StartQualifier};
use crate::wire::data::row_filter::{Chain, Filter, Interleave};
use crate::wire::data::{ColumnRange, RowFilter, TimestampRange};

pub(super) const LATEST: Filter = Filter::CellsPerColumnLimitFilter(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    Keep,
    Strip,
}

/// The latest live cell of each of the entity's columns.
pub fn load(schema: &Schema, now: Timestamp, values: Values) -> Result<Bytes> {
    let encode_with = |names| {
        let strip = (values == Values::Strip).then_some(Filter::StripValueTransformer(true));
        let cells = select(schema.sorted_columns(), names, now);
        encode(chain([cells, LATEST].into_iter().chain(strip)), "the list of the struct's families")
    };
    // The decoder drops any column that it does not know.
    encode_with(Names::Exact).or_else(|_| encode_with(Names::FamiliesOnly))
}

/// The newest live cells of one column.
pub fn versions(column: &PlannedColumn, now: Timestamp, most: i32) -> Result<Bytes> {
    let cells = select([column], Names::Exact, now);
    encode(chain([cells, Filter::CellsPerColumnLimitFilter(most)]), "the column's name")
}

pub(super) fn encode(filter: Filter, what: &str) -> Result<Bytes> {
    let filter = wrap(filter);
    limits::FILTER.check(filter.encoded_len(), what)?;
    Ok(filter.encode_to_vec().into())
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Names {
    Exact,
    FamiliesOnly,
}

/// The live cells of some columns, which must come grouped by family.
pub(super) fn select<'a>(
    columns: impl IntoIterator<Item = &'a PlannedColumn>,
    names: Names,
    now: Timestamp,
) -> Filter {
    let columns: Vec<_> = columns.into_iter().collect();
    interleave(columns.chunk_by(|a, b| a.family == b.family).map(|group| {
        let family = group[0].family;
        let whole_family = || Filter::FamilyNameRegexFilter(literal(family));
        let qualifiers: Vec<_> = group.iter().filter_map(|column| column.qualifier).collect();
        let named = match qualifiers[..] {
            _ if names == Names::FamiliesOnly => whole_family(),
            [] => whole_family(),
            [qualifier] => Filter::ColumnRangeFilter(ColumnRange {
                family_name: family.into(),
                start_qualifier: Some(StartQualifier::StartQualifierClosed(qualifier.into())),
                end_qualifier: Some(EndQualifier::EndQualifierOpen(
                    [qualifier, "\0"].concat().into(),
                )),
            }),
            _ => chain([
                whole_family(),
                Filter::ColumnQualifierRegexFilter(any_of(&qualifiers).into()),
            ]),
        };
        let oldest = group[0]
            .max_age_millis
            .and_then(|age| Timestamp::from_micros(now.micros() - age * 1000));
        chain([named].into_iter().chain(oldest.map(since)))
    }))
}

pub(super) fn since(start: Timestamp) -> Filter {
    let range = TimestampRange { start_timestamp_micros: start.micros(), end_timestamp_micros: 0 };
    Filter::TimestampRangeFilter(range)
}

/// An RE2 pattern for any of these qualifiers.
fn any_of(names: &[&str]) -> String {
    format!("(?:{})", names.iter().map(|name| literal(name)).collect::<Vec<_>>().join("|"))
}

/// An RE2 pattern that matches only `name`.
fn literal(name: &str) -> String {
    let mut pattern = String::new();
    for character in name.chars() {
        match character {
            '\0' => pattern.push_str(r"\x00"),
            _ if character.is_ascii_punctuation() && character != '_' => {
                pattern.extend(['\\', character]);
            }
            _ => pattern.push(character),
        }
    }
    pattern
}

pub(super) fn wrap(filter: Filter) -> RowFilter {
    RowFilter { filter: Some(filter) }
}

/// Each filter in turn. Inner chains are flattened, which keeps filters shallow.
pub(super) fn chain(filters: impl IntoIterator<Item = Filter>) -> Filter {
    let mut members = Vec::new();
    for filter in filters {
        match filter {
            Filter::Chain(inner) => members.extend(inner.filters),
            filter => members.push(wrap(filter)),
        }
    }
    combine(members, |filters| Filter::Chain(Chain { filters }))
}

/// What any of the filters passes.
pub(super) fn interleave(filters: impl IntoIterator<Item = Filter>) -> Filter {
    combine(filters.into_iter().map(wrap).collect(), |filters| {
        Filter::Interleave(Interleave { filters })
    })
}

/// Bigtable refuses a chain or interleave of one member.
fn combine(mut members: Vec<RowFilter>, several: fn(Vec<RowFilter>) -> Filter) -> Filter {
    if members.len() > 1 {
        return several(members);
    }
    members.pop().and_then(|only| only.filter).unwrap_or(Filter::BlockAllFilter(true))
}
