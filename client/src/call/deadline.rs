//! When an operation gives up.

use std::time::Duration;

use tokio::time::Instant;

use super::DEFAULT_TIMEOUT;
use crate::client::Table;

/// The time at which an operation gives up. All of its calls share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(pub(crate) Instant);

impl Deadline {
    /// The deadline of an operation on `table` that starts now.
    pub fn starting_now(table: &Table) -> Self {
        Self::after(table.timeout.unwrap_or(DEFAULT_TIMEOUT))
    }

    pub(crate) fn after(timeout: Duration) -> Self {
        Self(Instant::now() + timeout)
    }

    /// The time that is left, or zero.
    pub fn remaining(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }
}
