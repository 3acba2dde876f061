//! Dates as key parts, written `YYYY-MM-DD`.

#![cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]

use super::part::key_part;
use super::shape::{Content, Shape, Width};
use crate::CodecError;

const DATE: Shape = Shape::new(Width::Fixed("YYYY-MM-DD".len()), true, Content::Date);

fn write(year: i32, month: u8, day: u8) -> Result<String, CodecError> {
    if !(0..=9999).contains(&year) {
        return Err(CodecError::expected("a date in the years 0 to 9999"));
    }
    Ok(format!("{year:04}-{month:02}-{day:02}"))
}

fn read(bytes: &[u8]) -> Option<(i32, u8, u8)> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = bytes else { return None };
    let digit = |byte: u8| byte.is_ascii_digit().then(|| byte - b'0');
    let pair = |tens, ones| Some(digit(tens)? * 10 + digit(ones)?);
    let year = i32::from(pair(y1, y2)?) * 100 + i32::from(pair(y3, y4)?);
    Some((year, pair(m1, m2)?, pair(d1, d2)?))
}

#[cfg(feature = "chrono")]
key_part!(
    [] chrono::NaiveDate,
    DATE,
    |date| {
        use chrono::Datelike;
        write(date.year(), date.month() as u8, date.day() as u8)
    },
    |bytes| {
        let (year, month, day) = read(bytes)?;
        Self::from_ymd_opt(year, month.into(), day.into())
    }
);

#[cfg(feature = "jiff")]
key_part!(
    [] jiff::civil::Date,
    DATE,
    |date| write(date.year().into(), date.month() as u8, date.day() as u8),
    |bytes| {
        let (year, month, day) = read(bytes)?;
        Self::new(year as i16, month as i8, day as i8).ok()
    }
);

#[cfg(feature = "time")]
key_part!(
    [] time::Date,
    DATE,
    |date| write(date.year(), date.month().into(), date.day()),
    |bytes| {
        let (year, month, day) = read(bytes)?;
        Self::from_calendar_date(year, month.try_into().ok()?, day).ok()
    }
);
