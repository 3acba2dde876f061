//! Writes of many rows.

use std::borrow::Borrow;

use futures::stream::Stream;

use super::EntityTable;
use crate::encoded::{self, Deletion, Item};
use crate::row::RowWriter;
use crate::{BigtableEntity, BulkWrite, Client, Key, Result, Update};

pub fn save<'a, E: BigtableEntity>(
    client: &Client,
    entities: impl Stream<Item: Borrow<E>> + Send + 'a,
) -> BulkWrite<'a> {
    start::<E, _>(client, entities, |within, entity, item| {
        let entity: &E = entity.borrow();
        within.schema.key.append(&mut item.key, |key| entity.__write_key(key))?;
        fill(within, item, |row| row.entity(&|fields| entity.__write_fields(fields)))
    })
}

pub fn upsert<'a, E: BigtableEntity>(
    client: &Client,
    updates: impl Stream<Item = Update<E>> + Send + 'a,
) -> BulkWrite<'a> {
    start::<E, _>(client, updates, |within, update, item| {
        let (key, edits) = update.into_patch().into_bulk_item()?;
        item.key = key;
        fill(within, item, |row| row.edits(&edits))
    })
}

pub fn delete<'a, E: BigtableEntity>(
    client: &Client,
    keys: impl Stream<Item: Key<E>> + Send + 'a,
) -> BulkWrite<'a> {
    let deletion = Deletion::row();
    start::<E, _>(client, keys, move |within, key, item| {
        within.schema.key.append(&mut item.key, |writer| key.__write(writer))?;
        item.mutations().delete(&deletion);
        Ok(())
    })
}

#[inline]
fn fill(
    within: &EntityTable,
    item: &mut Item,
    write: impl FnOnce(&mut RowWriter<'_>),
) -> Result<()> {
    let mut row = RowWriter::new(within.schema, item.mutations(), within.clocks());
    write(&mut row);
    item.delivery = row.finish()?;
    Ok(())
}

fn start<'a, E: BigtableEntity, S: Stream + Send + 'a>(
    client: &Client,
    input: S,
    encode: impl Fn(&EntityTable, S::Item, &mut Item) -> Result<()> + Send + 'a,
) -> BulkWrite<'a> {
    match EntityTable::of::<E>(client) {
        Ok(within) => encoded::bulk_write(within.table.clone(), input, move |next, item| {
            encode(&within, next, item)
        }),
        Err(error) => encoded::refused_bulk_write(error),
    }
}
