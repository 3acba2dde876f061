//! What a pool decides under its lock: who goes, who waits, and how many connections it needs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::health::Judge;
use super::limit::Limit;
use super::roster::{Roster, Survey};
use super::{Ask, Lane, Lease};
use crate::backoff::Backoff;
use crate::transport::connection::{Connection, ConnectionId};
use crate::transport::{Cause, Failure};

/// How long a scan waits for a connection of its own, rather than share one.
pub const SPREAD_PATIENCE: Duration = Duration::from_millis(500);
/// A server that has never answered is more likely misnamed than down, so a call waits this long
/// for it and not its whole deadline.
const FIRST_CONTACT_PATIENCE: Duration = Duration::from_secs(2);
/// The least silence that makes a connection suspect, for point calls and for the rest.
const POINT_SILENCE: Duration = Duration::from_millis(50);
const OTHER_SILENCE: Duration = Duration::from_secs(1);

pub struct Waiter {
    pub ask: Ask,
    pub since: Instant,
    pub grant: oneshot::Sender<Result<Lease, Failure>>,
}

/// A place that has been taken on a connection.
pub struct Place {
    pub connection: Arc<Connection>,
    /// The lane's calls in flight, with this one.
    pub in_flight: usize,
}

pub struct State {
    pub lane: Lane,
    pub roster: Roster,
    pub waiters: VecDeque<Waiter>,
    /// Only point calls feed it, so it never holds back another lane.
    pub limit: Limit,
    pub judge: Judge,
    pub dialing: usize,
    dials: Vec<AbortOnDropHandle<()>>,
    /// Grows with each connection that fails before it has served a call.
    dial_backoff: Backoff,
    pub next_dial: Instant,
    /// Why the latest dial failed, if it did.
    pub dial_failure: Option<Failure>,
}

impl State {
    pub fn new(lane: Lane, connections: usize, now: Instant) -> Self {
        Self {
            lane,
            roster: Roster::new(lane, connections),
            waiters: VecDeque::new(),
            limit: Limit::new(now),
            judge: Judge::new(now),
            dialing: 0,
            dials: Vec::new(),
            dial_backoff: Backoff::default(),
            next_dial: now,
            dial_failure: None,
        }
    }

    pub fn is_unused(&self) -> bool {
        self.roster.is_all_retired() && self.dials.iter().all(AbortOnDropHandle::is_finished)
    }

    pub fn survey(&self, now: Instant, avoid: Option<ConnectionId>) -> Survey {
        let silence = match self.lane {
            Lane::Point => POINT_SILENCE.max(3 * self.limit.latency()),
            _ => OTHER_SILENCE,
        };
        self.roster.survey(now, silence, avoid)
    }

    /// Takes the best place for a call that has waited `since`, if it need wait no longer.
    pub fn admit(&mut self, survey: &Survey, since: Instant, now: Instant) -> Option<Place> {
        let best = survey.best.filter(|_| self.limit.allows(survey.busy))?;
        // A scan on a connection of its own has all its bandwidth, and can widen its window.
        let waits_to_spread = self.lane == Lane::Stream
            && self.roster.load_at(best) > 0
            && self.roster.has_room(survey)
            && self.dial_backoff.steps() == 0
            && now < since + SPREAD_PATIENCE;
        (!waits_to_spread)
            .then(|| Place { connection: self.roster.take(best), in_flight: survey.busy + 1 })
    }

    pub fn answer_waiters(&mut self, now: Instant) -> Vec<(Waiter, Result<Place, Failure>)> {
        let mut answers = Vec::new();
        while let Some(waiter) = self.waiters.pop_front() {
            if waiter.grant.is_closed() {
                continue;
            }
            let survey = self.survey(now, waiter.ask.avoid);
            // Sent this late, a call would take the server's time and still miss its deadline.
            if waiter.ask.deadline - now < self.limit.time_needed(survey.busy, waiter.ask.timeout) {
                answers.push((waiter, Err(Failure::overloaded())));
            } else if let Some(place) = self.admit(&survey, waiter.since, now) {
                answers.push((waiter, Ok(place)));
            } else {
                self.waiters.push_front(waiter);
                break;
            }
        }
        answers
    }

    /// The failure of a call whose deadline passed in the queue.
    pub fn why_waiting(&self) -> Failure {
        let survey = self.survey(Instant::now(), None);
        if self.lane == Lane::Point && Limit::is_busy(survey.busy) {
            return Failure::overloaded();
        }
        self.dial_failure.clone().unwrap_or_else(Failure::not_ready)
    }

    pub fn drop_spent_connections(&mut self, now: Instant) {
        if self.roster.drop_retired() {
            self.slow_dials(now);
        }
        let survey = self.survey(now, None);
        self.roster.drop_replaced(&survey);
    }

    pub fn dials_wanted(&self, survey: &Survey) -> usize {
        let lacking = self.roster.lacking(survey, self.waiters.len());
        // One dial at a time finds out as well as many whether the server is back.
        let at_once = if self.dial_backoff.steps() > 0 { lacking.min(1) } else { lacking };
        at_once.saturating_sub(self.dialing)
    }

    pub fn note_dial(&mut self, task: AbortOnDropHandle<()>) {
        self.dials.retain(|dial| !dial.is_finished());
        self.dials.push(task);
        self.dialing += 1;
    }

    pub fn end_dial(&mut self, outcome: Result<Connection, Failure>, now: Instant) {
        self.dialing -= 1;
        self.dial_failure = outcome.map(|connection| self.roster.add(connection)).err();
        let Some(failure) = self.dial_failure.clone() else { return };
        self.slow_dials(now);

        let patience = match failure.cause {
            Cause::Tls if self.roster.is_all_retired() => Duration::ZERO,
            Cause::Unreachable { ever_reached: false } => FIRST_CONTACT_PATIENCE,
            _ => return,
        };
        while let Some(waiter) = self.waiters.pop_front_if(|waiter| waiter.since + patience <= now)
        {
            let _ = waiter.grant.send(Err(failure.clone()));
        }
    }

    /// Notes that the server is serving calls.
    pub fn note_success(&mut self) {
        if self.dial_failure.is_none() {
            self.dial_backoff.reset();
        }
    }

    fn slow_dials(&mut self, now: Instant) {
        self.next_dial = now + self.dial_backoff.next_delay();
    }
}
