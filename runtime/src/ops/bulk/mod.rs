//! Writes of many rows.

use std::borrow::Borrow;

use futures::stream::Stream;

use super::write::whole_entity;
use super::{Home, key_bytes, key_of};
use crate::encoded::{self, Deletion, Item};
use crate::error::Result;
use crate::row::{RowWriter, When};
use crate::{BigtableEntity, BulkWrite, Client, Key};

pub fn save<'a, E: BigtableEntity>(
    client: &Client,
    entities: impl Stream<Item: Borrow<E>> + Send + 'a,
) -> BulkWrite<'a> {
    start::<E, _>(client, entities, |home, entity, item| {
        let entity: &E = entity.borrow();
        item.key = key_of(entity)?;
        let row = RowWriter::new(home.schema, item.mutations(), When::Now(home.now()));
        whole_entity(row, &|row| entity.__write_fields(row)).map(drop)
    })
}

pub fn delete<'a, E: BigtableEntity>(
    client: &Client,
    keys: impl Stream<Item: Key<E>> + Send + 'a,
) -> BulkWrite<'a> {
    let deletion = Deletion::row();
    start::<E, _>(client, keys, move |_, key, item| {
        item.key = key_bytes(&key)?;
        item.mutations().delete(&deletion);
        Ok(())
    })
}

fn start<'a, E: BigtableEntity, S: Stream + Send + 'a>(
    client: &Client,
    input: S,
    encode: impl Fn(&Home, S::Item, &mut Item) -> Result<()> + Send + 'a,
) -> BulkWrite<'a> {
    match Home::of::<E>(client) {
        Ok(home) => encoded::bulk_write(home.table.clone(), input, move |next, item| {
            encode(&home, next, item)
        }),
        Err(error) => encoded::refused_bulk_write(error),
    }
}
