//! The operations behind the trait's methods.
//!
//! Each encodes and checks its input at once, and hands bytes to code that is not generic over
//! the entity wherever it can.

pub(crate) mod admin;
pub(crate) mod bulk;
pub(crate) mod checked;
mod conditional;
pub(crate) mod counter;
pub(crate) mod many;
pub(crate) mod read;
pub(crate) mod scan;
pub(crate) mod update;
pub(crate) mod write;

use std::any::TypeId;
use std::fmt;

use crate::encoded::{self, Deadline};
use crate::error::{Quoted, Result};
use crate::row::Schema;
use crate::time::Timestamp;
use crate::{BigtableEntity, Client, Key, Table};

/// Where a client keeps one entity type.
#[derive(Clone)]
pub(crate) struct Home {
    schema: &'static Schema,
    table: Table,
    entity: TypeId,
}

impl Home {
    pub fn of<E: BigtableEntity>(client: &Client) -> Result<Self> {
        let schema = E::__schema();
        let table = encoded::table_of::<E>(client, schema.table)?;
        Ok(Self { schema, table, entity: TypeId::of::<E>() })
    }

    fn now(&self) -> Timestamp {
        Timestamp::of(encoded::now(&self.table)).unwrap_or(Timestamp::EARLIEST)
    }
}

/// One entity's row.
#[derive(Clone)]
pub(crate) struct Target {
    home: Home,
    key: Vec<u8>,
}

impl Target {
    pub fn at<E: BigtableEntity>(client: &Client, key: &impl Key<E>) -> Result<Self> {
        Ok(Self { home: Home::of::<E>(client)?, key: key_bytes(key)? })
    }

    pub fn of<E: BigtableEntity>(client: &Client, entity: &E) -> Result<Self> {
        Ok(Self { home: Home::of::<E>(client)?, key: key_of(entity)? })
    }

    fn deadline(&self) -> Deadline {
        Deadline::starting_now(&self.home.table)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` {} in table `{}`",
            self.home.schema.entity,
            Quoted(&self.key),
            self.home.table.id()
        )
    }
}

fn key_bytes<E: BigtableEntity>(key: &impl Key<E>) -> Result<Vec<u8>> {
    E::__schema().key.writer().with(|writer| key.__write(writer)).finish()
}

fn key_of<E: BigtableEntity>(entity: &E) -> Result<Vec<u8>> {
    E::__schema().key.writer().with(|writer| entity.__write_key(writer)).finish()
}
