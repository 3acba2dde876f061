//! Finds an entity's columns among a row's cells.

use super::{RowReader, Source};
use crate::Result;
use crate::encoded::RawRow;
use crate::schema::Schema;
use crate::time::Timestamp;

/// The derive's function that builds an entity or its key. It gives `None` if a field does.
pub(crate) type DecodeRow<T> = fn(&mut RowReader<'_>) -> Option<T>;

/// What becomes of a row that holds the entity's columns under a key that does not parse.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OtherKeys {
    Report,
    Skip,
}

/// Decodes the rows of one read.
pub(crate) struct Decoder {
    pub schema: &'static Schema,
    /// The time by which cells count as gone.
    pub now: Timestamp,
    pub other_keys: OtherKeys,
    /// For each column, the position in the row of its newest live cell, or of a map's first.
    pub(super) found: Vec<Option<u32>>,
}

impl Decoder {
    pub fn new(schema: &'static Schema, now: Timestamp) -> Self {
        Self { schema, now, other_keys: OtherKeys::Report, found: vec![None; schema.columns.len()] }
    }

    /// The row's entity or its key, unless it holds none.
    #[inline]
    pub fn decode<T>(
        &mut self,
        table: &str,
        row: &RawRow,
        decode: DecodeRow<T>,
    ) -> Result<Option<T>> {
        if !self.holds_entity(row) {
            return Ok(None);
        }
        let source = Source { table, row };
        let Some(key) = self.schema.key.split(row.key()) else {
            return self.other_key(source, None).map_or(Ok(None), Err);
        };
        let mut reader = RowReader::new(self, source, key);
        decode(&mut reader)
            .map_or_else(|| reader.error.map_or(Ok(None), Err), |value| Ok(Some(value)))
    }

    pub fn holds_entity(&mut self, row: &RawRow) -> bool {
        self.locate(row);
        self.schema.existence.holds(|column| self.found[column].is_some())
    }

    /// The error for a key that does not parse, unless such rows are skipped.
    #[cold]
    pub(super) fn other_key(
        &self,
        source: Source<'_>,
        refused: Option<usize>,
    ) -> Option<crate::Error> {
        (self.other_keys == OtherKeys::Report).then(|| source.wrong_key(self.schema, refused))
    }

    fn locate(&mut self, row: &RawRow) {
        let Schema { columns, cells_by_name, has_expiry, .. } = self.schema;
        self.found.fill(None);
        // Cells come sorted within a family, so the next one is nearly always the next column.
        let mut next = 0;
        for (position, (family, qualifier)) in row.names().enumerate() {
            let named = match cells_by_name.get(next) {
                Some(name)
                    if is_same(&name.qualifier, qualifier) && is_same(name.family, family) =>
                {
                    Ok(next)
                }
                _ => cells_by_name.binary_search_by(|name| {
                    (name.family, &*name.qualifier).cmp(&(family, qualifier))
                }),
            };
            let column = match named {
                Ok(place) => {
                    next = place + 1;
                    cells_by_name[place].column
                }
                Err(_) => match self
                    .schema
                    .maps
                    .iter()
                    .find(|&&map| columns[map].owns(&row.cell(position)))
                {
                    Some(&map) => map,
                    None => continue,
                },
            };
            if !has_expiry || columns[column].is_live(row.micros(position), self.now) {
                self.found[column].get_or_insert(position as u32);
            }
        }
    }
}

/// `==` calls `memcmp`, which costs more than comparing the two ends of a short name.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            1 => a[0] == b[0],
            2..4 => ends::<2>(a) == ends(b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_any_byte_are_told_apart() {
        for length in 0..20 {
            let name = vec![7; length];
            assert!(is_same(&name, &name.clone()) && !is_same(&name, &vec![7; length + 1]));
            for at in 0..length {
                let mut other = name.clone();
                other[at] = 8;
                assert!(!is_same(&name, &other));
            }
        }
    }
}
