//! Decides which calls leave together.
//!
//! Calls gather only until the runtime has run the tasks that are ready, or while several requests
//! are already in flight. So a lone call leaves at once, and requests grow with the load.

use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::bulk::{MOST_BYTES, MOST_ENTRIES};
use crate::client::Table;

/// With this many requests in flight that had room for more, new calls wait for company.
const MOST_IN_FLIGHT: usize = 4;
/// A request that takes longer than this no longer keeps other calls waiting.
const LONGEST_COUNTED: Duration = Duration::from_millis(50);

pub trait Call: Sized + Send + 'static {
    /// The row, if later calls on it must wait for this one to end.
    fn ordered_row(&self) -> Option<&[u8]>;
    fn size(&self) -> usize;
    fn is_abandoned(&self) -> bool;
    /// Sends the calls, and gives each its result. Calls on one ordered row are adjacent, in order.
    fn send(table: Table, calls: Vec<Sent<Self>>) -> impl Future<Output = ()> + Send;
}

/// A call that has left the queue. Its row is busy until it is dropped.
pub struct Sent<C: Call> {
    pub call: C,
    claim: Option<Claim<C>>,
}

struct Claim<C: Call> {
    queue: Arc<Queue<C>>,
    row: RowHash,
    /// The place in the request of the row's first call.
    place: usize,
}

impl<C: Call> Sent<C> {
    pub fn free_row(&mut self) {
        self.claim = None;
    }
}

/// Should two rows share one, a call only waits when it need not.
type RowHash = u64;

struct BusyRow {
    request: u64,
    place: usize,
    calls: usize,
}

pub struct Queue<C> {
    table: Table,
    entity: TypeId,
    runtime: Handle,
    state: Mutex<State<C>>,
}

struct State<C> {
    waiting: Vec<C>,
    busy: foldhash::HashMap<RowHash, BusyRow>,
    next_request: u64,
    in_flight: usize,
    is_gathering: bool,
}

impl<C> State<C> {
    fn may_send(&self) -> bool {
        self.waiting.len() >= if self.in_flight < MOST_IN_FLIGHT { 1 } else { MOST_ENTRIES }
    }
}

impl<C: Call> Queue<C> {
    pub fn new(table: Table, entity: TypeId, runtime: Handle) -> Self {
        let state = State {
            waiting: Vec::new(),
            busy: Default::default(),
            next_request: 0,
            in_flight: 0,
            is_gathering: false,
        };
        Self { table, entity, runtime, state: Mutex::new(state) }
    }

    pub fn serves(&self, entity: TypeId, runtime: &Handle) -> bool {
        self.entity == entity && self.runtime.id() == runtime.id()
    }

    pub fn join(self: &Arc<Self>, call: C) {
        self.change(|state| state.waiting.push(call));
    }

    /// Changes the state, and then sees to it that whatever may leave does.
    fn change(self: &Arc<Self>, change: impl FnOnce(&mut State<C>)) {
        let mut state = self.state.lock();
        change(&mut state);
        if state.is_gathering || !state.may_send() {
            return;
        }
        state.is_gathering = true;
        drop(state);
        let queue = self.clone();
        self.runtime.spawn(async move {
            tokio::task::yield_now().await;
            let (full, last) = queue.take_requests();
            for calls in full {
                queue.runtime.spawn(C::send(queue.table.clone(), calls));
            }
            if !last.is_empty() {
                queue.send_counted(last).await;
            }
        });
    }

    async fn send_counted(self: Arc<Self>, calls: Vec<Sent<C>>) {
        let counted = Counted(self.clone());
        let mut sending = pin!(C::send(self.table.clone(), calls));
        if timeout(LONGEST_COUNTED, &mut sending).await.is_err() {
            drop(counted);
            sending.await;
        }
    }

    /// Takes every call whose row is free. Gives the full requests, and the last one, which is
    /// counted as in flight unless it is empty.
    fn take_requests(self: &Arc<Self>) -> (Vec<Vec<Sent<C>>>, Vec<Sent<C>>) {
        let mut state = self.state.lock();
        state.is_gathering = false;
        let count = state.waiting.len().min(MOST_ENTRIES);
        let waiting = std::mem::replace(&mut state.waiting, Vec::with_capacity(count));
        let (mut full, mut last, mut bytes) = (Vec::new(), Vec::with_capacity(count), 0);
        state.next_request += 1;
        for call in waiting.into_iter().filter(|call| !call.is_abandoned()) {
            if last.len() == MOST_ENTRIES || (!last.is_empty() && bytes + call.size() > MOST_BYTES)
            {
                full.push(std::mem::take(&mut last));
                bytes = 0;
                state.next_request += 1;
            }
            let claim = call.ordered_row().map(|key| self.claim(&mut state, key, last.len()));
            if let Some(None) = claim {
                state.waiting.push(call);
                continue;
            }
            bytes += call.size();
            last.push(Sent { call, claim: claim.flatten() });
        }
        state.in_flight += usize::from(!last.is_empty());
        drop(state);
        for calls in full.iter_mut().chain([&mut last]) {
            calls.sort_by_key(|sent| sent.claim.as_ref().map(|claim| claim.place));
        }
        (full, last)
    }

    /// Claims a row for the request that is being filled, unless an earlier one has it.
    fn claim(self: &Arc<Self>, state: &mut State<C>, key: &[u8], place: usize) -> Option<Claim<C>> {
        let row = state.busy.hasher().hash_one(key);
        let request = state.next_request;
        let busy = state.busy.entry(row).or_insert(BusyRow { request, place, calls: 0 });
        if busy.request != request {
            return None;
        }
        busy.calls += 1;
        Some(Claim { queue: self.clone(), row, place: busy.place })
    }
}

impl<C: Call> Drop for Claim<C> {
    fn drop(&mut self) {
        self.queue.change(|state| {
            if let Entry::Occupied(mut busy) = state.busy.entry(self.row) {
                busy.get_mut().calls -= 1;
                if busy.get().calls == 0 {
                    busy.remove();
                }
            }
        });
    }
}

/// One of the requests in flight.
struct Counted<C: Call>(Arc<Queue<C>>);

impl<C: Call> Drop for Counted<C> {
    fn drop(&mut self) {
        self.0.change(|state| state.in_flight -= 1);
    }
}
