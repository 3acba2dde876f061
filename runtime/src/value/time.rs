//! The stored forms of times.

use std::time::SystemTime;

use ::time::OffsetDateTime;
use ::time::format_description::well_known;

use super::error::{Advice, not_a_count};
use super::{CellValue, Codec, CodecError, Order, Ordered};
use crate::time::{self, MICROS_PER_SECOND, MILLIS_PER_SECOND, Time, UnixTime};

#[diagnostic::do_not_recommend]
impl<T: Time> CellValue for T {
    const ONE_SPELLING: bool = true;
    const __ORDER: Option<Order> = Some(Order::Signed);

    #[inline]
    fn to_cell(&self) -> Result<impl AsRef<[u8]>, CodecError> {
        encode_count(*self, MICROS_PER_SECOND)
    }

    #[inline]
    fn from_cell(bytes: &[u8]) -> Result<Self, CodecError> {
        let expected = "a time in range, as 8 bytes of big-endian Unix microseconds";
        decode_count(bytes, MICROS_PER_SECOND, expected)
    }
}

impl<T: Time> Ordered for T {}

#[inline]
fn encode_count(instant: impl Time, per_second: i64) -> Result<[u8; 8], CodecError> {
    let too_far =
        || CodecError::expected("a time that a 64-bit count from the Unix epoch can express");
    time::to_units(instant, per_second).map(i64::to_be_bytes).ok_or_else(too_far)
}

#[inline]
fn decode_count<T: Time>(
    bytes: &[u8],
    per_second: i64,
    expected: &'static str,
) -> Result<T, CodecError> {
    let count = bytes.try_into().ok().map(i64::from_be_bytes);
    count.and_then(|count| time::from_units(count, per_second)).ok_or_else(|| {
        match <Rfc3339 as Codec<SystemTime>>::decode(bytes) {
            Ok(_) => CodecError::expected(expected).with_advice(Some(Advice::Rfc3339)),
            Err(_) => not_a_count(expected, bytes),
        }
    })
}

macro_rules! unix_count {
    ($name:ident, $per_second:expr, $units:literal) => {
        #[doc = concat!("Stores a [`Time`] as Unix ", $units, ", rounded down, in a big-endian `i64`.")]
        ///
        #[doc = concat!("Write `#[bigtable(codec = ", stringify!($name), ")]`; the name needs no import.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        #[diagnostic::do_not_recommend]
        impl<T: Time> Codec<T> for $name {
            const ONE_SPELLING: bool = true;
            const __ORDER: Option<Order> = Some(Order::Signed);

            fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
                encode_count(*value, $per_second)
            }

            fn decode(bytes: &[u8]) -> Result<T, CodecError> {
                let expected = concat!("a time in range, as 8 bytes of big-endian Unix ", $units);
                decode_count(bytes, $per_second, expected)
            }
        }
    };
}
unix_count!(UnixMillis, MILLIS_PER_SECOND, "milliseconds");
unix_count!(UnixSeconds, 1, "seconds");

/// Stores a [`Time`] as text in UTC, such as `2023-11-14T22:13:20.5Z`, and reads any offset.
///
/// Write `#[bigtable(codec = Rfc3339)]`; the name needs no import. It keeps nanoseconds, and takes
/// the years 0 to 9999.
#[derive(Clone, Copy, Debug)]
pub struct Rfc3339;

#[diagnostic::do_not_recommend]
impl<T: Time> Codec<T> for Rfc3339 {
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        let text = value.__to_unix().and_then(|UnixTime { seconds, nanos }| {
            let second = OffsetDateTime::from_unix_timestamp(seconds).ok()?;
            second.replace_nanosecond(nanos).ok()?.format(&well_known::Rfc3339).ok()
        });
        text.ok_or_else(|| CodecError::expected("a time in the years 0 to 9999"))
    }

    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        let instant = str::from_utf8(bytes).ok().and_then(|text| {
            let parsed = OffsetDateTime::parse(text, &well_known::Rfc3339).ok()?;
            T::__from_unix(UnixTime {
                seconds: parsed.unix_timestamp(),
                nanos: parsed.nanosecond(),
            })
        });
        instant
            .ok_or_else(|| CodecError::expected("an RFC 3339 time, such as `2023-11-14T22:13:20Z`"))
    }
}
