//! The forms that a cell's bytes can have.

use std::fmt::Display;
use std::ops::Range;
use std::str::FromStr;

use serde_json::Value;

/// A number of seconds that may be a time: the years 2000 to 2100.
const LIKELY_SECONDS: Range<i64> = 946_684_800..4_102_444_800;
/// Bytes that are not a float mostly read as a vast or a tiny one.
const LIKELY_MAGNITUDES: Range<f64> = 1e-9..1e12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    // A field of one of these forms writes back exactly the bytes that it read.
    Empty,
    TextBool,
    TextI64,
    TextU64,
    TextF64,
    /// As Python and JavaScript write floats, where Rust would drop the end of `2.0`.
    JsonF64,
    Rfc3339,
    Json,
    Text,
    Bool,
    UnixMicros,
    UnixMillis,
    UnixSeconds,
    F64,
    F32,
    I64,
    I32,
    I16,
    U8,
    Bytes,
    /// Only its family's type shows it.
    Counter,
    // These only serve a comment.
    OtherBool,
    OtherNumber,
    OtherTime,
    OtherJson,
    TextMillis,
    SixteenBytes,
}

impl Form {
    /// The first that fits every value is the likeliest.
    pub const ALL: [Self; 26] = [
        Self::Empty,
        Self::TextBool,
        Self::TextI64,
        Self::TextU64,
        Self::TextF64,
        Self::JsonF64,
        Self::Rfc3339,
        Self::Json,
        Self::Text,
        Self::Bool,
        Self::UnixMicros,
        Self::UnixMillis,
        Self::UnixSeconds,
        Self::F64,
        Self::F32,
        Self::I64,
        Self::I32,
        Self::I16,
        Self::U8,
        Self::Bytes,
        Self::OtherBool,
        Self::OtherNumber,
        Self::OtherTime,
        Self::OtherJson,
        Self::TextMillis,
        Self::SixteenBytes,
    ];

    pub fn fits(self, bytes: &[u8]) -> bool {
        let text = |test: fn(&str) -> bool| str::from_utf8(bytes).is_ok_and(test);
        let time = |per_second| {
            let number = bytes.try_into().map(i64::from_be_bytes);
            number
                .is_ok_and(|number| number == 0 || LIKELY_SECONDS.contains(&(number / per_second)))
        };
        match self {
            Self::Empty => bytes.is_empty(),
            Self::TextBool => text(is_spelled::<bool>),
            Self::TextI64 => text(is_spelled::<i64>),
            Self::TextU64 => text(is_spelled::<u64>),
            Self::TextF64 => text(|text| is_spelled::<f64>(text) && is_finite(text)),
            Self::JsonF64 => is_compact_json(bytes, Value::is_f64),
            Self::Rfc3339 => text(is_utc_time),
            Self::Json => is_compact_json(bytes, is_container),
            Self::Text => {
                text(|text| !text.contains(|c: char| c.is_control() && !"\t\n\r".contains(c)))
            }
            Self::Bool => matches!(bytes, [0 | 1]),
            Self::UnixMicros => time(1_000_000),
            Self::UnixMillis => time(1000),
            Self::UnixSeconds => time(1),
            Self::F64 => bytes.try_into().map(f64::from_be_bytes).is_ok_and(is_likely),
            Self::F32 => {
                bytes.try_into().map(f32::from_be_bytes).is_ok_and(|n| is_likely(n.into()))
            }
            Self::I64 | Self::Counter => bytes.len() == 8,
            Self::I32 => bytes.len() == 4,
            Self::I16 => bytes.len() == 2,
            Self::U8 => bytes.len() == 1,
            Self::Bytes => true,
            Self::OtherBool => ["true", "false", "0", "1"]
                .iter()
                .any(|word| bytes.eq_ignore_ascii_case(word.as_bytes())),
            Self::OtherNumber => text(|text| text.is_empty() || is_finite(text)),
            Self::OtherTime => text(|text| text.parse::<jiff::Timestamp>().is_ok()),
            Self::OtherJson => serde_json::from_slice(bytes)
                .is_ok_and(|json: Value| is_container(&json) || json.is_null()),
            Self::TextMillis => {
                text(|text| text.parse().is_ok_and(|n: i64| LIKELY_SECONDS.contains(&(n / 1000))))
            }
            Self::SixteenBytes => bytes.len() == 16,
        }
    }

    /// A field's type, and its codec if it needs one.
    pub fn rust(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Empty | Self::Text => ("String", None),
            Self::TextBool => ("bool", Some("Text")),
            Self::TextI64 => ("i64", Some("Text")),
            Self::TextU64 => ("u64", Some("Text")),
            Self::TextF64 => ("f64", Some("Text")),
            Self::JsonF64 => ("f64", Some("Json")),
            Self::Rfc3339 => ("SystemTime", Some("Rfc3339")),
            Self::Json => ("JsonValue", Some("Json")),
            Self::Bool => ("bool", None),
            Self::UnixMicros => ("SystemTime", None),
            Self::UnixMillis => ("SystemTime", Some("UnixMillis")),
            Self::UnixSeconds => ("SystemTime", Some("UnixSeconds")),
            Self::F64 => ("f64", None),
            Self::F32 => ("f32", None),
            Self::I64 => ("i64", None),
            Self::I32 => ("i32", None),
            Self::I16 => ("i16", None),
            Self::U8 => ("u8", None),
            Self::Counter => ("Counter", None),
            _ => ("Vec<u8>", None),
        }
    }
}

fn is_spelled<T: FromStr + Display>(text: &str) -> bool {
    text.parse::<T>().is_ok_and(|value| value.to_string() == text)
}

fn is_finite(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
}

fn is_likely(number: f64) -> bool {
    number == 0.0 || LIKELY_MAGNITUDES.contains(&number.abs())
}

fn is_utc_time(text: &str) -> bool {
    !text.starts_with('-') && is_spelled::<jiff::Timestamp>(text)
}

fn is_container(json: &Value) -> bool {
    json.is_object() || json.is_array()
}

fn is_compact_json(bytes: &[u8], test: fn(&Value) -> bool) -> bool {
    let is_same = |json: &Value| serde_json::to_vec(json).is_ok_and(|written| written == bytes);
    serde_json::from_slice(bytes).is_ok_and(|json| test(&json) && is_same(&json))
}
