//! Reads of one row.

use std::time::SystemTime;

use bytes::Bytes;

use super::Target;
use crate::client::{Method, Rows};
use crate::error::Result;
use crate::field::Slot;
use crate::row::filter::{self, Values};
use crate::row::{DecodeRow, Decoder, decode_error};
use crate::wire::{KeyList, ReadState, Row, Selection};
use crate::{CodecError, time};

/// One stored version of a field, from [`history`](crate::BigtableEntity::history).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version<T> {
    /// What the field held.
    pub value: T,
    /// The cell's timestamp: its writer's clock, or the time given to `at`.
    pub timestamp: SystemTime,
}

impl Target {
    /// Reads the row and lets `look` at it, if the filter leaves any of it.
    pub(super) async fn read<T>(
        self,
        filter: Bytes,
        mut look: impl FnMut(&str, &Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let state = ReadState::new(
            Selection::Keys(KeyList::new([&self.key[..]].into_iter())),
            filter,
            None,
        );
        let mut rows = Rows::start(self.home.table, Method::ReadRows, state);
        let mut seen = None;
        while rows.advance().await? {
            seen = Some(look(rows.table().id(), rows.row()));
        }
        seen.transpose()
    }
}

pub async fn load<E>(target: Result<Target>, decode: DecodeRow<E>) -> Result<Option<E>> {
    let target = target?;
    let schema = target.home.schema;
    let filter = schema.load_filter(|| target.now())?;
    Ok(target
        .read(filter, |table, row| Decoder::new(schema).decode(table, row, decode))
        .await?
        .flatten())
}

pub async fn exists(target: Result<Target>) -> Result<bool> {
    let target = target?;
    let schema = target.home.schema;
    let filter = filter::load(schema, target.now(), Values::Strip)?;
    Ok(target.read(filter, |_, row| Ok(Decoder::new(schema).holds_entity(row))).await?
        == Some(true))
}

pub async fn history<T>(
    target: Result<Target>,
    slot: Slot<T>,
    most: usize,
) -> Result<Vec<Version<T>>> {
    let target = target?;
    if most == 0 {
        return Ok(Vec::new());
    }
    let column = &target.home.schema.columns[slot.index];
    let filter = filter::versions(column, target.now(), most.try_into().unwrap_or(i32::MAX))?;
    let versions = target.read(filter, |table, row| {
        let versions = row.cells().map(|cell| {
            let unreadable =
                |error| decode_error(table, row.key(), column, &[], cell.value, &error);
            let timestamp = time::from_micros(cell.micros)
                .ok_or_else(|| CodecError::expected("a timestamp in range"));
            Ok(Version {
                value: slot.decode_cell(cell.value).map_err(unreadable)?,
                timestamp: timestamp.map_err(unreadable)?,
            })
        });
        versions.collect()
    });
    Ok(versions.await?.unwrap_or_default())
}
