//! Instants, stored as big-endian microseconds since the Unix epoch and rounded down.

use std::time::SystemTime;

use super::native::stored_as;
use super::{CellValue, CodecError};
use crate::time;

macro_rules! stored_as_micros {
    ($type:ty, $to_micros:expr, $from_micros:expr) => {
        stored_as!(
            $type,
            |instant| {
                let micros: Option<i64> = $to_micros(*instant);
                let too_far =
                    || CodecError::expected("a time that 64 bits of Unix microseconds can express");
                micros.map(i64::to_be_bytes).ok_or_else(too_far)
            },
            |bytes| {
                let instant = i64::from_cell(bytes).ok().and_then($from_micros);
                instant.ok_or_else(|| {
                    CodecError::expected(
                        "a time in range, as 8 bytes of big-endian Unix microseconds",
                    )
                })
            }
        );
    };
}

stored_as_micros!(SystemTime, time::to_micros, time::from_micros);

#[cfg(feature = "jiff")]
stored_as_micros!(
    jiff::Timestamp,
    |instant: Self| instant.as_nanosecond().div_euclid(1000).try_into().ok(),
    |micros| Self::from_microsecond(micros).ok()
);

#[cfg(feature = "chrono")]
stored_as_micros!(
    chrono::DateTime<chrono::Utc>,
    // chrono marks a leap second with an overlong fraction, which would load as the next second.
    |instant: Self| (instant.timestamp_subsec_micros() < 1_000_000)
        .then(|| instant.timestamp_micros()),
    Self::from_timestamp_micros
);

#[cfg(feature = "time")]
stored_as_micros!(
    ::time::OffsetDateTime,
    // It loads in UTC, where the very ends of an offset's range do not exist.
    |instant: Self| {
        let utc = instant.checked_to_offset(::time::UtcOffset::UTC)?;
        utc.unix_timestamp_nanos().div_euclid(1000).try_into().ok()
    },
    |micros| Self::from_unix_timestamp_nanos(i128::from(micros) * 1000).ok()
);
