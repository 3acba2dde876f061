//! Reads of less than a whole entity.

use anyhow::ensure;
use bigtable_entity::BigtableEntity;
use futures::StreamExt;

use super::{Case, Size};
use crate::peer::Peer;
use crate::peer::proto::{latest, one_bare_cell};
use crate::samples::{FewFeatures, Headline, Sample};

pub fn exists(size: Size) -> Case<Headline> {
    let ids = size.inputs(Headline::id);
    Case::new(
        "exists",
        size,
        call!(|client, task| ensure!(Headline::exists(client, ids[task]).await?)),
        call!(|peer, task| {
            let filter = latest(None, one_bare_cell());
            ensure!(Peer::read(peer, vec![ids[task].into()], filter).await?.len() == 1)
        }),
    )
}

pub fn keys(size: Size) -> Case<Headline> {
    Case::new(
        "keys",
        size,
        call!(|client| size.drain(Headline::scan(client).limit(size.rows).keys()).await?),
        call!(|peer| {
            let rows = Peer::stream(peer, size.rows, latest(None, one_bare_cell())).await?;
            size.drain(rows.map(|row| anyhow::Ok(String::from_utf8(row?.0)?))).await?
        }),
    )
}

pub fn count(size: Size) -> Case<Headline> {
    Case::new(
        "count",
        size,
        call!(|client| ensure!(
            Headline::scan(client).limit(size.rows).count().await? == size.rows
        )),
        call!(|peer| size
            .drain(Peer::stream(peer, size.rows, latest(None, one_bare_cell())).await?)
            .await?),
    )
}

/// The server ignores the names, so its rows hold just these three.
pub fn entries(size: Size) -> Case<FewFeatures> {
    const NAMES: [&str; 3] = ["feature_0", "feature_1", "feature_2"];
    let ids = size.inputs(FewFeatures::id);
    Case::new(
        "entries, 3 by name",
        size,
        call!(|client| {
            let wanted = FewFeatures::entries(client, FewFeatures::VALUES).named(NAMES);
            ensure!(wanted.load_many(ids.iter().copied()).await?.iter().all(|map| map.len() == 3))
        }),
        call!(|peer| size.expect_found(Peer::<FewFeatures>::load_many(peer, ids).await?)?),
    )
}
