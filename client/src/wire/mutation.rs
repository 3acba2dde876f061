//! Writes mutations. What is the same for every row is encoded once, ahead of time.

use prost::Message;

use super::WriteKind;
use super::data::mutation::{DeleteFromColumn, DeleteFromFamily, DeleteFromRow, Mutation, SetCell};
use super::data::{self, TimestampRange};
use super::protobuf::{
    DELIMITED, field_size, number_size, put_bytes, put_header, put_number, put_present_number,
};

/// The fields of `Mutation`.
const SET_CELL: u8 = 1;
const DELETE_FROM_COLUMN: u8 = 2;
const ADD_TO_CELL: u8 = 5;
/// The fields that those three messages have in common.
const FAMILY: u8 = 1;
const QUALIFIER: u8 = 2;
const TIMESTAMP: u8 = 3;
const VALUE: u8 = 4;
/// The fields of `Value`.
const INT_VALUE: u8 = 6;
const RAW_VALUE: u8 = 8;
const RAW_TIMESTAMP: u8 = 9;

/// The tag and length of a field of under 128 bytes.
const SHORT_HEADER: usize = 2;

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

/// A deletion, and the start of the `SetCell` that follows it.
pub struct Replacement {
    deletion: Deletion,
    name: ColumnName,
    /// Both, up to the timestamp, if the cell is short. Their field and its size are left to fill.
    start: Vec<u8>,
}

impl Replacement {
    /// For cells of the column `name`, each after `deletion`.
    pub fn new(deletion: Deletion, name: ColumnName) -> Self {
        let (mut start, mut count) = (Vec::new(), 0);
        let mut mutations = Mutations::new(&mut start, &mut count, WriteKind::Single);
        mutations.delete(&deletion);
        mutations.open(SET_CELL, 0);
        start.extend_from_slice(&name.0);
        Self { deletion, name, start }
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
        // The commonest two are written here, since prost would measure each of them twice.
        match &mutation.mutation {
            Some(Mutation::SetCell(set)) => {
                let stamp = Stamp::new(set.timestamp_micros);
                let name = name_size(&set.family_name, &set.column_qualifier);
                self.open(SET_CELL, name + stamp.length + size_unless_empty(&set.value));
                self.put_name(&set.family_name, &set.column_qualifier);
                self.put_stamp(&stamp);
                self.put_unless_empty(VALUE, &set.value);
            }
            Some(Mutation::DeleteFromColumn(delete)) if delete.time_range.is_none() => {
                self.delete_column(&delete.family_name, &delete.column_qualifier);
            }
            _ => {
                *self.count += 1;
                put_header(self.out, self.field, mutation.encoded_len());
                mutation.encode_raw(self.out);
            }
        }
    }

    /// Adds to the sum at timestamp 0 in an aggregate family. The write must be delivered once.
    pub fn add_to_cell(&mut self, family: &str, qualifier: &[u8], amount: i64) {
        let (name, time, input) =
            (field_size(qualifier.len()), number_size(0), number_size(amount as u64));
        let sizes = [family.len(), name, time, input].map(field_size);
        self.open(ADD_TO_CELL, sizes.iter().sum());
        put_bytes(self.out, FAMILY, family.as_bytes());
        put_header(self.out, QUALIFIER, name);
        put_bytes(self.out, RAW_VALUE, qualifier);
        put_header(self.out, TIMESTAMP, time);
        put_present_number(self.out, RAW_TIMESTAMP, 0);
        put_header(self.out, VALUE, input);
        put_present_number(self.out, INT_VALUE, amount as u64);
    }

    /// Adds a deletion.
    #[inline]
    pub fn delete(&mut self, deletion: &Deletion) {
        *self.count += 1;
        put_bytes(self.out, self.field, &deletion.0);
    }

    /// Deletes every cell of a column whose name is not known ahead of time.
    pub fn delete_column(&mut self, family: &str, qualifier: &[u8]) {
        self.open(DELETE_FROM_COLUMN, name_size(family, qualifier));
        self.put_name(family, qualifier);
    }

    /// Sets a cell. `qualifier` is for a map's entry, whose `name` holds the family alone.
    #[inline(always)]
    pub fn set(&mut self, name: &ColumnName, qualifier: &[u8], stamp: &Stamp, value: &[u8]) {
        let size =
            name.len() + size_unless_empty(qualifier) + stamp.length + size_unless_empty(value);
        self.open(SET_CELL, size);
        self.out.extend_from_slice(&name.0);
        self.put_unless_empty(QUALIFIER, qualifier);
        self.put_stamp(stamp);
        self.put_unless_empty(VALUE, value);
    }

    /// Adds a deletion and then a cell, which is most of what a save does.
    #[inline(always)]
    pub fn replace(&mut self, column: &Replacement, stamp: &Stamp, value: &[u8]) {
        let size = column.name.len() + stamp.length + SHORT_HEADER + value.len();
        if value.is_empty() || size + SHORT_HEADER >= 0x80 {
            return self.delete_and_set(column, stamp, value);
        }
        *self.count += 2;
        let (at, tag) = (self.out.len(), self.field << 3 | DELIMITED);
        self.out.extend_from_slice(&column.start);
        let set_at = self.out.len() - column.name.len() - 2 * SHORT_HEADER;
        self.out[at] = tag;
        self.out[set_at..][..2 * SHORT_HEADER].copy_from_slice(&[
            tag,
            (size + SHORT_HEADER) as u8,
            SET_CELL << 3 | DELIMITED,
            size as u8,
        ]);
        self.put_stamp(stamp);
        put_bytes(self.out, VALUE, value);
    }

    #[inline(never)]
    fn delete_and_set(&mut self, column: &Replacement, stamp: &Stamp, value: &[u8]) {
        self.delete(&column.deletion);
        self.set(&column.name, &[], stamp, value);
    }

    /// Starts a mutation of this kind, whose fields take `size` bytes.
    #[inline(always)]
    fn open(&mut self, kind: u8, size: usize) {
        *self.count += 1;
        self.out.reserve(field_size(field_size(size)) + size_of::<Stamp>());
        put_header(self.out, self.field, field_size(size));
        put_header(self.out, kind, size);
    }

    #[inline(always)]
    fn put_name(&mut self, family: &str, qualifier: &[u8]) {
        self.put_unless_empty(FAMILY, family.as_bytes());
        self.put_unless_empty(QUALIFIER, qualifier);
    }

    #[inline(always)]
    fn put_stamp(&mut self, stamp: &Stamp) {
        // A copy of fixed size is one instruction, and one of any other size is a call.
        let end = self.out.len() + stamp.length;
        self.out.extend_from_slice(&stamp.bytes);
        self.out.truncate(end);
    }

    /// As prost does, this leaves out a field that is empty.
    #[inline(always)]
    fn put_unless_empty(&mut self, field: u8, bytes: &[u8]) {
        if !bytes.is_empty() {
            put_bytes(self.out, field, bytes);
        }
    }
}

#[inline]
fn size_unless_empty(bytes: &[u8]) -> usize {
    if bytes.is_empty() { 0 } else { field_size(bytes.len()) }
}

fn name_size(family: &str, qualifier: &[u8]) -> usize {
    size_unless_empty(family.as_bytes()) + size_unless_empty(qualifier)
}

#[cfg(test)]
mod tests {
    use super::data::mutation::AddToCell;
    use super::data::value::Kind;
    use super::*;

    #[track_caller]
    fn assert_writes(expected: &Mutation, write: impl Fn(&mut Mutations<'_>)) {
        let (mut out, mut count) = (Vec::new(), 0);
        let mut mutations = Mutations::new(&mut out, &mut count, WriteKind::Single);
        let expected = data::Mutation { mutation: Some(expected.clone()) };
        write(&mut mutations);
        mutations.push(&expected);
        write(&mut mutations);
        let request = data::MutateRowRequest { mutations: vec![expected; 3], ..Default::default() };
        assert_eq!((out, count), (request.encode_to_vec(), 3));
    }

    #[test]
    fn a_cell_of_any_size_has_the_bytes_that_prost_gives() {
        let stamps = [(-1, Stamp::SERVER_TIME), (0, Stamp::ZERO), (5000, Stamp::new(5000))];
        for (name, value) in (0..70).flat_map(|name| (0..140).map(move |value| (name, value))) {
            let (timestamp_micros, stamp) = stamps[(name + value) % 3];
            let (name, value) = (vec![b'q'; name], vec![b'v'; value]);
            let (family_name, column_qualifier) = ("f".into(), name.clone());
            let set = Mutation::SetCell(SetCell {
                family_name,
                column_qualifier,
                timestamp_micros,
                value: value.clone(),
            });
            assert_writes(&set, |out| out.set(&ColumnName::new("f", &name), &[], &stamp, &value));
            assert_writes(&set, |out| out.set(&ColumnName::new("f", &[]), &name, &stamp, &value));
        }
    }

    #[test]
    fn a_replacement_is_its_deletion_and_its_cell() {
        for (name, value) in (0..140).flat_map(|name| (0..140).map(move |value| (name, value))) {
            let (name, value, stamp) = (vec![b'q'; name], vec![b'v'; value], Stamp::new(5000));
            let [(mut fused, mut two), (mut apart, mut each)] = [(Vec::new(), 0), (Vec::new(), 0)];
            let replacement =
                Replacement::new(Deletion::column("f", &name, None), ColumnName::new("f", &name));
            Mutations::new(&mut fused, &mut two, WriteKind::Entry).replace(
                &replacement,
                &stamp,
                &value,
            );
            Mutations::new(&mut apart, &mut each, WriteKind::Entry).delete_and_set(
                &replacement,
                &stamp,
                &value,
            );
            assert_eq!((fused, two), (apart, each));
        }
    }

    #[test]
    fn deletions_and_adds_have_the_bytes_that_prost_gives() {
        for name in (0..140).map(|length| vec![b'q'; length]) {
            let (family_name, column_qualifier) = ("f".into(), name.clone());
            let delete = Mutation::DeleteFromColumn(DeleteFromColumn {
                family_name,
                column_qualifier,
                time_range: None,
            });
            assert_writes(&delete, |out| out.delete(&Deletion::column("f", &name, None)));
            assert_writes(&delete, |out| out.delete_column("f", &name));

            for amount in [0, 1, 300, -3] {
                let value = |kind| Some(data::Value { kind: Some(kind), ..Default::default() });
                let add = AddToCell {
                    family_name: "f".into(),
                    column_qualifier: value(Kind::RawValue(name.clone())),
                    timestamp: value(Kind::RawTimestampMicros(0)),
                    input: value(Kind::IntValue(amount)),
                };
                assert_writes(&Mutation::AddToCell(add), |out| out.add_to_cell("f", &name, amount));
            }
        }
    }
}
