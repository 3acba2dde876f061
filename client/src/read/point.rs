//! Reads of one row.

use std::any::TypeId;

use bytes::Bytes;

use super::Rows;
use crate::batched;
use crate::call::{Deadline, Policy};
use crate::client::Table;
use crate::error::Result;
use crate::wire::{KeyList, RawRow};

/// Reads a row through an encoded `RowFilter`, and lends it to `look` if the filter leaves any
/// of it.
pub async fn read_row<T>(
    table: &Table,
    key: &[u8],
    filter: Bytes,
    deadline: Deadline,
    look: impl FnOnce(&RawRow) -> T,
) -> Result<Option<T>> {
    let keys = KeyList::new([key].into_iter());
    let mut rows = Rows::of_keys(table, Policy::READ_ROW, keys, filter, deadline);
    if !rows.advance().await? {
        return Ok(None);
    }
    let seen = look(rows.row());
    while rows.advance().await? {}
    Ok(Some(seen))
}

/// As [`read_row`], for a plain load, which may share a request with other loads of the same
/// `entity` type. Their filters differ at most in the time at which cells expire.
pub async fn load_row<T>(
    table: &Table,
    entity: TypeId,
    key: &[u8],
    filter: Bytes,
    deadline: Deadline,
    look: impl FnOnce(&RawRow) -> T + Send,
) -> Result<Option<T>> {
    if batched::merges(table) {
        return batched::load(table, entity, key, filter, deadline, look).await;
    }
    read_row(table, key, filter, deadline, look).await
}
