//! How each sort of field is read and written, as plain function pointers.
//!
//! The derive names one constructor here for each field. That is the only place where the field's
//! type meets a trait bound, so a wrong type gives one error. It also makes the code for a type
//! the same code in every entity.

#![allow(missing_docs, reason = "public only for generated code")]

use std::any::Any;
use std::marker::PhantomData;

use super::ColumnMap;
use crate::value::Native;
use crate::{CellValue, Codec, CodecError, Counter, KeyPart, Revision};

/// Takes each cell of a value: the qualifier if it is a map's entry, and the bytes.
type Emit<'a> = &'a mut dyn FnMut(&[u8], &[u8]);
type Encode<T> = fn(&T, Emit<'_>) -> Result<(), CodecError>;
type Entries<'a, 'row> = &'a mut dyn Iterator<Item = (&'row [u8], &'row [u8])>;

pub(crate) enum Decode<T> {
    Cell(fn(&[u8]) -> Result<T, CodecError>),
    Entries(fn(Entries<'_, '_>) -> Result<T, CodecError>),
}

pub struct Slot<T> {
    /// The field's place among its entity's columns.
    pub(crate) index: usize,
    pub(crate) encode: Encode<T>,
    pub(crate) decode: Decode<T>,
    /// The value when there is no cell.
    pub(crate) missing: Option<fn() -> T>,
}

impl<T> Slot<T> {
    pub const fn is_required(&self) -> bool {
        self.missing.is_none()
    }

    pub(crate) fn decode_cell(&self, bytes: &[u8]) -> Result<T, CodecError> {
        match self.decode {
            Decode::Cell(decode) => decode(bytes),
            Decode::Entries(_) => Err(CodecError::expected("a field with one column")),
        }
    }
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
copy!(Slot, Decode);

/// A slot under construction. `P` is `Required` or `Optional`.
pub struct Access<T, P>(Slot<T>, PhantomData<P>);

pub enum Required {}
pub enum Optional {}

impl<T, P> Access<T, P> {
    const fn new(encode: Encode<T>, decode: Decode<T>, missing: Option<fn() -> T>) -> Self {
        Self(Slot { index: 0, encode, decode, missing }, PhantomData)
    }

    pub(super) const fn at(self, index: usize) -> Slot<T> {
        Slot { index, ..self.0 }
    }
}

/// The type of a field that names no codec.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no codec",
    label = "cannot be stored in a cell",
    note = "add `#[bigtable(codec = Json)]`, or derive `CellValue` for a newtype or an enum without fields",
    note = "the types of `chrono`, `jiff`, `time` and `uuid` need the feature of that name in `bigtable-entity`; a map can have a column for each entry, with `#[bigtable(family = \"…\", columns)]`",
    note = "`usize` and `isize` differ between machines, so use `u64` or `i64`; an `Option` cannot hold another; a `Counter` needs `#[bigtable(counter)]`, and a `Revision` `#[bigtable(revision)]`"
)]
pub trait Stored: Sized {
    type Presence;
    const ACCESS: Access<Self, Self::Presence>;
}

#[diagnostic::do_not_recommend]
impl<T: CellValue> Stored for T {
    type Presence = Required;
    const ACCESS: Access<Self, Required> = required::<T, Native>();
}

#[diagnostic::do_not_recommend]
impl<T: CellValue> Stored for Option<T> {
    type Presence = Optional;
    const ACCESS: Access<Self, Optional> = optional::<T, Native>();
}

pub const fn native<T: Stored<Presence = P>, P>() -> Access<T, P> {
    T::ACCESS
}

#[inline]
fn encode_one<T, C: Codec<T>>(value: &T, emit: Emit<'_>) -> Result<(), CodecError> {
    emit(&[], C::encode(value)?.as_ref());
    Ok(())
}

pub const fn required<T, C: Codec<T>>() -> Access<T, Required> {
    Access::new(encode_one::<T, C>, Decode::Cell(C::decode), None)
}

pub const fn optional<T, C: Codec<T>>() -> Access<Option<T>, Optional> {
    Access::new(
        |value, emit| value.as_ref().map_or(Ok(()), |value| encode_one::<T, C>(value, emit)),
        Decode::Cell(|bytes| C::decode(bytes).map(Some)),
        Some(|| None),
    )
}

pub const fn map<T: ColumnMap<Value = V>, V, C: Codec<V>>() -> Access<T, Optional> {
    let encode: Encode<T> = |map, emit| {
        for (name, value) in map.entries() {
            emit(name.to_part(false).as_ref(), C::encode(value)?.as_ref());
        }
        Ok(())
    };
    let decode = Decode::Entries(|entries| {
        let misnamed = || CodecError::expected("a column name that is one of the map's keys");
        entries
            .map(|(name, value)| {
                Ok((T::Key::from_part(name, false).ok_or_else(misnamed)?, C::decode(value)?))
            })
            .collect()
    });
    Access::new(encode, decode, Some(T::default))
}

pub const fn key<T: KeyPart, const PLAIN: bool>() -> Access<T, Required> {
    let encode: Encode<T> = |part, emit| {
        emit(&[], part.to_part(PLAIN).as_ref());
        Ok(())
    };
    let decode = Decode::Cell(|bytes| {
        T::from_part(bytes, PLAIN).ok_or_else(|| CodecError::expected("a key part"))
    });
    Access::new(encode, decode, None)
}

/// Gives a `counter` or `revision` field its one possible type.
#[diagnostic::on_unimplemented(
    message = "this field must be a `{T}`, not `{Self}`",
    label = "change this to `{T}`"
)]
pub trait Is<T>: Sized {
    const ACCESS: Access<Self, Optional>;
}

#[diagnostic::do_not_recommend]
impl Is<Counter> for Counter {
    const ACCESS: Access<Self, Optional> = Access::new(
        |count, emit| encode_one::<i64, Native>(&count.get(), emit),
        Decode::Cell(|bytes| match i64::from_cell(bytes) {
            Ok(count) => Ok(count.into()),
            Err(_) => Err(CodecError::expected("a count as 8 big-endian bytes")),
        }),
        Some(Self::default),
    );
}

#[diagnostic::do_not_recommend]
impl Is<Revision> for Revision {
    const ACCESS: Access<Self, Optional> = Access::new(
        |revision, emit| {
            revision.token().inspect(|token| emit(&[], token));
            Ok(())
        },
        Decode::Cell(|bytes| CellValue::from_cell(bytes).map(Self::from_token)),
        Some(|| Self::LEGACY),
    );
}

/// The revision field itself. Asking for `Is` here would repeat `exactly`'s error for a wrong type.
pub fn as_revision(field: &mut dyn Any) -> &mut Revision {
    field.downcast_mut().expect("the field's token has proved its type")
}

pub const fn exactly<T: Is<U>, U>() -> Access<T, Optional> {
    T::ACCESS
}

/// For the tokens of a failed derive, which never run.
pub const fn unchecked<T>() -> Access<T, Required> {
    Access::new(|_, _| Ok(()), Decode::Cell(|_| Err(CodecError::expected("a valid derive"))), None)
}

#[diagnostic::on_unimplemented(
    message = "this field needs a default value, and `{Self}` has none",
    label = "does not implement `Default`",
    note = "implement `Default`, or name a function with `#[bigtable(default = path)]`"
)]
pub trait HasDefault: Sized {
    const DEFAULT: fn() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    const DEFAULT: fn() -> Self = T::default;
}

pub const fn default_of<T: HasDefault>() -> fn() -> T {
    T::DEFAULT
}

pub const fn or_default<T, P>(access: Access<T, P>, default: fn() -> T) -> Access<T, Optional> {
    Access::new(access.0.encode, access.0.decode, Some(default))
}

/// Defines a function that passes an `Access` through only if it has the given presence.
macro_rules! rule {
    ($(#[$message:meta])* $function:ident: $rule:ident for $presence:ident) => {
        $(#[$message])*
        pub trait $rule {}
        #[diagnostic::do_not_recommend]
        impl $rule for $presence {}

        pub const fn $function<T, P: $rule>(access: Access<T, P>) -> Access<T, P> {
            access
        }
    };
}

rule! {
    #[diagnostic::on_unimplemented(
        message = "an `Option` cannot keep history",
        label = "`None` could only erase the history, or let an old value come back",
        note = "mark the field `#[latest_only]`, or take the `Option` away"
    )]
    keeping_history: KeepsHistory for Required
}

rule! {
    #[diagnostic::on_unimplemented(
        message = "an `Option` cannot have `default = path`",
        label = "a saved `None` would load as the default",
        note = "remove the default, or take the `Option` away"
    )]
    taking_default: TakesDefault for Required
}

rule! {
    #[diagnostic::on_unimplemented(
        message = "a `read_only` field beside writable ones must be able to be missing",
        label = "a saved entity would not load until another writer sets this",
        note = "make it an `Option`, or add `#[bigtable(default)]`"
    )]
    beside_writers: MayBeMissing for Optional
}
