//! Parses one `CellChunk` in place.

use std::ops::Range;

use super::Malformed;
use super::protobuf::{DELIMITED, Fields, INVALID, VARINT, split_varint, tag};

const ROW_KEY: u64 = 1;
const FAMILY_NAME: u64 = 2;
const QUALIFIER: u64 = 3;
const TIMESTAMP_MICROS: u64 = 4;
const LABELS: u64 = 5;
const VALUE: u64 = 6;
const VALUE_SIZE: u64 = 7;
const RESET_ROW: u64 = 8;
const COMMIT_ROW: u64 = 9;
/// The one field of a `StringValue` or `BytesValue`.
const WRAPPED: u64 = 1;

/// Bigtable applies one label to a cell at most, and may allow more one day.
const MOST_LABELS: usize = 100;

#[derive(Default)]
pub struct Chunk {
    pub key: Range<usize>,
    pub family: Option<Range<usize>>,
    pub qualifier: Option<Range<usize>>,
    pub micros: i64,
    pub value: Range<usize>,
    pub has_labels: bool,
    pub continues: bool,
    pub reset: bool,
    pub commit: bool,
}

impl Chunk {
    #[inline(always)]
    pub fn parse(buffer: &[u8], at: Range<usize>) -> Result<Self, Malformed> {
        let mut chunk = Self::default();
        let mut fields = Fields::new(buffer, at);
        while let Some(field) = fields.next()? {
            match field {
                (ROW_KEY, DELIMITED) => chunk.key = fields.bytes()?,
                (FAMILY_NAME, DELIMITED) => chunk.family = Some(unwrap(buffer, fields.bytes()?)?),
                (QUALIFIER, DELIMITED) => chunk.qualifier = Some(unwrap(buffer, fields.bytes()?)?),
                (TIMESTAMP_MICROS, VARINT) => chunk.micros = fields.varint()? as i64,
                (LABELS, DELIMITED) => chunk.has_labels = fields.bytes().map(|_| true)?,
                (VALUE, DELIMITED) => chunk.value = fields.bytes()?,
                (VALUE_SIZE, VARINT) => {
                    chunk.continues = i32::try_from(fields.varint()?).map_err(|_| INVALID)? > 0;
                }
                (RESET_ROW, VARINT) => (chunk.reset, chunk.commit) = (fields.varint()? != 0, false),
                (COMMIT_ROW, VARINT) => {
                    (chunk.reset, chunk.commit) = (false, fields.varint()? != 0)
                }
                (..=COMMIT_ROW, _) => return Err(INVALID),
                (_, wire_type) => fields.skip(wire_type)?,
            }
        }
        Ok(chunk)
    }

    pub fn holds_data(&self) -> bool {
        let names = !self.key.is_empty() || self.family.is_some() || self.qualifier.is_some();
        names || self.micros != 0 || !self.value.is_empty() || self.continues || self.has_labels
    }
}

/// The chunk that most cells after a row's first are: a short qualifier, a timestamp and a whole
/// value, in that order, and perhaps the row's commit.
pub struct PlainCell {
    pub qualifier: Range<usize>,
    pub micros: i64,
    pub value: Range<usize>,
    pub commit: bool,
}

impl PlainCell {
    /// `None` for any other chunk, valid or not. With the order known, this takes about half the
    /// time of [`Chunk::parse`].
    #[inline(always)]
    pub fn parse(buffer: &[u8], at: Range<usize>) -> Option<Self> {
        const QUALIFIER_TAG: u8 = tag(QUALIFIER, DELIMITED);
        const WRAPPED_TAG: u8 = tag(WRAPPED, DELIMITED);
        const TIMESTAMP_TAG: u8 = tag(TIMESTAMP_MICROS, VARINT);
        const VALUE_TAG: u8 = tag(VALUE, DELIMITED);
        const COMMIT_TAG: u8 = tag(COMMIT_ROW, VARINT);

        let end = at.end;
        let first = |length: usize, rest: &[u8]| end - rest.len()..end - rest.len() + length;
        let &[QUALIFIER_TAG, outer @ ..0x80, WRAPPED_TAG, length, ref rest @ ..] =
            buffer.get(at)?
        else {
            return None;
        };
        if usize::from(outer) != usize::from(length) + 2 {
            return None;
        }
        let qualifier = first(length.into(), rest);
        let (micros, rest) = match rest.get(length.into()..)? {
            [TIMESTAMP_TAG, rest @ ..] => split_varint(rest)?,
            rest => (0, rest),
        };
        let (length, rest) = match rest {
            [VALUE_TAG, rest @ ..] => split_varint(rest)?,
            rest => (0, rest),
        };
        let length = usize::try_from(length).ok()?;
        let commit = match rest.get(length..)? {
            [] => false,
            [COMMIT_TAG, 1] => true,
            _ => return None,
        };
        Some(Self { qualifier, micros: micros as i64, value: first(length, rest), commit })
    }
}

/// Finds the content of a `StringValue` or `BytesValue`.
#[inline(always)]
fn unwrap(buffer: &[u8], wrapper: Range<usize>) -> Result<Range<usize>, Malformed> {
    let mut content = 0..0;
    let mut fields = Fields::new(buffer, wrapper);
    while let Some(field) = fields.next()? {
        match field {
            (WRAPPED, DELIMITED) => content = fields.bytes()?,
            (..=WRAPPED, _) => return Err(INVALID),
            (_, wire_type) => fields.skip(wire_type)?,
        }
    }
    Ok(content)
}

/// The labels of the chunk that lies `at`.
#[cold]
pub fn labels(buffer: &[u8], at: Range<usize>) -> Result<Vec<String>, Malformed> {
    let mut labels = Vec::new();
    let mut fields = Fields::new(buffer, at);
    while let Some(field) = fields.next()? {
        match field {
            (LABELS, DELIMITED) if labels.len() < MOST_LABELS => {
                labels.push(str::from_utf8(&buffer[fields.bytes()?]).map_err(|_| INVALID)?.into());
            }
            (LABELS, _) => return Err(Malformed("a cell has more labels than a filter can apply")),
            (_, wire_type) => fields.skip(wire_type)?,
        }
    }
    Ok(labels)
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::proto::read_rows_response::CellChunk;
    use crate::proto::read_rows_response::cell_chunk::RowStatus;

    #[test]
    fn a_plain_cell_is_what_the_general_parser_finds() {
        let (mut random, mut plain) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let chunk = CellChunk {
                qualifier: Some(vec![7; random.usize(..140)]),
                timestamp_micros: random.i64(..) >> random.u32(..64),
                value: vec![8; random.usize(..3) * 100],
                row_status: random.bool().then_some(RowStatus::CommitRow(true)),
                ..Default::default()
            };
            let mut bytes = chunk.encode_to_vec();
            let (at, last) = (random.usize(..bytes.len()), bytes.len() - 1);
            match random.u8(..5) {
                0 => bytes[at % 5] = random.u8(..),
                1 => bytes[last - at % 3] = random.u8(..),
                2 => bytes.truncate(at),
                _ => {}
            }
            let Some(cell) = PlainCell::parse(&bytes, 0..bytes.len()) else { continue };
            let chunk = Chunk::parse(&bytes, 0..bytes.len()).expect("a plain cell is valid");
            assert!(chunk.key.is_empty() && chunk.family.is_none());
            assert!(!(chunk.has_labels || chunk.continues || chunk.reset));
            assert_eq!((cell.micros, cell.commit), (chunk.micros, chunk.commit));
            assert_eq!(
                (Some(cell.qualifier), &bytes[cell.value]),
                (chunk.qualifier, &bytes[chunk.value])
            );
            plain += 1;
        }
        assert!(plain > 5000, "only {plain} cells were plain");
    }
}
