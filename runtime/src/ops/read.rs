//! Reads of one row.

use std::time::SystemTime;

use bytes::Bytes;

use super::{EntityRow, EntityTable};
use crate::encoded::{self, Deadline, RawRow};
use crate::row::filter::{self, Keys, Wanted};
use crate::row::{DecodeRow, Decoder, Slot, Source};
use crate::time::{self, Timestamp};
use crate::{CodecError, Result};

/// One stored version of a field, from [`history`](crate::BigtableEntity::history).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version<T> {
    /// What the field held.
    pub value: T,
    /// The cell's timestamp: when the server stored it, or the time that its writer gave.
    pub timestamp: SystemTime,
}

impl EntityRow {
    /// Reads the row and lets `look` at it, if the filter leaves any of it.
    pub(super) async fn read<T>(
        &self,
        filter: Bytes,
        deadline: Deadline,
        look: impl FnOnce(&RawRow) -> Result<T>,
    ) -> Result<Option<T>> {
        encoded::read_row(&self.within.table, &self.key, filter, deadline, look).await?.transpose()
    }

    pub async fn load<E: Send>(&self, decode: DecodeRow<E>) -> Result<Option<E>> {
        let (EntityTable { schema, table, entity }, now) = (&self.within, self.within.read_time());
        let filter = filter::read(schema, Wanted::Entity, Keys::All, now)?;
        let look = |row: &RawRow| Decoder::new(schema, now).decode(table.id(), row, decode);
        let deadline = self.within.deadline();
        encoded::load_row(table, *entity, &self.key, filter, deadline, look)
            .await?
            .unwrap_or(Ok(None))
    }

    /// The entity, and the cells that it was read from.
    pub(super) async fn load_with_cells<E>(
        &self,
        decode: DecodeRow<E>,
        now: Timestamp,
        deadline: Deadline,
    ) -> Result<Option<(E, RawRow)>> {
        let EntityTable { schema, table, .. } = &self.within;
        let look = |row: &RawRow| {
            let entity = Decoder::new(schema, now).decode(table.id(), row, decode)?;
            Ok(entity.map(|entity| (entity, row.clone())))
        };
        let filter = filter::read(schema, Wanted::Entity, Keys::All, now)?;
        Ok(self.read(filter, deadline, look).await?.flatten())
    }

    pub async fn exists(&self) -> Result<bool> {
        let (schema, now) = (self.within.schema, self.within.read_time());
        let filter = filter::read(schema, Wanted::Existence, Keys::All, now)?;
        let look = |row: &RawRow| Ok(Decoder::new(schema, now).holds_entity(row));
        Ok(self.read(filter, self.within.deadline(), look).await? == Some(true))
    }

    pub async fn history<T>(&self, slot: Slot<T>, most: usize) -> Result<Vec<Version<T>>> {
        self.history_by(slot, most, self.within.deadline()).await
    }

    pub(super) async fn history_by<T>(
        &self,
        slot: Slot<T>,
        most: usize,
        deadline: Deadline,
    ) -> Result<Vec<Version<T>>> {
        if most == 0 {
            return Ok(Vec::new());
        }
        let (column, decode) = (&self.within.schema.columns[slot.index], slot.cell().decode);
        let filter =
            filter::versions(column, self.within.read_time(), most.try_into().unwrap_or(i32::MAX))?;
        let versions = self.read(filter, deadline, |row| {
            let source = Source { table: self.within.table.id(), row };
            let versions = row.cells().map(|cell| {
                let out_of_range = || CodecError::expected("a timestamp in range");
                let timestamp = time::from_micros(cell.micros).ok_or_else(out_of_range);
                let version = timestamp
                    .and_then(|timestamp| Ok(Version { value: decode(cell.value)?, timestamp }));
                version.map_err(|error| source.wrong_value(column, &cell, &error))
            });
            versions.collect()
        });
        Ok(versions.await?.unwrap_or_default())
    }
}
