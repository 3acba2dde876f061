//! How often a lane may retry, so that an outage does not become a storm.
//!
//! Retries wait here in order. While nothing succeeds, a few go each second to see whether the
//! server is back. Each that succeeds lets more go, so thousands are through in a few round trips.

use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use futures::future::{Either, select};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep_until};

/// A first attempt that succeeds earns one point.
const RETRY_COST: u32 = 2;
const CAPACITY: usize = 100 * RETRY_COST as usize;
const FREE_RETRY_EVERY: Duration = Duration::from_millis(100);
/// After this many retries in a row have succeeded, the server is taken to be back.
const CONVINCING_RUN: u32 = 8;

pub struct Budget {
    points: Semaphore,
    successful_retries: AtomicU32,
    /// The waiter that holds this lock hands out the free retries.
    last_free_retry: Mutex<Option<Instant>>,
}

impl Default for Budget {
    fn default() -> Self {
        let points = Semaphore::new(CAPACITY);
        Self { points, successful_retries: 0.into(), last_free_retry: Mutex::default() }
    }
}

impl Budget {
    pub fn note_success(&self, was_retry: bool) {
        let points = match was_retry {
            false => 1,
            true if self.successful_retries.fetch_add(1, Ordering::Relaxed) < CONVINCING_RUN => {
                2 * RETRY_COST
            }
            true => 8 * RETRY_COST,
        };
        let room = CAPACITY.saturating_sub(self.points.available_permits());
        if room > 0 {
            self.points.add_permits(room.min(points as usize));
        }
    }

    pub fn note_failure(&self) {
        self.successful_retries.store(0, Ordering::Relaxed);
    }

    pub fn try_spend(&self) -> bool {
        self.points.try_acquire_many(RETRY_COST).map(|points| points.forget()).is_ok()
    }

    pub async fn spend(&self) {
        let (spend, give) =
            (pin!(self.points.acquire_many(RETRY_COST)), pin!(self.give_free_retries()));
        // Acquiring fails only on a closed semaphore, and this one is never closed.
        if let Either::Left((Ok(points), _)) = select(spend, give).await {
            points.forget();
        }
    }

    async fn give_free_retries(&self) {
        let mut last = self.last_free_retry.lock().await;
        loop {
            if let Some(last) = *last {
                sleep_until(last + FREE_RETRY_EVERY).await;
            }
            *last = Some(Instant::now());
            self.points.add_permits(RETRY_COST as usize);
        }
    }
}
