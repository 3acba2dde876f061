//! Conditional writes, and writes of part of an entity.

use anyhow::{Context, ensure};
use bigtable_entity::{BigtableEntity, Counter, Revision};

use super::{Case, Size};
use crate::peer::Peer;
use crate::peer::proto::{add, below, delete, equals, latest, now, set};
use crate::samples::{Features, Headline, Sample, WithToken};

const TEXT: &str = "twenty-four bytes of it.";

pub fn create(size: Size) -> Case<Headline> {
    let entities = size.inputs(Headline::new);
    Case::new(
        "create",
        size,
        call!(|client, task| entities[task].create(client).await?),
        call!(|peer, task| {
            let (key, writes) = (entities[task].own_key(), Peer::mutations(peer, &entities[task]));
            let exists = Peer::filter(peer);
            ensure!(!Peer::write_if(peer, key, exists, Vec::new(), writes).await?, "the row exists")
        }),
    )
}

pub fn update_when(size: Size) -> Case<Headline> {
    let ids = size.inputs(Headline::id);
    Case::new(
        "update if equal",
        size,
        call!(|client, task| {
            let update = Headline::update(ids[task]).set(Headline::TEXT_0, TEXT);
            update.when_eq(Headline::COUNT_0, 0).apply(client).await?
        }),
        call!(|peer, task| {
            let test = latest(Some("count_0"), [equals(&0_i64.to_be_bytes())]);
            let writes = vec![delete("text_0"), set("text_0", now(), TEXT.into())];
            ensure!(Peer::write_if(peer, ids[task].into(), test, writes, Vec::new()).await?)
        }),
    )
}

pub fn save_if(size: Size) -> Case<Headline> {
    let entities = size.inputs(Headline::new);
    Case::new(
        "save_if less",
        size,
        call!(|client, task| entities[task].save_if(client, Headline::COUNT_0.lt(7)).await?),
        call!(|peer, task| {
            let (key, writes) = (entities[task].own_key(), Peer::mutations(peer, &entities[task]));
            let test = latest(Some("count_0"), [below(&7_i64.to_be_bytes())]);
            ensure!(peer.write_if(key, test, writes, Vec::new()).await?)
        }),
    )
}

pub fn upsert_all(size: Size) -> Case<Features> {
    const NAME: &str = "feature_7";
    let ids = size.inputs(Features::id);
    Case::new(
        "upsert_all of one entry",
        size,
        call!(|client| {
            let update = |id: &&str| Features::update(*id).set_entry(Features::VALUES, NAME, 7);
            Features::upsert_all(client, ids.iter().map(update)).await?
        }),
        call!(|peer| {
            let time = now();
            let writes = || vec![delete(NAME), set(NAME, time, 7_i64.to_be_bytes().into())];
            Peer::write_all(peer, ids.iter().map(|&id| (id.into(), writes())).collect()).await?
        }),
    )
}

#[derive(BigtableEntity)]
#[bigtable(table = "headline", family = "f")]
struct Page {
    #[row_key]
    id: String,
    #[bigtable(sum)]
    #[allow(dead_code, reason = "only its constant is used")]
    views: Counter,
}

pub fn add_to_sum(size: Size) -> Case<Headline> {
    let ids = size.inputs(Headline::id);
    Case::new(
        "add to a sum",
        size,
        call!(|client, task| Page::update(ids[task]).add(Page::VIEWS, 1).upsert(client).await?),
        call!(|peer, task| Peer::write(peer, ids[task].into(), vec![add("views", 1)]).await?),
    )
}

pub fn add_to_sums(size: Size) -> Case<Headline> {
    let ids = size.inputs(Headline::id);
    Case::new(
        "upsert_all of sums",
        size,
        call!(|client| Page::upsert_all(
            client,
            ids.iter().map(|&id| Page::update(id).add(Page::VIEWS, 1))
        )
        .await?),
        call!(|peer| Peer::write_all(
            peer,
            ids.iter().map(|&id| (id.into(), vec![add("views", 1)])).collect()
        )
        .await?),
    )
}

/// The row of [`WithToken`], whose token this library keeps.
#[derive(BigtableEntity)]
#[bigtable(table = "revised", family = "f")]
#[latest_only]
struct Revised {
    #[row_key]
    id: String,
    #[bigtable(revision)]
    revision: Revision,
    text: String,
}

pub fn save_checked(size: Size) -> Case<WithToken> {
    let ids = size.inputs(WithToken::id);
    Case::new(
        "load and save_checked",
        size,
        call!(|client, task| {
            let mut entity = Revised::load(client, ids[task]).await?.context("no row")?;
            entity.save_checked(client).await?
        }),
        call!(|peer, task| {
            let mut entity = Peer::<WithToken>::load(peer, ids[task]).await?.context("no row")?;
            let test = latest(Some("revision"), [equals(entity.revision.as_bytes())]);
            entity.revision = format!("{:016}", now());
            let writes = peer.mutations(&entity);
            ensure!(peer.write_if(entity.own_key(), test, writes, Vec::new()).await?)
        }),
    )
}
