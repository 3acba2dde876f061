//! The row filters that the commands send.

use bigtable_entity_client::proto::column_range::{EndQualifier, StartQualifier};
use bigtable_entity_client::proto::row_filter::{Chain, Filter, Interleave};
use bigtable_entity_client::proto::{ColumnRange, RowFilter, TimestampRange};

use crate::escape;

/// A range holds a name twice, so beyond this length a pattern is the one that fits in a filter.
const LONGEST_NAME_IN_RANGE: usize = 8 << 10;

/// One column, or a whole family.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Columns {
    pub family: String,
    pub qualifier: Option<Vec<u8>>,
}

impl Columns {
    pub fn family(name: &str) -> Self {
        Self { family: name.into(), qualifier: None }
    }

    pub fn filter(&self) -> RowFilter {
        match &self.qualifier {
            Some(qualifier) => column(&self.family, qualifier),
            None => range(&self.family, None, None),
        }
    }

    /// The argument of `prune` that names these columns.
    pub fn flag(&self) -> String {
        match &self.qualifier {
            Some(qualifier) => escape::flag("column", &escape::column(&self.family, qualifier)),
            None => escape::flag("family", &escape::show(self.family.as_bytes())),
        }
    }
}

pub fn of(filter: Filter) -> RowFilter {
    RowFilter { filter: Some(filter) }
}

pub fn chain(filters: impl IntoIterator<Item = RowFilter>) -> RowFilter {
    combine(filters, |filters| Filter::Chain(Chain { filters }))
}

pub fn interleave(filters: impl IntoIterator<Item = RowFilter>) -> RowFilter {
    combine(filters, |filters| Filter::Interleave(Interleave { filters }))
}

/// Bigtable refuses a chain or an interleave of one.
fn combine(
    filters: impl IntoIterator<Item = RowFilter>,
    many: impl FnOnce(Vec<RowFilter>) -> Filter,
) -> RowFilter {
    match <[RowFilter; 1]>::try_from(Vec::from_iter(filters)) {
        Ok([only]) => only,
        Err(filters) => of(many(filters)),
    }
}

pub fn column(family: &str, qualifier: &[u8]) -> RowFilter {
    // An empty end of a range may be read as no end.
    if qualifier.is_empty() {
        return range(family, None, Some(EndQualifier::EndQualifierOpen(vec![0])));
    }
    if qualifier.len() > LONGEST_NAME_IN_RANGE {
        let pattern = of(Filter::ColumnQualifierRegexFilter(literal_pattern(qualifier)));
        return chain([range(family, None, None), pattern]);
    }
    let start = StartQualifier::StartQualifierClosed(qualifier.into());
    range(family, Some(start), Some(EndQualifier::EndQualifierClosed(qualifier.into())))
}

pub fn columns_after(family: &str, qualifier: &[u8]) -> RowFilter {
    let next = [qualifier, &[0]].concat();
    range(family, Some(StartQualifier::StartQualifierClosed(next)), None)
}

fn range(family: &str, start: Option<StartQualifier>, end: Option<EndQualifier>) -> RowFilter {
    let range =
        ColumnRange { family_name: family.into(), start_qualifier: start, end_qualifier: end };
    of(Filter::ColumnRangeFilter(range))
}

/// The RE2 pattern that matches only these bytes.
fn literal_pattern(bytes: &[u8]) -> Vec<u8> {
    let escaped = bytes.iter().flat_map(|&byte| match byte {
        0 => br"\x00".to_vec(),
        _ if br"\.+*?()|[]{}^$".contains(&byte) => vec![b'\\', byte],
        _ => vec![byte],
    });
    escaped.collect()
}

/// The cells at `micros` or later.
pub fn since(micros: i64) -> RowFilter {
    let range = TimestampRange { start_timestamp_micros: micros, end_timestamp_micros: 0 };
    of(Filter::TimestampRangeFilter(range))
}

/// The cells before `micros`, if there can be any: an end of 0 would mean no end.
pub fn before(micros: i64) -> Option<RowFilter> {
    let range = TimestampRange { start_timestamp_micros: 0, end_timestamp_micros: micros };
    (micros > 0).then(|| of(Filter::TimestampRangeFilter(range)))
}
