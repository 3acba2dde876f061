//! Filters and mutations, in the generated types that `bigtable_rs` uses.

use std::time::{SystemTime, UNIX_EPOCH};

use bigtable_rs::google::bigtable::v2::mutation::{
    AddToCell, DeleteFromColumn, DeleteFromFamily, Mutation as Change, SetCell,
};
use bigtable_rs::google::bigtable::v2::row_filter::{Chain, Filter};
use bigtable_rs::google::bigtable::v2::value::Kind;
use bigtable_rs::google::bigtable::v2::value_range::{EndValue, StartValue};
use bigtable_rs::google::bigtable::v2::{Mutation, RowFilter, TimestampRange, Value, ValueRange};

use crate::samples::FAMILY;

pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64 * 1000
}

pub fn delete(name: &str) -> Mutation {
    let (family_name, column_qualifier) = (FAMILY.into(), name.into());
    let delete = DeleteFromColumn { family_name, column_qualifier, time_range: None };
    Mutation { mutation: Some(Change::DeleteFromColumn(delete)) }
}

pub fn delete_family() -> Mutation {
    Mutation {
        mutation: Some(Change::DeleteFromFamily(DeleteFromFamily { family_name: FAMILY.into() })),
    }
}

pub fn set(name: &str, timestamp_micros: i64, value: Vec<u8>) -> Mutation {
    let (family_name, column_qualifier) = (FAMILY.into(), name.into());
    let set = SetCell { family_name, column_qualifier, timestamp_micros, value };
    Mutation { mutation: Some(Change::SetCell(set)) }
}

pub fn add(name: &str, amount: i64) -> Mutation {
    let value = |kind| Some(Value { kind: Some(kind), r#type: None });
    let add = AddToCell {
        family_name: FAMILY.into(),
        column_qualifier: value(Kind::RawValue(name.into())),
        timestamp: value(Kind::RawTimestampMicros(0)),
        input: value(Kind::IntValue(amount)),
    };
    Mutation { mutation: Some(Change::AddToCell(add)) }
}

pub fn newest() -> RowFilter {
    RowFilter { filter: Some(Filter::CellsPerColumnLimitFilter(1)) }
}

/// The latest cell of each column in the family that matches `columns`, and `then` more steps.
pub fn latest(columns: Option<&str>, then: impl IntoIterator<Item = Filter>) -> RowFilter {
    let steps = [
        Some(Filter::FamilyNameRegexFilter(FAMILY.into())),
        columns.map(|columns| Filter::ColumnQualifierRegexFilter(columns.into())),
        Some(Filter::CellsPerColumnLimitFilter(1)),
    ];
    let filters =
        steps.into_iter().flatten().chain(then).map(|step| RowFilter { filter: Some(step) });
    RowFilter { filter: Some(Filter::Chain(Chain { filters: filters.collect() })) }
}

pub fn equals(value: &[u8]) -> Filter {
    Filter::ValueRangeFilter(ValueRange {
        start_value: Some(StartValue::StartValueClosed(value.into())),
        end_value: Some(EndValue::EndValueClosed(value.into())),
    })
}

pub fn below(value: &[u8]) -> Filter {
    let end_value = Some(EndValue::EndValueOpen(value.into()));
    Filter::ValueRangeFilter(ValueRange { start_value: None, end_value })
}

pub fn since(start_timestamp_micros: i64) -> Filter {
    Filter::TimestampRangeFilter(TimestampRange { start_timestamp_micros, end_timestamp_micros: 0 })
}

pub fn one_bare_cell() -> [Filter; 2] {
    [Filter::CellsPerRowLimitFilter(1), Filter::StripValueTransformer(true)]
}
