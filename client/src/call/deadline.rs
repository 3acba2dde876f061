//! When an operation gives up.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::backoff::Backoff;
use crate::client::{DEFAULT_TIMEOUT, LONG_TIMEOUT, Table};

/// The time at which an operation gives up. All of its calls share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(pub(crate) Instant);

impl Deadline {
    /// The deadline of an operation on `table` that starts now.
    pub fn starting_now(table: &Table) -> Self {
        Self::after(table.timeout.unwrap_or(DEFAULT_TIMEOUT))
    }

    /// The same, for an operation that may take minutes.
    pub(crate) fn long(table: &Table) -> Self {
        Self::after(table.timeout.unwrap_or(LONG_TIMEOUT))
    }

    pub(crate) fn after(timeout: Duration) -> Self {
        Self(Instant::now() + timeout)
    }

    /// The time that is left, or zero.
    pub fn remaining(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }
}

impl Backoff {
    /// Sleeps for the next delay. If that would reach the deadline, it returns `false` at once.
    pub async fn wait(&mut self, deadline: Deadline) -> bool {
        let delay = self.next_delay();
        if delay >= deadline.remaining() {
            return false;
        }
        sleep(delay).await;
        true
    }
}
