//! Saving and loading whole entities.

use anyhow::Context;
use bigtable_entity::Saveable;

use super::{Case, Size};
use crate::peer::Peer;
use crate::samples::Sample;

pub fn save<E: Sample + Saveable>(size: Size) -> Case<E> {
    let entities = size.inputs(E::new);
    Case::new(
        "save",
        size,
        call!(|client, task| entities[task].save(client).await?),
        call!(|peer, task| Peer::save(peer, &entities[task]).await?),
    )
}

pub fn load<E: Sample>(size: Size) -> Case<E> {
    let ids = size.inputs(E::id);
    Case::new(
        "load",
        size,
        call!(|client, task| E::load(client, ids[task]).await?.context("no row")?),
        call!(|peer, task| Peer::<E>::load(peer, ids[task]).await?.context("no row")?),
    )
}

pub fn save_all<E: Sample + Saveable>(size: Size) -> Case<E> {
    let entities = size.inputs(E::new);
    Case::new(
        "save_all",
        size,
        call!(|client| E::save_all(client, entities).await?),
        call!(|peer| Peer::save_all(peer, entities).await?),
    )
}

pub fn load_many<E: Sample>(size: Size) -> Case<E> {
    let ids = size.inputs(E::id);
    Case::new(
        "load_many",
        size,
        call!(|client| size.expect_found(E::load_many(client, ids.iter().copied()).await?)?),
        call!(|peer| size.expect_found(Peer::<E>::load_many(peer, ids).await?)?),
    )
}

pub fn scan<E: Sample>(size: Size) -> Case<E> {
    Case::new(
        "scan",
        size,
        call!(|client| size.drain(E::scan(client).limit(size.rows).stream()).await?),
        call!(|peer| size.drain(Peer::<E>::scan(peer, size.rows).await?).await?),
    )
}
