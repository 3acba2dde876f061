//! Growing waits between tries.

use std::time::Duration;

/// Delays that start at 10 ms and double, each cut by up to half at random.
pub struct Backoff {
    steps: u32,
    longest: Duration,
}

/// Delays of up to a second, so that nothing stays away for long from a server that is back.
impl Default for Backoff {
    fn default() -> Self {
        Self::up_to(Duration::from_secs(1))
    }
}

impl Backoff {
    /// Delays that stop growing at `longest`.
    pub fn up_to(longest: Duration) -> Self {
        Self { steps: 0, longest }
    }

    pub(crate) fn steps(&self) -> u32 {
        self.steps
    }

    pub(crate) fn reset(&mut self) {
        self.steps = 0;
    }

    pub(crate) fn next_delay(&mut self) -> Duration {
        let ceiling = Duration::from_millis(10 << self.steps.min(16)).min(self.longest);
        self.steps = self.steps.saturating_add(1);
        ceiling.mul_f64(1.0 - fastrand::f64() / 2.0)
    }
}
