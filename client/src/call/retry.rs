//! The one retry policy: which failures are retried, how soon, and how often across a client.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tonic::Code;

use super::{Deadline, Effect, Policy};
use crate::transport::{Cause, Class, Failure};

/// A server that has never answered is more likely misnamed than down, so it gets about two
/// seconds of retries and not the whole deadline.
const FIRST_CONTACT_RETRIES: u32 = 8;

pub fn is_retryable(policy: Policy, failure: &Failure, retries: u32) -> bool {
    let effect = policy.effect;
    if effect == Effect::Once && failure.delivered {
        return false;
    }
    match failure.cause {
        Cause::Broken | Cause::Timeout => true,
        Cause::Unreachable { ever_reached } => ever_reached || retries < FIRST_CONTACT_RETRIES,
        Cause::Credentials { transient } => transient,
        Cause::Tls | Cause::Malformed => false,
        Cause::Answered => match failure.status.code() {
            _ if failure.retry_after.is_some() => true,
            Code::Aborted | Code::Cancelled if effect != Effect::Read => false,
            _ => failure.class() == Class::Transient,
        },
    }
}

/// Delays that start at 10 ms and double, each cut by up to half at random.
pub struct Backoff {
    steps: u32,
    longest: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        Self::up_to(Duration::from_secs(5))
    }
}

impl Backoff {
    /// Delays that stop growing at `longest`.
    pub fn up_to(longest: Duration) -> Self {
        Self { steps: 0, longest }
    }

    /// Sleeps for the next delay. If that would reach the deadline, it returns `false` at once.
    pub async fn wait(&mut self, deadline: Deadline) -> bool {
        let delay = self.next_delay();
        if delay >= deadline.remaining() {
            return false;
        }
        sleep(delay).await;
        true
    }

    pub(crate) fn steps(&self) -> u32 {
        self.steps
    }

    pub(crate) fn next_delay(&mut self) -> Duration {
        let ceiling = Duration::from_millis(10 << self.steps.min(16)).min(self.longest);
        self.steps = self.steps.saturating_add(1);
        ceiling.mul_f64(1.0 - fastrand::f64() / 2.0)
    }
}

const RETRY_COST: u32 = 2;
const CAPACITY: u32 = 100 * RETRY_COST;
const FREE_RETRY_EVERY: Duration = Duration::from_millis(100);

/// Allows a client a burst of 100 retries, then one for every two successes and ten a second.
#[derive(Default)]
pub struct Budget {
    spent: AtomicU32,
    last_free_retry: Mutex<Option<Instant>>,
}

impl Budget {
    pub fn record_success(&self) {
        let refund = |spent: u32| spent.checked_sub(1);
        let _ = self.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, refund);
    }

    pub fn try_spend(&self, now: Instant) -> bool {
        let spend = |spent| Some(spent + RETRY_COST).filter(|&spent| spent <= CAPACITY);
        if self.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_ok() {
            return true;
        }
        let mut last = self.last_free_retry.lock();
        let due = last.is_none_or(|last| now.saturating_duration_since(last) >= FREE_RETRY_EVERY);
        if due {
            *last = Some(now);
        }
        due
    }
}
