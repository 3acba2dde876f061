//! One call's place on a connection, and what its ending teaches the pool.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;

use super::limit::Sample;
use super::state::Place;
use super::{Ask, Lane, Pool};
use crate::transport::connection::Connection;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// Its caller lost interest, or it was never sent.
    Dropped,
    /// A small reply's latency says something about the server, and a large one's does not.
    Succeeded {
        is_small: bool,
    },
    /// The server answered with an error that another connection would get too.
    Refused,
    /// It was reset, or answered with `UNAVAILABLE`.
    Failed,
    TimedOut,
}

/// Keeps a connection open for one call, even after the pool has replaced it.
pub struct Lease {
    pool: Arc<Pool>,
    place: Place,
    ask: Ask,
    /// When the request was sent, and its size.
    sent: Option<(Instant, usize)>,
    is_waiting: bool,
    pub ending: Ending,
}

impl Lease {
    pub(super) fn new(pool: Arc<Pool>, place: Place, ask: &Ask) -> Self {
        Self { pool, place, ask: *ask, sent: None, is_waiting: false, ending: Ending::Dropped }
    }

    pub fn connection(&self) -> &Connection {
        &self.place.connection
    }

    pub fn lane(&self) -> Lane {
        self.ask.lane
    }

    pub fn note_sent(&mut self, now: Instant, size: usize) {
        self.connection().pulse.request_bytes.fetch_add(size, Ordering::Relaxed);
        self.sent = Some((now, size));
    }

    /// Notes whether the call's reader is waiting for bytes.
    pub fn set_waiting(&mut self, is_waiting: bool) {
        let calls = &self.place.connection.pulse.waiting_calls;
        match (std::mem::replace(&mut self.is_waiting, is_waiting), is_waiting) {
            (false, true) => drop(calls.fetch_add(1, Ordering::Relaxed)),
            (true, false) => drop(calls.fetch_sub(1, Ordering::Relaxed)),
            _ => {}
        }
    }

    /// Counts a scan as a success now that rows are coming, since it may not end for hours.
    pub fn note_streaming(&self) {
        self.pool.budget.note_success(self.ask.is_retry);
        let state = &mut *self.pool.state.lock();
        state.note_success();
        if let Some(member) = state.roster.member(self.connection().id) {
            state.judge.answered(&mut member.health, None, Instant::now());
        }
    }

    pub fn widen(&self) {
        self.pool.state.lock().roster.widen(self.connection().id);
    }

    /// Pays for a second attempt beside this one, which has been silent for `waited`, unless the
    /// silence looks like load.
    pub fn try_hedge(&self, waited: Duration) -> bool {
        let state = self.pool.state.lock();
        let is_loaded = !state.waiters.is_empty() || waited < 2 * state.limit.latency();
        !is_loaded && self.pool.budget.try_spend()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.set_waiting(false);
        let (now, connection) = (Instant::now(), &self.place.connection);
        let (sent_at, size) = self.sent.unwrap_or((now, 0));
        let (latency, in_flight) = (now - sent_at, self.place.in_flight);
        let sample = Sample { sent_at, latency, in_flight, timeout: self.ask.timeout };
        let is_point = self.ask.lane == Lane::Point;
        connection.pulse.request_bytes.fetch_sub(size, Ordering::Relaxed);
        let ending = match self.ending {
            Ending::TimedOut if connection.pulse.silence(now) > latency / 2 => Ending::Failed,
            ending => ending,
        };

        let mut guard = self.pool.state.lock();
        let state = &mut *guard;
        match ending {
            Ending::Succeeded { is_small } => {
                self.pool.budget.note_success(self.ask.is_retry);
                state.note_success();
                if is_small && is_point {
                    state.limit.answered(sample);
                }
            }
            Ending::Failed | Ending::Refused => self.pool.budget.note_failure(),
            Ending::TimedOut | Ending::Dropped => {}
        }
        if self.ending == Ending::TimedOut && is_point {
            state.limit.timed_out(sample);
        }

        let mut has_changed = connection.is_retired();
        if let Some(member) = state.roster.give_back(connection.id) {
            let health = &mut member.health;
            match ending {
                Ending::Succeeded { is_small } => {
                    state.judge.answered(health, (is_small && is_point).then_some(latency), now);
                }
                Ending::Refused => state.judge.answered(health, None, now),
                Ending::Failed => drop(state.judge.strike(health, now)),
                Ending::TimedOut if is_point => drop(state.judge.strike(health, now)),
                Ending::TimedOut | Ending::Dropped => {}
            }
            has_changed |= health.is_condemned();
        }
        if has_changed || !state.waiters.is_empty() || self.ending == Ending::TimedOut {
            self.pool.settle(guard);
        }
    }
}
