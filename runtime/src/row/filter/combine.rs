//! Joins filters, and encodes them within Bigtable's limits.

use bytes::Bytes;
use prost::Message;

use crate::encoded::limits;
use crate::proto::row_filter::{Chain, Condition, Filter, Interleave};
use crate::proto::{RowFilter, TimestampRange};
use crate::time::Timestamp;
use crate::{Error, Result};

pub(crate) const LATEST: Filter = Filter::CellsPerColumnLimitFilter(1);
pub(crate) const STRIP: Filter = Filter::StripValueTransformer(true);
pub(crate) const NOTHING: Filter = Filter::BlockAllFilter(true);

/// Bigtable's limit on how deep filters nest.
const DEEPEST: usize = 20;

/// Each filter in turn. Inner chains are flattened, which keeps filters shallow.
pub(crate) fn chain(filters: impl IntoIterator<Item = Filter>) -> Filter {
    let mut members = Vec::new();
    for filter in filters {
        match filter {
            Filter::Chain(inner) => members.extend(inner.filters),
            filter => members.push(wrap(filter)),
        }
    }
    combine(members, |filters| Filter::Chain(Chain { filters }))
}

/// What any of the filters passes. A cell that two pass comes twice.
pub(crate) fn interleave(filters: impl IntoIterator<Item = Filter>) -> Filter {
    combine(filters.into_iter().map(wrap).collect(), |filters| {
        Filter::Interleave(Interleave { filters })
    })
}

/// What `then` passes of a row in which `test` passes a cell, or in which it passes none.
///
/// Google does not promise that the two see the row in the same state.
pub(crate) fn choose(test: Filter, if_matched: bool, then: Filter) -> Filter {
    let then = Some(Box::new(wrap(then)));
    let (true_filter, false_filter) = if if_matched { (then, None) } else { (None, then) };
    let predicate_filter = Some(Box::new(wrap(test)));
    Filter::Condition(Box::new(Condition { predicate_filter, true_filter, false_filter }))
}

/// The cells from `start` up to, but not including, `end`.
pub(crate) fn time_range(start: Option<Timestamp>, end: Option<Timestamp>) -> Filter {
    Filter::TimestampRangeFilter(TimestampRange {
        start_timestamp_micros: start.map_or(0, Timestamp::micros),
        end_timestamp_micros: end.map_or(0, Timestamp::micros),
    })
}

pub(crate) fn encode(filter: Filter, what: &str) -> Result<Bytes> {
    let filter = wrap(filter);
    limits::FILTER.check(filter.encoded_len(), what)?;
    if depth(&filter) > DEEPEST {
        return Err(Error::invalid(format!(
            "{what} is nested deeper than the {DEEPEST} levels that Bigtable allows; alternate \
             `and` and `or` less often"
        )));
    }
    Ok(filter.encode_to_vec().into())
}

fn depth(filter: &RowFilter) -> usize {
    let inner = match &filter.filter {
        Some(Filter::Chain(Chain { filters }) | Filter::Interleave(Interleave { filters })) => {
            filters.iter().map(depth).max()
        }
        Some(Filter::Condition(choice)) => {
            let branches = [&choice.predicate_filter, &choice.true_filter, &choice.false_filter];
            branches.into_iter().flatten().map(|branch| depth(branch)).max()
        }
        _ => None,
    };
    1 + inner.unwrap_or(0)
}

fn wrap(filter: Filter) -> RowFilter {
    RowFilter { filter: Some(filter) }
}

/// Bigtable refuses a chain or interleave of one member.
fn combine(mut members: Vec<RowFilter>, several: fn(Vec<RowFilter>) -> Filter) -> Filter {
    if members.len() > 1 {
        return several(members);
    }
    members.pop().and_then(|only| only.filter).unwrap_or(NOTHING)
}
