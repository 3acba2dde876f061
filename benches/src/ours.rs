//! The work, through this library's public API with its default retries and deadlines.

use anyhow::Result;
use bigtable_entity::{BigtableEntity, Client, ClientBuilder};

use crate::samples::{Headline, Sample};
use crate::workload::Side;

pub const PROJECT: &str = "bench-project";
pub const INSTANCE: &str = "bench-instance";

/// One connection, as the peer has.
pub fn builder() -> ClientBuilder {
    Client::builder(PROJECT, INSTANCE).connections(1)
}

impl<E: Sample> Side<E> for Client {
    async fn save(&mut self, entity: &E) -> Result<()> {
        Ok(entity.save(self).await?)
    }

    async fn create(&mut self, entity: &E) -> Result<()> {
        Ok(entity.create(self).await?)
    }

    async fn update(&mut self, id: &str, text: &str) -> Result<()> {
        let update = Headline::update(id).set(Headline::TEXT_0, text);
        Ok(update.when_eq(Headline::COUNT_0, 0).apply(self).await?)
    }

    async fn load(&mut self, id: E::Id) -> Result<Option<E>> {
        Ok(E::load(self, id).await?)
    }

    async fn save_all(&mut self, entities: &[E]) -> Result<()> {
        Ok(E::save_all(self, entities).await?)
    }

    async fn load_many(&mut self, ids: Vec<E::Id>) -> Result<Vec<Option<E>>> {
        Ok(E::load_many(self, ids).await?)
    }

    async fn scan(&mut self, rows: usize, mut each: impl FnMut(E) + Send) -> Result<()> {
        let mut entities = E::scan(self).limit(rows).stream();
        while let Some(entity) = entities.next().await {
            each(entity?);
        }
        Ok(())
    }
}
