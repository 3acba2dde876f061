//! Times, and timestamps as Bigtable counts them.

use std::fmt::Display;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::sealed::Sealed;
use crate::{Error, Result};

pub(crate) const MILLIS_PER_SECOND: i64 = 1000;
pub(crate) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// An instant: `SystemTime`, or with the feature named after its crate, `jiff::Timestamp`,
/// `chrono::DateTime<Utc>` or `time::OffsetDateTime`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a time",
    label = "not an instant",
    note = "use `SystemTime`, `jiff::Timestamp`, `chrono::DateTime<Utc>` or `time::OffsetDateTime`; the last three need the feature of `bigtable-entity` that is named after their crate"
)]
pub trait Time: Sealed + Copy {
    #[doc(hidden)]
    fn __to_unix(self) -> Option<UnixTime>;
    #[doc(hidden)]
    fn __from_unix(time: UnixTime) -> Option<Self>;
}

/// Whole seconds since the Unix epoch, and the nanoseconds after them.
#[derive(Clone, Copy)]
pub struct UnixTime {
    pub(crate) seconds: i64,
    pub(crate) nanos: u32,
}

/// The time in units of which a second has `per_second`, rounded down, if that fits.
#[inline]
pub(crate) fn to_units(time: impl Time, per_second: i64) -> Option<i64> {
    let UnixTime { seconds, nanos } = time.__to_unix()?;
    let fraction = i64::from(nanos) / (NANOS_PER_SECOND / per_second);
    (i128::from(seconds) * i128::from(per_second) + i128::from(fraction)).try_into().ok()
}

#[inline]
pub(crate) fn from_units<T: Time>(units: i64, per_second: i64) -> Option<T> {
    let nanos = units.rem_euclid(per_second) * (NANOS_PER_SECOND / per_second);
    T::__from_unix(UnixTime { seconds: units.div_euclid(per_second), nanos: nanos as u32 })
}

#[inline]
pub(crate) fn to_micros(time: impl Time) -> Option<i64> {
    to_units(time, MICROS_PER_SECOND)
}

#[inline]
pub(crate) fn from_micros<T: Time>(micros: i64) -> Option<T> {
    from_units(micros, MICROS_PER_SECOND)
}

macro_rules! time_type {
    ($type:ty, |$instant:ident| $to:expr, |$seconds:ident, $nanos:ident| $from:expr) => {
        impl Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl Time for $type {
            #[inline]
            fn __to_unix(self) -> Option<UnixTime> {
                let $instant = self;
                let (seconds, nanos) = $to;
                Some(UnixTime { seconds, nanos })
            }

            #[inline]
            fn __from_unix(
                UnixTime { seconds: $seconds, nanos: $nanos }: UnixTime,
            ) -> Option<Self> {
                $from
            }
        }
    };
}

time_type!(
    SystemTime,
    |instant| match instant.duration_since(UNIX_EPOCH) {
        Ok(since) => (since.as_secs().try_into().ok()?, since.subsec_nanos()),
        Err(before) => split_nanos(-i128::try_from(before.duration().as_nanos()).ok()?)?,
    },
    |seconds, nanos| {
        let whole = Duration::from_secs(seconds.unsigned_abs());
        let second =
            if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
        second?.checked_add(Duration::from_nanos(nanos.into()))
    }
);

#[cfg(feature = "jiff")]
time_type!(jiff::Timestamp, |instant| split_nanos(instant.as_nanosecond())?, |seconds, nanos| {
    Self::new(seconds, nanos as i32).ok()
});

#[cfg(feature = "chrono")]
time_type!(
    chrono::DateTime<chrono::Utc>,
    |instant| {
        // chrono marks a leap second with an overlong fraction, which would load as the next second.
        let nanos = instant.timestamp_subsec_nanos();
        (i64::from(nanos) < NANOS_PER_SECOND).then_some((instant.timestamp(), nanos))?
    },
    |seconds, nanos| Self::from_timestamp(seconds, nanos)
);

#[cfg(feature = "time")]
time_type!(
    ::time::OffsetDateTime,
    |instant| {
        // It loads in UTC, where the very ends of an offset's range do not exist.
        let utc = instant.checked_to_offset(::time::UtcOffset::UTC)?;
        (utc.unix_timestamp(), utc.nanosecond())
    },
    |seconds, nanos| Self::from_unix_timestamp(seconds).ok()?.replace_nanosecond(nanos).ok()
);

fn split_nanos(nanos: i128) -> Option<(i64, u32)> {
    let per_second = i128::from(NANOS_PER_SECOND);
    Some((nanos.div_euclid(per_second).try_into().ok()?, nanos.rem_euclid(per_second) as u32))
}

/// A cell's timestamp: microseconds, in whole milliseconds, from 1 ms on.
///
/// Zero and below are left out because Bigtable reads -1 as "the server's time", and a range that
/// ends at 0 as one with no end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timestamp(i64);

impl Timestamp {
    pub const EARLIEST: Self = Self(1000);
    /// The deadline of a cell that never expires: the start of the year 9999.
    pub const NEVER: Self = Self(253_370_764_800 * MICROS_PER_SECOND);

    pub fn from_micros(micros: i64) -> Option<Self> {
        (micros >= Self::EARLIEST.0).then_some(Self(micros - micros % 1000))
    }

    /// The time of an event, which `what` names.
    pub fn of_event(micros: Option<i64>, what: impl Display) -> Result<Self> {
        micros.and_then(Self::from_micros).ok_or_else(|| {
            Error::invalid(format!(
                "{what} must be at least 1 ms after the Unix epoch, and fit in 64 bits of microseconds"
            ))
        })
    }

    /// A clock's reading, which is never an error.
    #[inline]
    pub fn of_clock(time: SystemTime) -> Self {
        to_micros(time).and_then(Self::from_micros).unwrap_or(Self::EARLIEST)
    }

    /// A millisecond later, or the same at the end of time.
    pub fn next(self) -> Self {
        self.0.checked_add(1000).map_or(self, Self)
    }

    pub fn start_of_second(self) -> Self {
        Self(self.0 - self.0 % MICROS_PER_SECOND).max(Self::EARLIEST)
    }

    pub fn micros(self) -> i64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_round_down_on_both_sides_of_the_epoch() {
        let half = Duration::from_micros(1500);
        assert_eq!(to_units(UNIX_EPOCH + half, MILLIS_PER_SECOND), Some(1));
        assert_eq!(to_units(UNIX_EPOCH - half, MILLIS_PER_SECOND), Some(-2));
        for micros in [i64::MIN, -1_000_001, -1, 0, 999_999, i64::MAX] {
            assert_eq!(from_micros::<SystemTime>(micros).and_then(to_micros), Some(micros));
        }
    }
}
