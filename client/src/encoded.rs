//! The client's calls in their pre-encoded forms, for `bigtable-entity`. It can change in any
//! release.
//!
//! The caller checks keys, filters and mutations against [`limits`] before it passes them here.

pub use crate::admin::{Families, ensure_families};
pub use crate::backoff::Backoff;
pub use crate::bulk::{Item, bulk_write, refused_bulk_write};
pub use crate::call::Deadline;
pub use crate::client::{now, server_now, table_of};
pub use crate::error::Quoted;
pub use crate::multi_get::read_many;
pub use crate::position::{cursor_after, shard_parts, shard_with_bounds};
#[cfg(fuzzing)]
pub use crate::read::replay;
pub use crate::read::{Query, RawRowStream, Rows, load_row, read_row, shards};
pub use crate::untyped::{raw_row, read_at};
pub use crate::wire::{
    ColumnName, Deletion, KeyRange, KeyRanges, Mutations, RawCell, RawRow, Replacement, Stamp,
};
pub use crate::write::{ConditionalWrite, Delivery, Write, read_modify_write};

/// Bigtable's limits.
pub mod limits {
    pub use crate::limits::{CELL, FILTER, Limit, MUTATIONS, QUALIFIER, ROW_KEY, ROW_WRITE};
}

/// The URL-safe text of values that leave the process.
pub mod text_form {
    pub use crate::__serde_as_text as serde_as_text;
    pub use crate::text_form::{decode, encode, refuse};
}
