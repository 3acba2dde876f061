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

use crate::client::Table;
use crate::error::{Quoted, Result};
use crate::row::Schema;
use crate::{BigtableEntity, Client, Key};

/// Where a client keeps one entity type.
#[derive(Clone)]
pub(crate) struct Home {
    schema: &'static Schema,
    table: Table,
}

impl Home {
    pub fn of<E: BigtableEntity>(client: &Client) -> Result<Self> {
        let schema = E::__schema();
        Ok(Self { schema, table: client.table(TypeId::of::<E>(), schema.table)? })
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

    /// The same row, for calls that must end by `deadline`.
    fn until(&self, deadline: tokio::time::Instant) -> Self {
        Self {
            home: Home { table: self.home.table.until(deadline), ..self.home },
            key: self.key.clone(),
        }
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
