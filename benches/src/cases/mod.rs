//! The work that is measured. Each case says it twice: through our public API, and by hand.

/// A [`Call`] from a body that may use `.await` and `?`.
macro_rules! call {
    (|$side:ident, $task:pat_param| $body:expr) => {
        crate::cases::call(move |$side, $task| {
            Box::pin(async move {
                std::hint::black_box($body);
                Ok(())
            })
        })
    };
    (|$side:ident| $body:expr) => {
        call!(|$side, _| $body)
    };
}

pub mod entities;
pub mod partial;
pub mod untyped;
pub mod writes;

use std::sync::Arc;

use anyhow::{Result, ensure};
use bigtable_entity::Client;
use futures::future::BoxFuture;
use futures::{Stream, TryStreamExt};

use crate::peer::Peer;

/// One call, by the task with this number.
pub type Call<S> = Arc<dyn Fn(&mut S, usize) -> BoxFuture<'_, Result<()>> + Send + Sync>;

fn call<S>(
    call: impl Fn(&mut S, usize) -> BoxFuture<'_, Result<()>> + Send + Sync + 'static,
) -> Call<S> {
    Arc::new(call)
}

pub struct Case<E> {
    pub label: String,
    pub size: Size,
    pub is_batched: bool,
    pub ours: Call<Client>,
    pub peer: Call<Peer<E>>,
}

impl<E> Case<E> {
    fn new(name: &str, size: Size, ours: Call<Client>, peer: Call<Peer<E>>) -> Self {
        let label = match size {
            Size { rows: 1, tasks, .. } => format!("{name}, {tasks} in flight"),
            Size { rows, .. } => format!("{name}, {rows} rows"),
        };
        Self { label, size, is_batched: false, ours, peer }
    }

    pub fn batched(self) -> Self {
        Self { label: format!("batched {}", self.label), is_batched: true, ..self }
    }

    pub fn matches(&self, words: &[&str]) -> bool {
        words.iter().all(|word| self.label.contains(word))
    }
}

#[derive(Clone, Copy)]
pub struct Size {
    /// How many rows one call handles.
    pub rows: usize,
    /// How many calls each task makes, one after another.
    pub calls: usize,
    pub tasks: usize,
}

impl Size {
    pub fn single(tasks: usize, total: usize) -> Self {
        Self { rows: 1, calls: total.div_ceil(tasks), tasks }
    }

    pub fn bulk(rows: usize, total: usize) -> Self {
        Self { rows, calls: total.div_ceil(rows), tasks: 1 }
    }

    pub fn at_once(self) -> Self {
        Self::bulk(self.total(), self.total())
    }

    pub fn total(self) -> usize {
        self.rows * self.calls * self.tasks
    }

    /// An input for each task or row. It is made ahead of time, so that neither side pays for it.
    fn inputs<T>(self, make: impl Fn(u64) -> T) -> &'static [T] {
        Vec::from_iter((0..(self.rows * self.tasks) as u64).map(make)).leak()
    }

    fn expect_found<T>(self, rows: Vec<Option<T>>) -> Result<()> {
        ensure!(rows.iter().flatten().count() == self.rows, "some rows did not come");
        Ok(())
    }

    async fn drain<T, X>(self, rows: impl Stream<Item = Result<T, X>>) -> Result<()>
    where
        anyhow::Error: From<X>,
    {
        let (mut rows, mut seen) = (std::pin::pin!(rows), 0);
        while std::hint::black_box(rows.try_next().await?).is_some() {
            seen += 1;
        }
        ensure!(seen == self.rows, "{seen} rows came");
        Ok(())
    }
}
