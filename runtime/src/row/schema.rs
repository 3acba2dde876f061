//! What the runtime works out once for each entity type.

#![allow(missing_docs, reason = "public only for generated code")]

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use bytes::Bytes;

use super::{Column, Description, Retention, Strategy, filter};
use crate::error::Result;
use crate::key::Layout;
use crate::time::Timestamp;
use crate::wire::data::TimestampRange;
use crate::wire::{ColumnName, Deletion};

/// The static that the derive keeps a schema in.
pub struct SchemaCell(OnceLock<Schema>);

impl SchemaCell {
    pub const fn empty() -> Self {
        Self(OnceLock::new())
    }

    pub fn get(&self, description: &'static Description) -> &Schema {
        self.0.get_or_init(|| Schema::new(description))
    }
}

pub struct Schema {
    pub(crate) entity: &'static str,
    pub(crate) table: &'static str,
    pub(crate) key: Layout,
    /// In the order of the fields, which is how tokens index them.
    pub(crate) columns: Vec<PlannedColumn>,
    /// Indexes into `columns`, by family and then qualifier.
    pub(super) by_name: Vec<usize>,
    pub(super) retention: &'static [Retention],
    pub(crate) revision: Option<usize>,
    /// About how many bytes a save's mutations take when its values are short.
    pub(crate) write_size: usize,
    /// The filter of a load, unless it depends on the time.
    fixed_filter: Option<Result<Bytes>>,
}

pub(crate) struct PlannedColumn {
    column: &'static Column,
    entity: &'static str,
    pub name: ColumnName,
    pub delete_all: Deletion,
    /// The delete that goes before a new value, where it is not `delete_all`.
    pub delete_dated: Option<Deletion>,
    pub max_age_millis: Option<i64>,
    /// Whether a cell here shows that the entity exists.
    pub is_witness: bool,
}

impl PlannedColumn {
    fn new(description: &'static Description, column: &'static Column, is_witness: bool) -> Self {
        let Column { family, qualifier, strategy, .. } = *column;
        let delete = |range| match qualifier {
            Some(qualifier) => Deletion::column(family, qualifier.as_bytes(), range),
            None => Deletion::family(family),
        };
        let dated = TimestampRange {
            start_timestamp_micros: Timestamp::EARLIEST.micros(),
            end_timestamp_micros: 0,
        };
        let retention = description.retention.iter().find(|rule| rule.family == family);
        Self {
            column,
            entity: description.entity,
            name: ColumnName::new(family, qualifier.unwrap_or_default().as_bytes()),
            delete_all: delete(None),
            delete_dated: (strategy == Strategy::TimestampZero).then(|| delete(Some(dated))),
            max_age_millis: retention.and_then(|rule| rule.max_age_millis),
            is_witness,
        }
    }

    /// Whether the entity is absent without this column. Collection could remove it at any time,
    /// and the answer must be the same before and after.
    pub fn is_vital(&self) -> bool {
        self.required && self.max_age_millis.is_some()
    }

    /// The column's name for ordering, where a map comes first in its family.
    pub(super) fn sort_key(&self) -> (&'static [u8], &'static [u8]) {
        (self.column.family.as_bytes(), self.column.qualifier.unwrap_or_default().as_bytes())
    }
}

impl Deref for PlannedColumn {
    type Target = Column;

    fn deref(&self) -> &Column {
        self.column
    }
}

impl fmt::Display for PlannedColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}::{}`", self.entity, self.field)
    }
}

impl Schema {
    fn new(description: &'static Description) -> Self {
        let is_saved =
            |column: &Column| !matches!(column.strategy, Strategy::Counter | Strategy::ReadOnly);
        let any_saved = description.columns.iter().any(is_saved);
        let plan = |column| PlannedColumn::new(description, column, is_saved(column) || !any_saved);
        let columns: Vec<_> = description.columns.iter().map(plan).collect();

        let mut by_name: Vec<_> = (0..columns.len()).collect();
        by_name.sort_by_key(|&index| columns[index].sort_key());
        let mut schema = Self {
            entity: description.entity,
            table: description.table,
            key: Layout::new(description.entity, &description.key),
            by_name,
            retention: description.retention,
            revision: columns.iter().position(|column| column.strategy == Strategy::Revision),
            write_size: columns.iter().map(|column| 2 * column.name.len() + 48).sum(),
            fixed_filter: None,
            columns,
        };
        if schema.columns.iter().all(|column| column.max_age_millis.is_none()) {
            schema.fixed_filter =
                Some(filter::load(&schema, Timestamp::EARLIEST, filter::Values::Keep));
        }
        schema
    }

    pub(crate) fn sorted_columns(&self) -> impl Iterator<Item = &PlannedColumn> {
        self.by_name.iter().map(|&index| &self.columns[index])
    }

    /// The encoded filter that gives the latest live cell of each column.
    pub(crate) fn load_filter(&self, now: impl FnOnce() -> Timestamp) -> Result<Bytes> {
        self.fixed_filter.clone().unwrap_or_else(|| filter::load(self, now(), filter::Values::Keep))
    }
}
