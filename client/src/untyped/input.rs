//! Checks a user's keys, filters and mutations against Bigtable's limits, and encodes them.

use bytes::Bytes;
use prost::Message;

use crate::error::{Error, Result};
use crate::limits;
use crate::proto::mutation::Mutation as Change;
use crate::proto::read_modify_write_rule::Rule;
use crate::proto::row_filter::{Chain, Filter, Interleave};
use crate::proto::row_range::{EndKey, StartKey};
use crate::proto::{Mutation, ReadModifyWriteRule, RowFilter, RowRange, RowSet};
use crate::wire::{KeyRange, KeyRanges, Mutations};
use crate::write::Delivery;

/// The timestamp that stands for the server's time.
const SERVER_TIME: i64 = -1;

pub fn key(key: &[u8]) -> Result<&[u8]> {
    if key.is_empty() {
        return Err(Error::invalid("a row key cannot be empty"));
    }
    limits::ROW_KEY.check(key.len(), "the key")?;
    Ok(key)
}

pub fn filter(filter: Option<RowFilter>) -> Result<Bytes> {
    let Some(filter) = filter else { return Ok(Bytes::new()) };
    if nests_deeper_than(&filter, limits::FILTER_DEPTH) {
        return Err(Error::invalid(format!(
            "the filter nests deeper than Bigtable's limit of {} levels",
            limits::FILTER_DEPTH
        )));
    }
    limits::FILTER.check(filter.encoded_len(), "the filter")?;
    Ok(filter.encode_to_vec().into())
}

fn nests_deeper_than(filter: &RowFilter, levels: usize) -> bool {
    let too_deep = |member: &RowFilter| levels == 0 || nests_deeper_than(member, levels - 1);
    match &filter.filter {
        Some(Filter::Chain(Chain { filters }) | Filter::Interleave(Interleave { filters })) => {
            filters.iter().any(too_deep)
        }
        Some(Filter::Condition(condition)) => {
            let parts =
                [&condition.predicate_filter, &condition.true_filter, &condition.false_filter];
            parts.into_iter().flatten().any(|part| too_deep(part))
        }
        _ => false,
    }
}

pub fn rows(rows: RowSet) -> Result<KeyRanges> {
    let keys = rows.row_keys.iter().map(|row_key| key(row_key).map(KeyRange::exact));
    keys.chain(rows.row_ranges.into_iter().map(range)).collect()
}

fn range(range: RowRange) -> Result<KeyRange> {
    let (start, skips_start) = match range.start_key {
        Some(StartKey::StartKeyOpen(key)) => (key, true),
        Some(StartKey::StartKeyClosed(key)) => (key, false),
        None => (Vec::new(), false),
    };
    let (end, holds_end) = match range.end_key {
        Some(EndKey::EndKeyClosed(key)) => (key, true),
        Some(EndKey::EndKeyOpen(key)) => (key, false),
        None => (Vec::new(), false),
    };
    limits::ROW_KEY.check(start.len().max(end.len()), "a bound of the range")?;
    let moved = |mut key: Vec<u8>, to_next: bool| {
        key.extend(to_next.then_some(0));
        key
    };
    // To Bigtable, an empty end is no end.
    let end = (!end.is_empty()).then(|| moved(end, holds_end));
    Ok(KeyRange { start: moved(start, skips_start), end })
}

/// Encodes mutations, and says whether they can be applied twice to the same effect.
pub fn mutations(
    mut out: Mutations<'_>,
    mutations: impl IntoIterator<Item = Mutation>,
) -> Result<Delivery> {
    let mut delivery = Delivery::Repeatable;
    for mutation in mutations {
        match &mutation.mutation {
            None => return Err(Error::invalid("a `Mutation` is empty; set its `mutation` field")),
            Some(Change::SetCell(set)) => {
                check_cell(&set.column_qualifier, &set.value)?;
                if set.timestamp_micros == SERVER_TIME {
                    delivery = Delivery::Once;
                }
            }
            Some(Change::DeleteFromColumn(delete)) => check_cell(&delete.column_qualifier, &[])?,
            Some(Change::AddToCell(_) | Change::MergeToCell(_)) => delivery = Delivery::Once,
            Some(Change::DeleteFromFamily(_) | Change::DeleteFromRow(_)) => {}
        }
        out.push(&mutation);
        limits::MUTATIONS.check(out.count(), "this write")?;
        limits::ROW_WRITE.check(out.size(), "this write")?;
    }
    Ok(delivery)
}

pub fn require_mutations(out: &Mutations<'_>) -> Result<()> {
    match out.count() {
        0 => Err(Error::invalid("a write needs at least one mutation")),
        _ => Ok(()),
    }
}

pub fn rules(
    rules: impl IntoIterator<Item = ReadModifyWriteRule>,
) -> Result<Vec<ReadModifyWriteRule>> {
    let (mut checked, mut size) = (Vec::new(), 0);
    for rule in rules {
        match &rule.rule {
            None => return Err(Error::invalid("a rule is empty; set its `rule` field")),
            Some(Rule::AppendValue(value)) => check_cell(&rule.column_qualifier, value)?,
            Some(Rule::IncrementAmount(_)) => check_cell(&rule.column_qualifier, &[])?,
        }
        size += rule.encoded_len();
        checked.push(rule);
        limits::MUTATIONS.check(checked.len(), "this write")?;
        limits::ROW_WRITE.check(size, "this write")?;
    }
    if checked.is_empty() {
        return Err(Error::invalid("`read_modify_write_row` needs at least one rule"));
    }
    Ok(checked)
}

fn check_cell(qualifier: &[u8], value: &[u8]) -> Result<()> {
    limits::QUALIFIER.check(qualifier.len(), "a qualifier")?;
    limits::CELL.check(value.len(), "a value")
}
