//! Merges concurrent saves, and concurrent loads, into shared requests.

mod load;
mod queue;
mod save;
mod sorting;

use std::any::TypeId;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::future::{Either, select};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::timeout_at;

pub use load::load;
use queue::{Call, Queue};
pub use save::save;

use crate::call::{Deadline, Policy, explain};
use crate::client::{Client, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::transport::{Cause, Failure};

impl Client {
    /// A clone on which concurrent `save`s of one entity type share requests, as do its `load`s.
    ///
    /// A lone call leaves at once. Each call keeps its own result, deadline and cancellation, and
    /// saves of one row land in the order in which they were started. This saves requests and CPU
    /// when many calls are in flight. It is not the default, because Bigtable serves the keys of
    /// one request in turn, so each call waits for its companions.
    ///
    /// ```no_run
    /// # async fn example() -> bigtable_entity_client::Result<()> {
    /// # use bigtable_entity_client::Client;
    /// let client = Client::connect("my-project", "my-instance").await?.batched();
    /// # Ok(())
    /// # }
    /// ```
    #[must_use]
    pub fn batched(&self) -> Self {
        let mut client = self.clone();
        client.is_batched = true;
        client
    }
}

/// Whether calls on `table` are merged. One that has no time at all must not be sent.
pub fn merges(table: &Table) -> bool {
    table.is_batched && table.timeout != Some(Duration::ZERO)
}

/// A client's queues, which all its batched clones share.
#[derive(Default)]
pub struct Merging {
    saves: Queues<save::Save>,
    loads: Queues<load::Load>,
}

/// By table. A queue lives only while it has calls.
struct Queues<C>(Mutex<foldhash::HashMap<String, Vec<Weak<Queue<C>>>>>);

impl<C> Default for Queues<C> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<C: Call> Queues<C> {
    /// Each runtime has its own queue, so that no call waits on a runtime that has stopped.
    fn get(&self, table: &Table, entity: TypeId) -> Arc<Queue<C>> {
        let runtime = Handle::current();
        let mut tables = self.0.lock();
        let mut live = tables.get(table.id()).into_iter().flatten().filter_map(Weak::upgrade);
        if let Some(queue) = live.find(|queue| queue.serves(entity, &runtime)) {
            return queue;
        }
        let queue = Arc::new(Queue::new(table.clone(), entity, runtime));
        if !tables.contains_key(table.id()) {
            tables.retain(|_, queues| queues.iter().any(|queue| queue.strong_count() > 0));
        }
        let queues = tables.entry(table.id().into()).or_default();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(&queue));
        queue
    }
}

/// A queue's table has the timeout of its first call, which must not judge later requests.
fn timed_for(table: &Table, deadline: Deadline) -> Table {
    let mut table = table.clone();
    table.timeout = Some(deadline.remaining());
    table
}

/// Waits for a call's own result. Dropping `result` tells the request that the call has left.
async fn wait<T>(
    table: &Table,
    policy: Policy,
    result: oneshot::Receiver<T>,
    deadline: Deadline,
) -> Result<T> {
    match timeout_at(deadline.0, result).await {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(_)) if !deadline.remaining().is_zero() => Err(Error::new(
            ErrorKind::Unavailable,
            format!(
                "a batched call on table `{}` was dropped, since its Tokio runtime has stopped",
                table.id()
            ),
        )),
        _ => {
            let silence = || Failure::in_flight(Cause::Timeout, "no reply came by the deadline");
            let outage = table.channel(policy.rpc).dial_failure(policy.lane);
            Err(explain::error(table, policy, outage.unwrap_or_else(silence)))
        }
    }
}

/// Cancels `work` if all its callers leave.
async fn unless_abandoned<'a, T, R: 'a>(
    work: impl Future<Output = T>,
    callers: impl Iterator<Item = &'a mut oneshot::Sender<R>>,
) -> Option<T> {
    let abandoned = async {
        for caller in callers {
            caller.closed().await;
        }
    };
    match select(pin!(work), pin!(abandoned)).await {
        Either::Left((done, _)) => Some(done),
        Either::Right(_) => None,
    }
}
