//! Times as Bigtable counts them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Microseconds since the Unix epoch, rounded down, if they fit.
pub(crate) fn to_micros(time: SystemTime) -> Option<i64> {
    match time.duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_micros().try_into().ok(),
        Err(before) => {
            let micros = i128::try_from(before.duration().as_nanos().div_ceil(1000)).ok()?;
            (-micros).try_into().ok()
        }
    }
}

pub(crate) fn from_micros(micros: i64) -> Option<SystemTime> {
    let distance = Duration::from_micros(micros.unsigned_abs());
    if micros < 0 { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
}

/// A cell's timestamp: microseconds, in whole milliseconds, from 1 ms on.
///
/// Zero and below are left out because Bigtable reads -1 as "the server's time", and a range that
/// ends at 0 as one with no end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timestamp(i64);

impl Timestamp {
    pub const EARLIEST: Self = Self(1000);

    pub fn from_micros(micros: i64) -> Option<Self> {
        (micros >= Self::EARLIEST.0).then_some(Self(micros - micros % 1000))
    }

    pub fn of(time: SystemTime) -> Option<Self> {
        Self::from_micros(to_micros(time)?)
    }

    /// A millisecond later, or the same at the end of time.
    pub fn next(self) -> Self {
        self.0.checked_add(1000).map_or(self, Self)
    }

    pub fn micros(self) -> i64 {
        self.0
    }
}
