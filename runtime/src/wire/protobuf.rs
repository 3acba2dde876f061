//! The few protobuf primitives that the hand-written messages need.

use std::ops::Range;

use super::Malformed;

pub const INVALID: Malformed = Malformed("a message is not valid protobuf");

const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
const DELIMITED: u8 = 2;
const FIXED_32: u8 = 5;

#[inline]
fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Writes a number. Like every writer here, it takes field numbers below 16 only.
pub fn put_number(out: &mut Vec<u8>, field: u8, value: u64) {
    if value != 0 {
        out.push(field << 3 | VARINT);
        put_varint(out, value);
    }
}

/// Opens a field whose next `length` bytes the caller writes.
#[inline]
pub fn put_header(out: &mut Vec<u8>, field: u8, length: usize) {
    out.push(field << 3 | DELIMITED);
    put_varint(out, length as u64);
}

#[inline]
pub fn put_bytes(out: &mut Vec<u8>, field: u8, bytes: &[u8]) {
    put_header(out, field, bytes.len());
    out.extend_from_slice(bytes);
}

/// The size of a field that holds `length` bytes.
#[inline]
pub fn field_size(length: usize) -> usize {
    1 + prost::length_delimiter_len(length) + length
}

pub enum Value {
    Number(u64),
    /// Where the bytes lie in the buffer.
    Bytes(Range<usize>),
    Fixed,
}

/// Reads the fields of one message inside a buffer.
pub struct Fields<'a> {
    buffer: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn new(buffer: &'a [u8], message: Range<usize>) -> Self {
        Self { buffer: buffer.get(..message.end).unwrap_or_default(), at: message.start }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<(u64, Value)>, Malformed> {
        if self.at >= self.buffer.len() {
            return Ok(None);
        }
        let tag = self.varint()?;
        let value = match tag as u8 & 7 {
            DELIMITED => {
                let length = self.varint()?;
                Value::Bytes(self.take(length)?)
            }
            VARINT => Value::Number(self.varint()?),
            FIXED_64 => self.take(8).map(|_| Value::Fixed)?,
            FIXED_32 => self.take(4).map(|_| Value::Fixed)?,
            _ => return Err(INVALID),
        };
        Ok(Some((tag >> 3, value)))
    }

    #[inline(always)]
    fn take(&mut self, length: u64) -> Result<Range<usize>, Malformed> {
        if length > (self.buffer.len() - self.at) as u64 {
            return Err(INVALID);
        }
        let start = self.at;
        self.at += length as usize;
        Ok(start..self.at)
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        let mut shift = 0;
        while shift < 64 {
            let byte = *self.buffer.get(self.at).ok_or(INVALID)?;
            self.at += 1;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(INVALID)
    }
}
