//! The one retry policy: which failures are retried, how soon, and how often across a client.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tonic::Code;

use super::Method;
use super::method::Effect;
use crate::transport::{Cause, Failure};

/// A server that has never answered is more likely misnamed than down, so it gets about two
/// seconds of retries and not the whole deadline.
const FIRST_CONTACT_RETRIES: u32 = 8;

pub fn is_retryable(method: Method, failure: &Failure, retries: u32) -> bool {
    let effect = method.effect();
    if effect == Effect::Once && failure.delivered {
        return false;
    }
    match failure.cause {
        Cause::Broken | Cause::Timeout => true,
        Cause::Unreachable { ever_reached } => ever_reached || retries < FIRST_CONTACT_RETRIES,
        Cause::Credentials { transient } => transient,
        Cause::Tls | Cause::Malformed => false,
        Cause::Answered => match failure.status.code() {
            Code::Unavailable | Code::DeadlineExceeded => true,
            Code::Aborted if effect == Effect::Read => true,
            _ => failure.retry_after.is_some(),
        },
    }
}

/// Delays that start at 10 ms and double up to 5 s, each cut by up to half at random.
#[derive(Default)]
pub struct Backoff {
    steps: u32,
}

impl Backoff {
    pub fn steps(&self) -> u32 {
        self.steps
    }

    pub fn next_delay(&mut self) -> Duration {
        self.next_delay_up_to(Duration::from_secs(5))
    }

    pub fn next_delay_up_to(&mut self, longest: Duration) -> Duration {
        let ceiling = Duration::from_millis(10 << self.steps.min(16)).min(longest);
        self.steps = self.steps.saturating_add(1);
        let random = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
        ceiling.mul_f64(1.0 - random / 2.0)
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
