//! Spaces requests to keep under a number of rows a second. Nothing here does I/O.

use std::time::Duration;

use tokio::time::Instant;

/// Timers fire late, and this much of the delay is made up for.
const CATCH_UP: Duration = Duration::from_millis(5);
/// A slow job sends small batches, so that its rows are spread over the second.
const FEWEST_BATCHES_PER_SECOND: u32 = 10;

pub struct Rate {
    rows_per_second: u32,
    next: Option<Instant>,
}

impl Rate {
    /// `rows_per_second` is not zero.
    pub fn new(rows_per_second: u32) -> Self {
        Self { rows_per_second, next: None }
    }

    pub fn most_rows_in_a_batch(&self) -> usize {
        self.rows_per_second.div_ceil(FEWEST_BATCHES_PER_SECOND) as usize
    }

    /// When the next request may leave.
    pub fn next(&self) -> Option<Instant> {
        self.next
    }

    pub fn record(&mut self, rows: usize, now: Instant) {
        let start = self.next.map_or(now, |next| (next + CATCH_UP).max(now) - CATCH_UP);
        self.next = Some(start + Duration::from_secs(rows as u64) / self.rows_per_second);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn makes_up_for_a_late_timer_but_not_for_idle_time() {
        let (mut rate, start) = (Rate::new(1000), Instant::now());
        let at = |millis| start + Duration::from_millis(millis);
        rate.record(100, start);
        rate.record(100, at(102));
        assert_eq!(rate.next(), Some(at(200)));
        rate.record(100, at(9000));
        assert_eq!(rate.next(), Some(at(9095)));
    }
}
