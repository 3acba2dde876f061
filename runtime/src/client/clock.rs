//! The time that a client stamps cells with.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use crate::time::Timestamp;

pub type Source = Box<dyn Fn() -> SystemTime + Send + Sync>;

/// Never runs backwards, or a later save could hide behind an earlier one in a history field.
pub struct Clock {
    source: Source,
    latest: AtomicI64,
}

impl Clock {
    pub fn new(source: Source) -> Self {
        Self { source, latest: AtomicI64::new(0) }
    }

    pub fn now(&self) -> Timestamp {
        let read = Timestamp::of((self.source)()).unwrap_or(Timestamp::EARLIEST);
        let latest = self.latest.fetch_max(read.micros(), Ordering::Relaxed);
        Timestamp::from_micros(latest).map_or(read, |latest| latest.max(read))
    }
}
