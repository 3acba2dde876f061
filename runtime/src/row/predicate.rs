//! The conditions of a conditional write, as one filter.

use bytes::Bytes;

use super::filter::{self, LATEST, Names, chain, interleave, select, wrap};
use super::{PlannedColumn, Schema};
use crate::error::Result;
use crate::time::Timestamp;
use crate::wire::data::ValueRange;
use crate::wire::data::row_filter::{Condition, Filter};
use crate::wire::data::value_range::{EndValue, StartValue};

const TOO_LARGE: &str = "the condition, which holds column names and each compared value twice,";

pub(crate) struct Predicate {
    filter: Filter,
    /// Whether the predicate holds when the filter passes a cell, or when it passes none.
    pub holds_if_matched: bool,
    /// Whether it can hold only in a row that has a witness's cell.
    proves_witness: bool,
}

impl Predicate {
    pub fn absent(schema: &Schema, now: Timestamp) -> Self {
        Self::exists_and(schema, now, Vec::new()).not()
    }

    /// The entity exists, as a load would judge it, and all the conditions hold.
    pub fn exists_and(schema: &Schema, now: Timestamp, mut conditions: Vec<Self>) -> Self {
        let vital: Vec<_> = schema.sorted_columns().filter(|column| column.is_vital()).collect();
        if !vital.is_empty() {
            // With one cell a column, something is left after skipping all but one only if every
            // column is there.
            let skip =
                (vital.len() > 1).then(|| Filter::CellsPerRowOffsetFilter(vital.len() as i32 - 1));
            let proves_witness = vital.iter().any(|column| column.is_witness);
            let filter = chain([select(vital, Names::Exact, now), LATEST].into_iter().chain(skip));
            conditions.push(Self { filter, holds_if_matched: true, proves_witness });
        }
        let proof = match conditions.iter().position(|condition| condition.proves_witness) {
            Some(position) => conditions.remove(position).filter,
            None => select(
                schema.sorted_columns().filter(|column| column.is_witness),
                Names::Exact,
                now,
            ),
        };
        let filter = chain(conditions.into_iter().map(Self::into_gate).chain([proof]));
        Self { filter, holds_if_matched: true, proves_witness: true }
    }

    /// The column's latest live cell holds one of `values`, where `None` stands for no cell.
    pub fn holds_one_of(
        column: &PlannedColumn,
        now: Timestamp,
        values: &[Option<Vec<u8>>],
    ) -> Self {
        let latest = chain([select([column], Names::Exact, now), LATEST]);
        let equal: Vec<_> = values.iter().flatten().map(|value| equals(value)).collect();
        if !values.contains(&None) {
            let filter = chain([latest, interleave(equal)]);
            return Self { filter, holds_if_matched: true, proves_witness: column.is_witness };
        }
        // No filter matches a missing cell, so look for a cell that holds anything else.
        let differs = (!equal.is_empty()).then(|| gate(interleave(equal), false));
        Self {
            filter: chain([latest].into_iter().chain(differs)),
            holds_if_matched: false,
            proves_witness: false,
        }
    }

    /// This predicate, which holds on a match, and none of the columns has a cell after `time`.
    pub fn and_none_after(self, columns: &[&PlannedColumn], time: Timestamp) -> Self {
        if columns.is_empty() || time.next() == time {
            return self;
        }
        let later = chain([all_cells(columns), filter::since(time.next())]);
        Self { filter: chain([gate(later, false), self.filter]), ..self }
    }

    /// A read's filter that gives the columns' newest cells, without values, if this holds.
    pub fn then_times_of(self, columns: &[&PlannedColumn]) -> Result<Bytes> {
        let strip = Filter::StripValueTransformer(true);
        filter::encode(chain([self.into_gate(), all_cells(columns), LATEST, strip]), TOO_LARGE)
    }

    pub fn not(self) -> Self {
        Self {
            filter: self.filter,
            holds_if_matched: !self.holds_if_matched,
            proves_witness: false,
        }
    }

    pub fn encode(self) -> Result<Bytes> {
        filter::encode(self.filter, TOO_LARGE)
    }

    fn into_gate(self) -> Filter {
        gate(self.filter, self.holds_if_matched)
    }
}

/// At the earliest time, nothing has expired.
fn all_cells(columns: &[&PlannedColumn]) -> Filter {
    select(columns.iter().copied(), Names::Exact, Timestamp::EARLIEST)
}

/// Passes all of its input or none, depending on whether `test` matches. A chain of gates is a
/// conjunction that is no deeper for being longer.
fn gate(test: Filter, open_if_matched: bool) -> Filter {
    let open = |open: bool| open.then(|| Box::new(wrap(Filter::PassAllFilter(true))));
    Filter::Condition(Box::new(Condition {
        predicate_filter: Some(Box::new(wrap(test))),
        true_filter: open(open_if_matched),
        false_filter: open(!open_if_matched),
    }))
}

/// A range needs no escaping, and an open end keeps that bound from ever being empty.
fn equals(value: &[u8]) -> Filter {
    Filter::ValueRangeFilter(ValueRange {
        start_value: Some(StartValue::StartValueClosed(value.to_vec())),
        end_value: Some(EndValue::EndValueOpen([value, &[0]].concat())),
    })
}
