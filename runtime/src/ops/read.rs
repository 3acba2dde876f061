//! Reads of one row.

use std::time::SystemTime;

use bytes::Bytes;

use super::Target;
use crate::encoded::{self, Deadline};
use crate::error::Result;
use crate::field::Slot;
use crate::row::filter::{self, Values};
use crate::row::{DecodeRow, Decoder, decode_error};
use crate::wire::Row;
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
        &self,
        filter: Bytes,
        deadline: Deadline,
        look: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        encoded::read_row(&self.home.table, &self.key, filter, deadline, look).await?.transpose()
    }
}

pub async fn load<E>(target: Result<Target>, decode: DecodeRow<E>) -> Result<Option<E>> {
    let target = target?;
    load_by(&target, decode, target.deadline()).await
}

pub(super) async fn load_by<E>(
    Target { home, key }: &Target,
    decode: DecodeRow<E>,
    deadline: Deadline,
) -> Result<Option<E>> {
    let filter = home.schema.load_filter(|| home.now())?;
    let look = |row: &Row| Decoder::new(home.schema).decode(home.table.id(), row, decode);
    let loaded = encoded::load_row(&home.table, home.entity, key, filter, deadline, look).await?;
    loaded.unwrap_or(Ok(None))
}

pub async fn exists(target: Result<Target>) -> Result<bool> {
    let target = target?;
    let schema = target.home.schema;
    let filter = filter::load(schema, target.now(), Values::Strip)?;
    let holds_entity = |row: &Row| Ok(Decoder::new(schema).holds_entity(row));
    Ok(target.read(filter, target.deadline(), holds_entity).await? == Some(true))
}

pub async fn history<T>(
    target: Result<Target>,
    slot: Slot<T>,
    most: usize,
) -> Result<Vec<Version<T>>> {
    let target = target?;
    history_by(&target, slot, most, target.deadline()).await
}

pub(super) async fn history_by<T>(
    target: &Target,
    slot: Slot<T>,
    most: usize,
    deadline: Deadline,
) -> Result<Vec<Version<T>>> {
    if most == 0 {
        return Ok(Vec::new());
    }
    let column = &target.home.schema.columns[slot.index];
    let filter = filter::versions(column, target.now(), most.try_into().unwrap_or(i32::MAX))?;
    let table = target.home.table.id();
    let versions = target.read(filter, deadline, |row| {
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
