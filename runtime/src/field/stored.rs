//! The slots of fields with one column.
//!
//! The derive names one constructor here for each field. That is the only place where the field's
//! type meets a trait bound, so a wrong type gives one error.

#![allow(missing_docs, reason = "public only for generated code")]

use std::any::Any;
use std::marker::PhantomData;

use crate::row::{CellCodec, Emit, Slot, Storage};
use crate::schema::Presence;
use crate::value::{NONE_SPELLINGS, Native, Order, not_a_count};
use crate::{CellValue, Codec, CodecError, Counter, Revision};

/// The type of a field that names no codec.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no codec",
    label = "cannot be stored in a cell",
    note = "add `#[bigtable(codec = Json)]`, or derive `CellValue` for a newtype or an enum without fields",
    note = "for a column to each field of a struct, derive `BigtableColumns` for it and mark this field `#[bigtable(flatten)]`; for a column to each entry of a map or set, mark it `#[bigtable(family = \"…\", columns)]`",
    note = "the types of `chrono`, `jiff`, `time` and `uuid` need the feature of that name in `bigtable-entity`",
    note = "`usize` and `isize` differ between machines, so use `u64` or `i64`; an `Option` cannot hold another; a `Counter` needs `#[bigtable(counter)]` or `sum`, and a `Revision` `#[bigtable(revision)]`"
)]
pub trait Stored: Sized {
    const SLOT: Slot<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: CellValue> Stored for T {
    const SLOT: Slot<Self> = required::<T, Native>(PhantomData);
}

#[diagnostic::do_not_recommend]
impl<T: CellValue> Stored for Option<T> {
    const SLOT: Slot<Self> = optional::<T, Native>(PhantomData);
}

pub const fn native<T: Stored>() -> Slot<T> {
    T::SLOT
}

#[inline]
fn encode_one<T, C: Codec<T>>(value: &T, emit: Emit<'_>) -> Result<(), CodecError> {
    emit(C::encode(value)?.as_ref());
    Ok(())
}

pub const fn required<T, C: Codec<T>>(_: PhantomData<C>) -> Slot<T> {
    let codec = CellCodec::required(encode_one::<T, C>, C::decode);
    Slot::new(Storage::Cell(CellCodec {
        has_one_spelling: C::ONE_SPELLING,
        order: C::__ORDER,
        same: C::__SAME,
        ..codec
    }))
}

pub const fn optional<T, C: Codec<T>>(_: PhantomData<C>) -> Slot<Option<T>> {
    let codec = CellCodec::required(
        |value: &Option<T>, emit| {
            value.as_ref().map_or(Ok(()), |value| encode_one::<T, C>(value, emit))
        },
        |bytes| match C::decode(bytes) {
            Err(_) if NONE_SPELLINGS.contains(&bytes) => Ok(None),
            decoded => decoded.map(Some),
        },
    );
    Slot::new(Storage::Cell(CellCodec {
        presence: Presence::Optional,
        missing: Some(|| None),
        has_one_spelling: C::ONE_SPELLING,
        order: C::__ORDER,
        same: C::__SAME,
        ..codec
    }))
}

/// Gives a `counter`, `sum` or `revision` field its one possible type.
#[diagnostic::on_unimplemented(
    message = "this field must be a `{T}`, not `{Self}`",
    label = "change this to `{T}`"
)]
pub trait Is<T>: Sized {
    const SLOT: Slot<Self>;
}

#[diagnostic::do_not_recommend]
impl Is<Counter> for Counter {
    const SLOT: Slot<Self> = {
        let codec = CellCodec::required(
            |count: &Self, emit| encode_one::<i64, Native>(&count.get(), emit),
            |bytes| match i64::from_cell(bytes) {
                Ok(count) => Ok(count.into()),
                Err(_) => Err(not_a_count("a count as 8 big-endian bytes", bytes)),
            },
        );
        let codec = CellCodec { order: Some(Order::Signed), may_be_sum: true, ..codec };
        Slot::new(Storage::Cell(codec)).or_default(Self::default)
    };
}

#[diagnostic::do_not_recommend]
impl Is<Revision> for Revision {
    const SLOT: Slot<Self> = {
        let codec = CellCodec::required(
            |revision: &Self, emit| {
                revision.stored().into_iter().for_each(emit);
                Ok(())
            },
            |bytes| CellValue::from_cell(bytes).map(Self::from_stored),
        );
        Slot::new(Storage::Cell(codec)).or_default(|| Self::LEGACY)
    };
}

pub const fn exactly<T: Is<U>, U>() -> Slot<T> {
    T::SLOT
}

/// The revision field itself. Asking for `Is` here would repeat `exactly`'s error for a wrong type.
pub fn as_revision(field: &mut dyn Any) -> &mut Revision {
    field.downcast_mut().expect("the field's token has proved its type")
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

/// `Equality::<T>::FUNCTION` is the `==` of `T`, or `None`. An inherent constant outranks a
/// trait's, where its bound holds, so a field's type need not implement `PartialEq`.
pub struct Equality<T>(PhantomData<T>);

impl<T: PartialEq> Equality<T> {
    pub const FUNCTION: Option<fn(&T, &T) -> bool> = Some(T::eq);
}

pub trait WithoutEquality<T> {
    const FUNCTION: Option<fn(&T, &T) -> bool> = None;
}

impl<T> WithoutEquality<T> for Equality<T> {}
