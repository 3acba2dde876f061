//! The time that a test server and its clients share.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

#[derive(Clone, Default)]
pub struct Clock(Arc<Mutex<Setting>>);

#[derive(Default)]
struct Setting {
    stopped_at: Option<SystemTime>,
    advanced_by: Duration,
}

impl Clock {
    pub fn now(&self) -> SystemTime {
        let setting = self.0.lock();
        setting.stopped_at.unwrap_or_else(SystemTime::now) + setting.advanced_by
    }

    /// The time, once a test has made it differ from the system's.
    pub fn if_moved(&self) -> Option<SystemTime> {
        let is_moved =
            |setting: &Setting| setting.stopped_at.is_some() || !setting.advanced_by.is_zero();
        let is_moved = is_moved(&self.0.lock());
        is_moved.then(|| self.now())
    }

    /// The time as a cell's timestamp.
    pub fn micros(&self) -> i64 {
        let millis = self.now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        i64::try_from(millis).unwrap_or(i64::MAX).saturating_mul(1000)
    }

    pub fn set(&self, time: SystemTime) {
        *self.0.lock() = Setting { stopped_at: Some(time), advanced_by: Duration::ZERO };
    }

    pub fn advance(&self, by: Duration) {
        self.0.lock().advanced_by += by;
    }
}
