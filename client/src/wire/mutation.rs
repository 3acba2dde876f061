//! Writes mutations. What is the same for every row is encoded once, ahead of time.

use prost::Message;

use super::WriteKind;
use super::data::mutation::{
    AddToCell, DeleteFromColumn, DeleteFromFamily, DeleteFromRow, Mutation, SetCell,
};
use super::data::value::Kind;
use super::data::{self, TimestampRange, Value};
use super::protobuf::{field_size, put_bytes, put_header, put_number};

/// The field of `Mutation` that holds a `SetCell`, and the fields of that.
const SET_CELL: u8 = 1;
const QUALIFIER: u8 = 2;
const TIMESTAMP: u8 = 3;
const VALUE: u8 = 4;

/// The encoded family and qualifier fields of a `SetCell`.
pub struct ColumnName(Vec<u8>);

impl ColumnName {
    /// For a map's entries, leave `qualifier` empty and give one with each cell.
    pub fn new(family: &str, qualifier: &[u8]) -> Self {
        let (family_name, column_qualifier) = (family.into(), qualifier.into());
        Self(SetCell { family_name, column_qualifier, ..SetCell::default() }.encode_to_vec())
    }

    /// Its encoded size.
    #[allow(clippy::len_without_is_empty, reason = "a name is never empty")]
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// The encoded timestamp field of a `SetCell`, which the cells of a write share.
#[derive(Clone, Copy)]
pub struct Stamp {
    bytes: [u8; 16],
    length: usize,
}

impl Stamp {
    /// Timestamp 0.
    pub const ZERO: Self = Self { bytes: [0; 16], length: 0 };
    /// The time at which the server applies the write: -1, whose varint takes ten bytes.
    pub const SERVER_TIME: Self =
        Self { bytes: *b"\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\0\0\0\0\0", length: 11 };

    /// A time in microseconds, which must be whole milliseconds.
    #[inline]
    pub fn new(micros: i64) -> Self {
        let mut bytes = [0; 16];
        let mut unused = &mut bytes[..];
        put_number(&mut unused, TIMESTAMP, micros as u64);
        Self { length: 16 - unused.len(), bytes }
    }
}

/// An encoded mutation that deletes.
pub struct Deletion(Vec<u8>);

impl Deletion {
    fn of(mutation: Mutation) -> Self {
        Self(data::Mutation { mutation: Some(mutation) }.encode_to_vec())
    }

    /// Deletes every cell of the row.
    pub fn row() -> Self {
        Self::of(Mutation::DeleteFromRow(DeleteFromRow {}))
    }

    /// Deletes every cell of a family.
    pub fn family(family: &str) -> Self {
        Self::of(Mutation::DeleteFromFamily(DeleteFromFamily { family_name: family.into() }))
    }

    /// Deletes a column's cells, or those in a range of time.
    pub fn column(family: &str, qualifier: &[u8], time_range: Option<TimestampRange>) -> Self {
        let (family_name, column_qualifier) = (family.into(), qualifier.into());
        let delete = DeleteFromColumn { family_name, column_qualifier, time_range };
        Self::of(Mutation::DeleteFromColumn(delete))
    }
}

/// Appends one row's mutations to a buffer.
pub struct Mutations<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    field: u8,
    count: &'a mut usize,
}

impl<'a> Mutations<'a> {
    pub(crate) fn new(out: &'a mut Vec<u8>, count: &'a mut usize, kind: WriteKind) -> Self {
        Self { start: out.len(), out, field: kind.field(), count }
    }

    /// How many mutations the write has.
    #[inline]
    pub fn count(&self) -> usize {
        *self.count
    }

    /// How many bytes have been added through this value.
    #[inline]
    pub fn size(&self) -> usize {
        self.out.len() - self.start
    }

    /// Adds one of Google's generated mutations.
    pub(crate) fn push(&mut self, mutation: &data::Mutation) {
        *self.count += 1;
        put_header(self.out, self.field, mutation.encoded_len());
        mutation.encode_raw(self.out);
    }

    /// Adds to the sum at timestamp 0 in an aggregate family. The write must be delivered once.
    pub fn add_to_cell(&mut self, family: &str, qualifier: &[u8], amount: i64) {
        let value = |kind| Some(Value { kind: Some(kind), ..Value::default() });
        let add = AddToCell {
            family_name: family.into(),
            column_qualifier: value(Kind::RawValue(qualifier.into())),
            timestamp: value(Kind::RawTimestampMicros(0)),
            input: value(Kind::IntValue(amount)),
        };
        self.push(&data::Mutation { mutation: Some(Mutation::AddToCell(add)) });
    }

    /// Adds a deletion.
    #[inline]
    pub fn delete(&mut self, deletion: &Deletion) {
        *self.count += 1;
        put_bytes(self.out, self.field, &deletion.0);
    }

    /// Sets a cell. `qualifier` is for a map's entry, whose `name` holds the family alone.
    #[inline(always)]
    pub fn set(&mut self, name: &ColumnName, qualifier: &[u8], stamp: &Stamp, value: &[u8]) {
        // As prost does, leave out the fields that are empty or zero.
        let size_of = |bytes: &[u8]| if bytes.is_empty() { 0 } else { field_size(bytes.len()) };
        let size = name.len() + size_of(qualifier) + stamp.length + size_of(value);

        *self.count += 1;
        self.out.reserve(field_size(field_size(size)) + stamp.bytes.len());
        put_header(self.out, self.field, field_size(size));
        put_header(self.out, SET_CELL, size);
        self.out.extend_from_slice(&name.0);
        if !qualifier.is_empty() {
            put_bytes(self.out, QUALIFIER, qualifier);
        }
        // A copy of fixed size is one instruction, and one of any other size is a call.
        let end = self.out.len() + stamp.length;
        self.out.extend_from_slice(&stamp.bytes);
        self.out.truncate(end);
        if !value.is_empty() {
            put_bytes(self.out, VALUE, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutations_decode_as_googles_types() {
        let (mut out, mut count) = (Vec::new(), 0);
        let mut mutations = Mutations::new(&mut out, &mut count, WriteKind::Single);
        let name = ColumnName::new("f", b"q");
        for stamp in [Stamp::SERVER_TIME, Stamp::ZERO, Stamp::new(5000)] {
            mutations.set(&name, &[], &stamp, b"v");
        }
        mutations.add_to_cell("sums", b"q", -3);

        let decoded = data::MutateRowRequest::decode(&out[..]).unwrap().mutations;
        let mut decoded = decoded.into_iter().map(|mutation| mutation.mutation.unwrap());
        for timestamp_micros in [-1, 0, 5000] {
            let (family_name, column_qualifier, value) = ("f".into(), b"q".into(), b"v".into());
            let set = SetCell { family_name, column_qualifier, timestamp_micros, value };
            assert_eq!(decoded.next(), Some(Mutation::SetCell(set)));
        }
        let Some(Mutation::AddToCell(add)) = decoded.next() else { panic!("no add") };
        assert_eq!(add.timestamp.unwrap().kind, Some(Kind::RawTimestampMicros(0)));
        assert_eq!(add.input.unwrap().kind, Some(Kind::IntValue(-3)));
        assert_eq!(count, 4);
    }
}
