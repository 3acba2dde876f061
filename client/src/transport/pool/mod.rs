//! The connections of one lane, and the queue of calls that wait for them.
//!
//! Calls wait in the order that they came: for a connection during an outage, or for their turn
//! under load. They do not poll. Whatever may let one go ends in [`Pool::settle`].

mod budget;
mod health;
mod lease;
mod limit;
mod roster;
mod state;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use budget::Budget;
pub use lease::{Ending, Lease};
use state::{SPREAD_PATIENCE, State, Waiter};

use super::connection::{Connection, ConnectionId};
use super::dial::dial;
use super::{Endpoint, Failure};

/// How long a retry waits for a connection other than the one that failed it.
const AVOID_PATIENCE: Duration = Duration::from_millis(250);

/// The kinds of traffic. Each has connections of its own, so none waits behind another's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Small calls that someone is waiting for.
    Point,
    /// The batches of a multi-get, and the pages of a scan.
    BulkRead,
    /// The batches of a bulk write, and any large request.
    Bulk,
    /// Scans, which stay open for as long as their readers like.
    Stream,
    Admin,
}

/// What a pool needs to know about an attempt.
#[derive(Clone, Copy)]
pub struct Ask {
    pub lane: Lane,
    /// When it stops waiting.
    pub deadline: Instant,
    /// The client's timeout, against which the server counts as slow or not.
    pub timeout: Duration,
    pub is_retry: bool,
    /// The connection that failed the last attempt.
    pub avoid: Option<ConnectionId>,
}

pub struct Pool {
    endpoint: Arc<Endpoint>,
    runtime: Handle,
    state: Mutex<State>,
    dial_ended: Notify,
    pub budget: Budget,
}

impl Pool {
    pub fn new(endpoint: Arc<Endpoint>, lane: Lane, connections: usize, runtime: Handle) -> Self {
        let state = Mutex::new(State::new(lane, connections, Instant::now()));
        Self { endpoint, runtime, state, dial_ended: Notify::new(), budget: Budget::default() }
    }

    /// Whether dropping it would lose nothing, as when its runtime has gone.
    pub fn is_unused(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1 && self.state.lock().is_unused()
    }

    pub fn dial_failure(&self) -> Option<Failure> {
        self.state.lock().dial_failure.clone()
    }

    /// A place on a connection, if there is no reason to wait.
    pub fn try_lease(self: Arc<Self>, ask: &Ask, now: Instant) -> Option<Lease> {
        let mut state = self.state.lock();
        if !state.waiters.is_empty() {
            return None;
        }
        let mut survey = state.survey(now, ask.avoid);
        let place = state.admit(&survey, now, now)?;
        survey.busy += 1;
        for _ in 0..state.dials_wanted(&survey) {
            self.start_dial(&mut state);
        }
        drop(state);
        Some(Lease::new(self, place, ask))
    }

    pub async fn lease(self: &Arc<Self>, ask: &Ask) -> Result<Lease, Failure> {
        if let Some(avoid) = ask.avoid {
            self.wait_for_another(avoid, ask.deadline).await;
        }
        let since = Instant::now();
        if let Some(lease) = self.clone().try_lease(ask, since) {
            return Ok(lease);
        }
        let (grant, mut granted) = oneshot::channel();
        {
            let mut state = self.state.lock();
            state.waiters.push_back(Waiter { ask: *ask, since, grant });
            self.settle(state);
        }
        let mut answer = None;
        if ask.lane == Lane::Stream {
            answer = timeout_at(ask.deadline.min(since + SPREAD_PATIENCE), &mut granted).await.ok();
            // Nothing else would notice that the scan now takes any connection.
            self.settle(self.state.lock());
        }
        if answer.is_none() {
            answer = timeout_at(ask.deadline, granted).await.ok();
        }
        answer.and_then(Result::ok).unwrap_or_else(|| Err(self.state.lock().why_waiting()))
    }

    async fn wait_for_another(self: &Arc<Self>, avoid: ConnectionId, deadline: Instant) {
        let now = Instant::now();
        let dial_ended = {
            let mut state = self.state.lock();
            let survey = state.survey(now, Some(avoid));
            if survey.has_another || state.dial_failure.is_some() {
                return;
            }
            if state.dialing == 0 && state.roster.has_room(&survey) {
                self.start_dial(&mut state);
            }
            if state.dialing == 0 {
                return;
            }
            self.dial_ended.notified()
        };
        let _ = timeout_at(now + AVOID_PATIENCE.min((deadline - now) / 4), dial_ended).await;
    }

    /// Lets go the waiters that can go, and opens the connections that are called for.
    fn settle(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        let now = Instant::now();
        state.drop_spent_connections(now);
        let answers = state.answer_waiters(now);
        let survey = state.survey(now, None);
        for _ in 0..state.dials_wanted(&survey) {
            self.start_dial(&mut state);
        }
        // A lease that nobody takes is dropped, and that locks the state again.
        drop(state);
        let leases = answers.into_iter().map(|(waiter, answer)| {
            (answer.map(|place| Lease::new(self.clone(), place, &waiter.ask)), waiter.grant)
        });
        let untaken: Vec<_> = leases.filter_map(|(lease, grant)| grant.send(lease).err()).collect();
        drop(untaken);
    }

    /// Connects on a task of its own. Otherwise calls with deadlines shorter than a handshake
    /// would each abandon it, and none would ever get through.
    fn start_dial(self: &Arc<Self>, state: &mut State) {
        let (pool, endpoint, start) =
            (Arc::downgrade(self), self.endpoint.clone(), state.next_dial);
        let task = self.runtime.spawn(async move {
            if start > Instant::now() {
                sleep_until(start).await;
            }
            let watcher = pool.clone();
            let on_change = Arc::new(move || {
                if let Some(pool) = watcher.upgrade() {
                    pool.settle(pool.state.lock());
                }
            });
            let outcome = dial(&endpoint, on_change).await;
            if let Some(pool) = pool.upgrade() {
                pool.end_dial(outcome);
            }
        });
        state.note_dial(AbortOnDropHandle::new(task));
    }

    fn end_dial(self: &Arc<Self>, outcome: Result<Connection, Failure>) {
        let mut state = self.state.lock();
        state.end_dial(outcome, Instant::now());
        self.settle(state);
        self.dial_ended.notify_waiters();
    }
}
