//! The same work by hand on `bigtable_rs`. It decodes cells by position, sends a bulk call as one
//! request, and does not retry.

mod calls;
pub mod proto;

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result};
use bigtable_rs::google::bigtable::v2::{Mutation, RowFilter};
use futures::{Stream, StreamExt};

use crate::replay::Replay;
use crate::samples::Sample;
use crate::{INSTANCE, PROJECT};
use calls::{Row, Transport};

pub struct Peer<E> {
    transport: Transport,
    table_name: Arc<str>,
    /// The pattern for the entity's columns, unless it has the whole family.
    own_columns: Option<Arc<str>>,
    columns: usize,
    entity: PhantomData<fn() -> E>,
}

impl<E> Clone for Peer<E> {
    fn clone(&self) -> Self {
        let (table_name, own_columns) = (self.table_name.clone(), self.own_columns.clone());
        Self { transport: self.transport.clone(), table_name, own_columns, ..*self }
    }
}

impl<E: Sample> Peer<E> {
    pub fn plain(address: &str) -> Result<Self> {
        Transport::plain(address).map(Self::new)
    }

    pub fn tls(replay: &Replay, connections: usize) -> Result<Self> {
        Transport::tls(replay, connections).map(Self::new)
    }

    fn new(transport: Transport) -> Self {
        let mut names = Vec::new();
        E::new(0).write_cells(|name, _| names.push(name.to_owned()));
        Self {
            transport,
            table_name: format!("projects/{PROJECT}/instances/{INSTANCE}/tables/{}", E::TABLE)
                .into(),
            own_columns: (!E::IS_MAP).then(|| format!("(?:{})", names.join("|")).into()),
            columns: names.len(),
            entity: PhantomData,
        }
    }

    pub fn filter(&self) -> RowFilter {
        let live = E::MAX_AGE_MICROS.map(|age| proto::since(proto::now() - age));
        proto::latest(self.own_columns.as_deref(), live)
    }

    pub fn mutations(&self, entity: &E) -> Vec<Mutation> {
        let (mut mutations, now) = (Vec::with_capacity(2 * self.columns), proto::now());
        mutations.extend(E::IS_MAP.then(proto::delete_family));
        entity.write_cells(|name, value| {
            if !E::IS_MAP {
                mutations.push(proto::delete(name));
            }
            mutations.push(proto::set(name, now, value));
        });
        mutations
    }

    pub async fn save(&mut self, entity: &E) -> Result<()> {
        self.write(entity.own_key(), self.mutations(entity)).await
    }

    pub async fn save_all(&mut self, entities: &[E]) -> Result<()> {
        let rows = entities.iter().map(|entity| (entity.own_key(), self.mutations(entity)));
        self.write_all(rows.collect()).await
    }

    pub async fn load(&mut self, id: E::Id) -> Result<Option<E>> {
        self.read(vec![E::key_of(id)], self.filter()).await?.pop().map(decode).transpose()
    }

    pub async fn load_many(&mut self, ids: &[E::Id]) -> Result<Vec<Option<E>>> {
        let keys: Vec<_> = ids.iter().copied().map(E::key_of).collect();
        let mut rows: HashMap<_, _> =
            self.read(keys.clone(), self.filter()).await?.into_iter().collect();
        keys.iter().map(|key| rows.remove_entry(key).map(decode).transpose()).collect()
    }

    pub async fn scan(&mut self, rows: usize) -> Result<impl Stream<Item = Result<E>>> {
        Ok(self.stream(rows, self.filter()).await?.map(|row| decode(row?)))
    }
}

fn decode<E: Sample>((key, cells): Row) -> Result<E> {
    E::from_cells(key, cells).context("a row does not decode")
}
