//! Parses one `CellChunk` in place.

use std::ops::Range;

use super::Malformed;
use super::protobuf::{DELIMITED, Fields, INVALID, VARINT};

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
