//! Writes mutations. What is the same for every row is encoded once, ahead of time.

use prost::Message;

use super::WriteKind;
use super::data::mutation::{DeleteFromColumn, DeleteFromFamily, DeleteFromRow, Mutation, SetCell};
use super::data::{self, TimestampRange};
use super::protobuf::{field_size, put_bytes, put_header, put_number};

/// The encoded family and qualifier fields of a `SetCell`.
pub struct ColumnName(Vec<u8>);

impl ColumnName {
    pub fn new(family: &str, qualifier: &[u8]) -> Self {
        let (family_name, column_qualifier) = (family.into(), qualifier.into());
        Self(SetCell { family_name, column_qualifier, ..SetCell::default() }.encode_to_vec())
    }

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
    pub const ZERO: Self = Self { bytes: [0; 16], length: 0 };

    pub fn new(micros: i64) -> Self {
        let mut bytes = [0; 16];
        let mut unused = &mut bytes[..];
        put_number(&mut unused, 3, micros as u64);
        Self { length: 16 - unused.len(), bytes }
    }
}

/// An encoded mutation that deletes.
pub struct Deletion(Vec<u8>);

impl Deletion {
    fn of(mutation: Mutation) -> Self {
        Self(data::Mutation { mutation: Some(mutation) }.encode_to_vec())
    }

    pub fn row() -> Self {
        Self::of(Mutation::DeleteFromRow(DeleteFromRow {}))
    }

    pub fn family(family: &str) -> Self {
        Self::of(Mutation::DeleteFromFamily(DeleteFromFamily { family_name: family.into() }))
    }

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
    count: usize,
}

impl<'a> Mutations<'a> {
    pub fn new(out: &'a mut Vec<u8>, kind: WriteKind) -> Self {
        Self { start: out.len(), out, field: kind.field(), count: 0 }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn size(&self) -> usize {
        self.out.len() - self.start
    }

    #[inline]
    pub fn delete(&mut self, deletion: &Deletion) {
        self.count += 1;
        put_bytes(self.out, self.field, &deletion.0);
    }

    /// Sets a cell. `qualifier` is for a map's entry, whose `name` holds the family alone.
    #[inline(always)]
    pub fn set(&mut self, name: &ColumnName, qualifier: &[u8], stamp: &Stamp, value: &[u8]) {
        // As prost does, leave out the fields that are empty or zero.
        let size_of = |bytes: &[u8]| if bytes.is_empty() { 0 } else { field_size(bytes.len()) };
        let size = name.len() + size_of(qualifier) + stamp.length + size_of(value);

        self.count += 1;
        self.out.reserve(field_size(field_size(size)) + stamp.bytes.len());
        put_header(self.out, self.field, field_size(size));
        put_header(self.out, 1, size);
        self.out.extend_from_slice(&name.0);
        if !qualifier.is_empty() {
            put_bytes(self.out, 2, qualifier);
        }
        // A copy of fixed size is one instruction, and one of any other size is a call.
        let end = self.out.len() + stamp.length;
        self.out.extend_from_slice(&stamp.bytes);
        self.out.truncate(end);
        if !value.is_empty() {
            put_bytes(self.out, 4, value);
        }
    }
}
