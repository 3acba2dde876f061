//! The work that each side is given.

use std::hint::black_box;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::task::JoinSet;

use crate::samples::{Headline, Sample};

/// One way to store `E`: this library, or hand-written code.
pub trait Side<E: Sample>: Clone + Send + Sync + 'static {
    fn save(&mut self, entity: &E) -> impl Future<Output = Result<()>> + Send;
    fn create(&mut self, entity: &E) -> impl Future<Output = Result<()>> + Send;
    /// Sets one field of a [`Headline`] if another is 0.
    fn update(&mut self, id: &str, text: &str) -> impl Future<Output = Result<()>> + Send;
    fn load(&mut self, id: E::Id) -> impl Future<Output = Result<Option<E>>> + Send;
    fn save_all(&mut self, entities: &[E]) -> impl Future<Output = Result<()>> + Send;
    fn load_many(&mut self, ids: Vec<E::Id>)
    -> impl Future<Output = Result<Vec<Option<E>>>> + Send;
    fn scan(
        &mut self,
        rows: usize,
        each: impl FnMut(E) + Send,
    ) -> impl Future<Output = Result<()>> + Send;
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Save,
    Create,
    Update,
    Load,
    SaveAll,
    LoadMany,
    Scan,
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub operation: Operation,
    /// How many entities one call handles.
    pub rows: usize,
    /// How many calls each task makes, one after another.
    pub calls: usize,
    pub tasks: usize,
}

/// Made ahead of time, so that neither side pays for it.
pub struct Input<E: Sample> {
    entities: Vec<E>,
    ids: Vec<E::Id>,
}

impl Workload {
    pub fn single(operation: Operation, tasks: usize, entities: usize) -> Self {
        Self { operation, rows: 1, calls: entities.div_ceil(tasks), tasks }
    }

    pub fn bulk(operation: Operation, rows: usize, entities: usize) -> Self {
        Self { operation, rows, calls: entities.div_ceil(rows), tasks: 1 }
    }

    pub fn entities(self) -> usize {
        self.rows * self.calls * self.tasks
    }

    pub fn label(self) -> String {
        let Self { rows, tasks, .. } = self;
        let name = match self.operation {
            Operation::SaveAll => return format!("save_all, {rows} rows"),
            Operation::LoadMany => return format!("load_many, {rows} keys"),
            Operation::Scan => return format!("scan, {rows} rows"),
            Operation::Update => "conditional update".into(),
            single => format!("{single:?}").to_lowercase(),
        };
        format!("{name}, {tasks} in flight")
    }

    pub fn input<E: Sample>(self) -> Arc<Input<E>> {
        let count = if matches!(self.operation, Operation::Scan) { 0 } else { self.rows as u64 };
        let (entities, ids) = (0..count).map(|number| (E::new(number), E::id(number))).unzip();
        Arc::new(Input { entities, ids })
    }

    /// Runs on spawned tasks, as a server's handlers do.
    pub async fn run<E: Sample>(self, side: &impl Side<E>, input: &Arc<Input<E>>) -> Result<()> {
        let task = |_| {
            let (mut side, input) = (side.clone(), input.clone());
            async move {
                for _ in 0..self.calls {
                    self.call(&mut side, &input).await?;
                }
                Ok(())
            }
        };
        (0..self.tasks).map(task).collect::<JoinSet<_>>().join_all().await.into_iter().collect()
    }

    async fn call<E: Sample>(self, side: &mut impl Side<E>, input: &Input<E>) -> Result<()> {
        let Input { entities, ids } = input;
        match self.operation {
            Operation::Save => side.save(&entities[0]).await?,
            Operation::Create => side.create(&entities[0]).await?,
            Operation::Update => side.update(&Headline::id(0), "twenty-four bytes of text").await?,
            Operation::SaveAll => side.save_all(entities).await?,
            Operation::Load => {
                black_box(side.load(ids[0].clone()).await?.context("no row came")?);
            }
            Operation::LoadMany => {
                let loaded = black_box(side.load_many(ids.clone()).await?);
                ensure!(loaded.iter().flatten().count() == self.rows, "some rows did not come");
            }
            Operation::Scan => {
                let mut seen = 0;
                let count = |entity| {
                    black_box(entity);
                    seen += 1;
                };
                side.scan(self.rows, count).await?;
                ensure!(seen == self.rows, "{seen} rows came");
            }
        }
        Ok(())
    }
}
