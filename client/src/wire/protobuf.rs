//! The few protobuf primitives that the hand-written messages need.

use std::ops::Range;

use bytes::BufMut;

use super::Malformed;

pub const INVALID: Malformed = Malformed("a message is not valid protobuf");

pub const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
pub const DELIMITED: u8 = 2;
const FIXED_32: u8 = 5;

const LONGEST_VARINT: usize = 10;

fn put_varint(out: &mut impl BufMut, mut value: u64) {
    while value >= 0x80 {
        out.put_u8(value as u8 | 0x80);
        value >>= 7;
    }
    out.put_u8(value as u8);
}

/// Writes a number. Like every writer here, it takes field numbers below 16 only.
pub fn put_number(out: &mut impl BufMut, field: u8, value: u64) {
    if value != 0 {
        put_present_number(out, field, value);
    }
}

/// Writes a number even if it is 0, as a member of a `oneof` must be.
pub fn put_present_number(out: &mut impl BufMut, field: u8, value: u64) {
    out.put_u8(field << 3 | VARINT);
    put_varint(out, value);
}

/// The size of a field that holds this number.
pub fn number_size(value: u64) -> usize {
    1 + (value | 1).ilog2() as usize / 7 + 1
}

/// Opens a field whose next `length` bytes the caller writes.
#[inline(always)]
pub fn put_header(out: &mut Vec<u8>, field: u8, length: usize) {
    let tag = field << 3 | DELIMITED;
    if length < 0x80 {
        out.extend_from_slice(&[tag, length as u8]);
    } else {
        out.push(tag);
        put_varint(out, length as u64);
    }
}

#[inline(always)]
pub fn put_bytes(out: &mut Vec<u8>, field: u8, bytes: &[u8]) {
    put_header(out, field, bytes.len());
    out.extend_from_slice(bytes);
}

/// The size of a field that holds `length` bytes.
#[inline]
pub fn field_size(length: usize) -> usize {
    length + if length < 0x80 { 2 } else { 1 + prost::length_delimiter_len(length) }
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

    /// The next field's number and wire type. The caller then reads its value, or skips it.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<(u64, u8)>, Malformed> {
        if self.at >= self.buffer.len() {
            return Ok(None);
        }
        let tag = self.varint()?;
        Ok(Some((tag >> 3, tag as u8 & 7)))
    }

    /// Where a delimited value lies in the buffer.
    #[inline(always)]
    pub fn bytes(&mut self) -> Result<Range<usize>, Malformed> {
        let length = self.varint()?;
        self.take(length)
    }

    #[inline(always)]
    pub fn skip(&mut self, wire_type: u8) -> Result<(), Malformed> {
        match wire_type {
            DELIMITED => self.bytes().map(drop),
            VARINT => self.varint().map(drop),
            FIXED_64 => self.take(8).map(drop),
            FIXED_32 => self.take(4).map(drop),
            _ => Err(INVALID),
        }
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
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let (value, rest) = self.buffer.get(self.at..).and_then(split_varint).ok_or(INVALID)?;
        self.at = self.buffer.len() - rest.len();
        Ok(value)
    }
}

/// The byte that starts a field whose number is below 16.
pub const fn tag(field: u64, wire_type: u8) -> u8 {
    (field as u8) << 3 | wire_type
}

/// The number that the bytes start with, and the bytes after it.
#[inline(always)]
pub fn split_varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    if let &[byte @ ..0x80, ref rest @ ..] = bytes {
        return Some((byte.into(), rest));
    }
    // Every cell has a timestamp, which takes eight bytes from 1987 to 4253.
    if let Some((&eight, rest)) = bytes.split_first_chunk()
        && let word = u64::from_le_bytes(eight)
        && word & 0x8080_8080_8080_8080 == 0x0080_8080_8080_8080
    {
        let pairs = (word & 0x007f_007f_007f_007f) | (word & 0x7f00_7f00_7f00_7f00) >> 1;
        let fours = (pairs & 0x0000_3fff_0000_3fff) | (pairs & 0x3fff_0000_3fff_0000) >> 2;
        return Some(((fours & 0x0fff_ffff) | (fours >> 32) << 28, rest));
    }
    let mut value = 0;
    for (at, &byte) in bytes.iter().take(LONGEST_VARINT).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * at);
        if byte < 0x80 {
            return Some((value, &bytes[at + 1..]));
        }
    }
    None
}
