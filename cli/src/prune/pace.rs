//! `--rows-per-second`.

use std::num::NonZeroU32;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// How much lost time is made up. Timers are coarser than a fast pace, but a stall must not be
/// followed by a burst.
const MOST_MADE_UP: Duration = Duration::from_millis(20);

pub struct Pace {
    period: Duration,
    next: Instant,
}

impl Pace {
    pub fn new(per_second: NonZeroU32) -> Self {
        Self { period: Duration::from_secs(1) / per_second.get(), next: Instant::now() }
    }

    pub async fn wait(&mut self) {
        let now = Instant::now();
        if self.next > now {
            sleep_until(self.next).await;
        } else if now - self.next > MOST_MADE_UP {
            self.next = now;
        }
        self.next += self.period;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn millis_for(pace: &mut Pace, rows: u32) -> u128 {
        let start = Instant::now();
        for _ in 0..=rows {
            pace.wait().await;
        }
        start.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn slow_and_fast_paces_hold_even_after_a_stall() {
        for rate in [2, 50_000] {
            let mut pace = Pace::new(NonZeroU32::new(rate).unwrap());
            assert_eq!(millis_for(&mut pace, rate).await, 1000);
            tokio::time::sleep(Duration::from_secs(60)).await;
            assert_eq!(millis_for(&mut pace, rate).await, 1000);
        }
    }
}
