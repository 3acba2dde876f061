//! The maps and sets that a `columns` field can be.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use crate::key::{AsPart, Form, PartCodec};
use crate::row::{EntryError, Slot, Storage};
use crate::schema::Column;
use crate::sealed::Sealed;
use crate::value::Native;
use crate::{CellValue, Codec, CodecError, Result};

/// A `BTreeMap`, `HashMap`, `BTreeSet` or `HashSet`, whose keys name columns. A set's values are
/// `()`, and its cells are empty.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a family's columns",
    label = "not a map or a set",
    note = "a `columns` field is a `BTreeMap`, `HashMap`, `BTreeSet` or `HashSet`; for a struct, derive `BigtableColumns` and use `flatten`"
)]
pub trait ColumnMap: Sealed + Default {
    /// The type of a column's name.
    type Key;
    /// The type of a column's value.
    type Value;

    #[doc(hidden)]
    fn __entries(&self) -> impl Iterator<Item = (&Self::Key, &Self::Value)>;
    #[doc(hidden)]
    fn __of_one(key: Self::Key, value: Self::Value) -> Self;
    #[doc(hidden)]
    fn __collect<X>(
        entries: impl Iterator<Item = Result<(Self::Key, Self::Value), X>>,
    ) -> Result<Self, X>;
}

macro_rules! column_maps {
    ($([$($generics:tt)*] $type:ty, $value:ty, $to_entry:expr, $from_entry:expr;)*) => {$(
        impl<$($generics)*> Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> ColumnMap for $type {
            type Key = K;
            type Value = $value;

            fn __entries(&self) -> impl Iterator<Item = (&K, &$value)> {
                self.iter().map($to_entry)
            }

            fn __of_one(key: K, value: $value) -> Self {
                let mut map = Self::default();
                map.extend([(key, value)].map($from_entry));
                map
            }

            fn __collect<X>(entries: impl Iterator<Item = Result<(K, $value), X>>) -> Result<Self, X> {
                entries.map(|entry| entry.map($from_entry)).collect()
            }
        }
    )*};
}
column_maps! {
    [K: Ord, V] BTreeMap<K, V>, V, |entry| entry, |entry| entry;
    [K: Eq + Hash, V, S: BuildHasher + Default] HashMap<K, V, S>, V, |entry| entry, |entry| entry;
    [K: Ord] BTreeSet<K>, (), |key| (key, &()), |(key, ())| key;
    [K: Eq + Hash, S: BuildHasher + Default] HashSet<K, S>, (), |key| (key, &()), |(key, ())| key;
}

/// The value of a map that names no codec.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no stored form of its own",
    label = "no codec for this map's values",
    note = "name one, as in `#[bigtable(codec = Json)]`, or derive `CellValue` for a newtype or an enum without fields"
)]
pub trait EntryValue: Sized {
    type Codec: Codec<Self>;
}

#[diagnostic::do_not_recommend]
impl<V: CellValue> EntryValue for V {
    type Codec = Native;
}

#[diagnostic::do_not_recommend]
impl EntryValue for () {
    type Codec = Empty;
}

/// The codec of a set's cells.
pub enum Empty {}

#[diagnostic::do_not_recommend]
impl Codec<()> for Empty {
    fn encode((): &()) -> Result<impl AsRef<[u8]>, CodecError> {
        Ok([])
    }

    // A save would erase whatever the cell held.
    fn decode(bytes: &[u8]) -> Result<(), CodecError> {
        let not_empty = || CodecError::expected("an empty cell, as a set has (a map keeps values)");
        bytes.is_empty().then_some(()).ok_or_else(not_empty)
    }
}

#[doc(hidden)]
pub const fn native_map<T: ColumnMap<Key = K, Value = V>, K, V: EntryValue, F: Form<K>>() -> Slot<T>
{
    map::<T, K, V, F, V::Codec>(PhantomData)
}

#[doc(hidden)]
pub const fn map<T: ColumnMap<Key = K, Value = V>, K, V, F: Form<K>, C: Codec<V>>(
    _: PhantomData<C>,
) -> Slot<T> {
    Slot::new(Storage::Map {
        encode: |map, emit| {
            map.__entries().try_for_each(|(key, value)| {
                let value = C::encode(value)?;
                (F::CODEC.encode)(key, &mut |key| emit(key, value.as_ref()))
            })
        },
        decode: |entries| {
            T::__collect(entries.map(|(key, value)| {
                let key = (F::CODEC.decode)(key).ok_or(EntryError::Key)?;
                Ok((key, C::decode(value).map_err(EntryError::Value)?))
            }))
        },
        keys: F::CODEC.shape,
    })
}

/// The bytes of a map's key.
pub(crate) fn key_bytes<K>(
    map: &Column,
    codec: &PartCodec<K>,
    key: &impl AsPart<K>,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let encoded = key.__encode(codec, &mut |key| bytes = key.into());
    encoded.map(|()| bytes).map_err(|error| map.cannot_store(&error))
}

/// The name of the column of a map's entry, unless that name is another field's.
pub(crate) fn qualifier_of<K>(
    map: &Column,
    codec: &PartCodec<K>,
    key: &impl AsPart<K>,
) -> Result<Option<Vec<u8>>> {
    let key = key_bytes(map, codec, key)?;
    Ok(map.entries().and_then(|entries| {
        Some(entries.qualifier_of(&key).into_owned()).filter(|name| !entries.is_taken(name))
    }))
}
