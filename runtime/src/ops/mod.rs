//! The operations behind the trait's methods.
//!
//! Each encodes and checks its input at once, and hands bytes to code that is not generic over
//! the entity wherever it can.

mod admin;
pub(crate) mod bulk;
pub(crate) mod checked;
pub(crate) mod conditional;
mod counter;
pub(crate) mod entries;
pub(crate) mod many;
pub(crate) mod read;
pub(crate) mod scan;
pub(crate) mod update;
pub(crate) mod write;

use std::any::TypeId;
use std::fmt;

use crate::encoded::{self, Deadline, Quoted};
use crate::key::KeyWriter;
use crate::row::Clocks;
use crate::schema::Schema;
use crate::time::Timestamp;
use crate::{BigtableEntity, Client, Key, Result, Table};

/// Room for most keys, so that writing one allocates once.
const USUAL_KEY: usize = 64;

/// The table in which a client keeps one entity type.
#[derive(Clone)]
pub(crate) struct EntityTable {
    schema: &'static Schema,
    table: Table,
    entity: TypeId,
}

impl EntityTable {
    pub fn of<E: BigtableEntity>(client: &Client) -> Result<Self> {
        let schema = E::__schema();
        let table = encoded::table_of::<E>(client, schema.table)?;
        Ok(Self { schema, table, entity: TypeId::of::<E>() })
    }

    #[inline]
    fn now(&self) -> Timestamp {
        Timestamp::of_clock(encoded::now(&self.table))
    }

    /// The time by which a read counts cells as gone. Most entities need no clock for that.
    fn read_time(&self) -> Timestamp {
        if self.schema.has_expiry { self.now() } else { Timestamp::EARLIEST }
    }

    #[inline]
    fn clocks(&self) -> Clocks {
        Clocks {
            now: self.now(),
            history: encoded::server_now(&self.table).map(Timestamp::of_clock),
        }
    }

    fn deadline(&self) -> Deadline {
        Deadline::starting_now(&self.table)
    }
}

/// One entity's row.
#[derive(Clone)]
pub(crate) struct EntityRow {
    within: EntityTable,
    key: Vec<u8>,
}

impl EntityRow {
    pub fn at<E: BigtableEntity>(client: &Client, key: &impl Key<E>) -> Result<Self> {
        Ok(Self { within: EntityTable::of::<E>(client)?, key: key_bytes(key)? })
    }

    pub fn of<E: BigtableEntity>(client: &Client, entity: &E) -> Result<Self> {
        Ok(Self { within: EntityTable::of::<E>(client)?, key: key_of(entity)? })
    }
}

impl fmt::Display for EntityRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let EntityTable { schema, table, .. } = &self.within;
        write!(f, "`{}` {} in table `{}`", schema.entity, Quoted(&self.key), table.id())
    }
}

pub(crate) fn key_bytes<E: BigtableEntity>(key: &impl Key<E>) -> Result<Vec<u8>> {
    whole_key(E::__schema(), &|writer| key.__write(writer))
}

fn key_of<E: BigtableEntity>(entity: &E) -> Result<Vec<u8>> {
    whole_key(E::__schema(), &|writer| entity.__write_key(writer))
}

fn whole_key(schema: &Schema, write: &dyn Fn(&mut KeyWriter<'_>)) -> Result<Vec<u8>> {
    let mut key = Vec::with_capacity(USUAL_KEY);
    schema.key.append(&mut key, write)?;
    Ok(key)
}
