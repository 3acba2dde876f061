//! Reads of less than a whole entity.

use anyhow::ensure;
use bigtable_entity::BigtableEntity;

use super::{Case, Size};
use crate::peer::Peer;
use crate::peer::proto::{latest, one_bare_cell};
use crate::samples::{Headline, Sample};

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
