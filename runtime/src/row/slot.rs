//! How a field is read and written, as plain function pointers.
//!
//! That makes the code for a type the same code in every entity.

use super::{FieldWriter, RowReader};
use crate::CodecError;
use crate::key::Shape;
use crate::schema::{Holds, Member, Presence, column_count};
use crate::value::{Order, SameValue, same_bytes};

/// Takes a cell's bytes.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&[u8]);
/// Takes the bytes of an entry's key and value.
type EmitEntry<'a> = &'a mut dyn FnMut(&[u8], &[u8]);
/// Gives the bytes of each entry's key and value.
type EntryIter<'a, 'row> = &'a mut dyn Iterator<Item = (&'row [u8], &'row [u8])>;

pub struct Slot<T> {
    /// The place of the field's first column among those of its struct.
    pub(crate) index: usize,
    pub(crate) storage: Storage<T>,
}

pub(crate) enum Storage<T> {
    Cell(CellCodec<T>),
    Map {
        encode: fn(&T, EmitEntry<'_>) -> Result<(), CodecError>,
        decode: fn(EntryIter<'_, '_>) -> Result<T, EntryError>,
        keys: Shape,
    },
    Group {
        /// Returns whether there was a group to write, which for `None` there is not.
        write: fn(&T, &mut FieldWriter<'_, '_>) -> bool,
        read: fn(&mut RowReader<'_>) -> Option<T>,
        /// For an `Option` of a group, its `None`.
        none: Option<fn() -> T>,
        members: &'static [Member],
    },
}

pub(crate) struct CellCodec<T> {
    /// Emits nothing for a value that is stored as no cell.
    pub encode: fn(&T, Emit<'_>) -> Result<(), CodecError>,
    pub decode: fn(&[u8]) -> Result<T, CodecError>,
    pub presence: Presence,
    /// The value when there is no cell, unless one is required.
    pub missing: Option<fn() -> T>,
    /// The type's `==`, if it has one.
    pub equal: Option<fn(&T, &T) -> bool>,
    /// Stands in where the type has no `==`.
    pub same: SameValue,
    pub has_one_spelling: bool,
    pub order: Option<Order>,
    pub may_be_sum: bool,
}

pub(crate) enum EntryError {
    /// The column's name is not one of the map's keys.
    Key,
    Value(CodecError),
}

macro_rules! copy {
    ($($name:ident),*) => {$(
        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}
    )*};
}
copy!(Slot, Storage, CellCodec);

impl<T> CellCodec<T> {
    const UNUSED: Self =
        Self::required(|_, _| Ok(()), |_| Err(CodecError::expected("a field with one column")));

    pub const fn required(
        encode: fn(&T, Emit<'_>) -> Result<(), CodecError>,
        decode: fn(&[u8]) -> Result<T, CodecError>,
    ) -> Self {
        let presence = Presence::Required;
        Self {
            encode,
            decode,
            presence,
            missing: None,
            equal: None,
            same: same_bytes,
            has_one_spelling: true,
            order: None,
            may_be_sum: false,
        }
    }

    /// The value as a load would give it after a save, which for a time may be rounded.
    pub fn as_loaded(&self, value: T) -> T {
        let stored = self.bytes_of(&value).ok().flatten();
        stored.and_then(|bytes| (self.decode)(&bytes).ok()).unwrap_or(value)
    }

    /// The bytes of the value's cell, if it has one.
    pub fn bytes_of(&self, value: &T) -> Result<Option<Vec<u8>>, CodecError> {
        let mut stored = None;
        (self.encode)(value, &mut |bytes| stored = Some(bytes.to_vec()))?;
        Ok(stored)
    }
}

impl<T> Slot<T> {
    /// For a token that no call takes.
    pub const UNUSED: Self = Self::new(Storage::Cell(CellCodec::UNUSED));

    pub(crate) const fn new(storage: Storage<T>) -> Self {
        Self { index: 0, storage }
    }

    /// The codec of a field with one column. A token's kind keeps any other from being asked.
    pub(crate) const fn cell(&self) -> CellCodec<T> {
        if let Storage::Cell(codec) = self.storage { codec } else { CellCodec::UNUSED }
    }

    pub const fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// The place just past the field's columns.
    pub const fn end(&self) -> usize {
        self.index
            + if let Storage::Group { members, .. } = self.storage {
                column_count(members)
            } else {
                1
            }
    }

    pub const fn compared_by(mut self, equal: Option<fn(&T, &T) -> bool>) -> Self {
        if let Storage::Cell(codec) = &mut self.storage {
            codec.equal = equal;
        }
        self
    }

    /// For `#[bigtable(default)]`, which changes nothing for an `Option` or a map.
    pub const fn or_default(mut self, default: fn() -> T) -> Self {
        if let Storage::Cell(codec @ CellCodec { presence: Presence::Required, .. }) =
            &mut self.storage
        {
            (codec.presence, codec.missing) = (Presence::Defaulted, Some(default));
        }
        self
    }

    /// For `#[bigtable(default = path)]`.
    #[track_caller]
    pub const fn or_else(self, default: fn() -> T) -> Self {
        assert!(
            matches!(self.cell().presence, Presence::Required),
            "an `Option` cannot have `default = path`, since a saved `None` would load as the default; remove the default, or take the `Option` away"
        );
        self.or_default(default)
    }

    pub const fn in_cell(&self, qualifier: &'static str) -> Holds {
        Holds::Cell { qualifier, presence: self.cell().presence }
    }

    pub const fn in_map(&self, prefix: &'static str, suffix: &'static str, merges: bool) -> Holds {
        let Storage::Map { keys, .. } = self.storage else {
            panic!("the derive names a map's slot")
        };
        Holds::Map { prefix, suffix, keys, merges }
    }

    pub const fn in_group(&self, prefix: &'static str) -> Holds {
        let Storage::Group { none, members, .. } = self.storage else {
            panic!("the derive names a group's slot")
        };
        Holds::Group { prefix, is_optional: none.is_some(), members }
    }
}
