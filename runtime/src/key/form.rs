//! The forms that a template can give a part, such as `{id:plain}`.

#![allow(missing_docs, reason = "public only for generated code")]

use std::marker::PhantomData;

use super::shape::{Content, Shape, Width};
use super::{KeyPart, Part};
use crate::{Codec, CodecError};

/// Takes a part's bytes.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&[u8]);

/// How one part is written and read, as plain function pointers.
pub struct PartCodec<T> {
    pub(crate) shape: Shape,
    pub(crate) encode: fn(&T, Emit<'_>) -> Result<(), CodecError>,
    /// Accepts only what `encode` gives, so that one key has one spelling.
    pub(crate) decode: fn(&[u8]) -> Option<T>,
}

impl<T> PartCodec<T> {
    pub const fn in_key(&self, field: &'static str, then: &'static str) -> Part {
        Part { field, shape: self.shape, then }
    }

    /// For a stand-in token, which is never used.
    pub(crate) const UNUSED: Self =
        Self { shape: Shape::declared(None, false), encode: |_, _| Ok(()), decode: |_| None };
}

pub trait Form<T> {
    const CODEC: PartCodec<T>;
}

pub const fn part<T, F: Form<T>>() -> PartCodec<T> {
    F::CODEC
}

/// `{id}`
pub enum Natural {}
/// One of the forms below, which only some types have.
pub struct Named<F>(PhantomData<F>);

/// `{n:plain}`
pub enum Plain {}
/// `{n:012}`, `{n:016x}` and `{n:016X}`
pub enum Digits<const WIDTH: usize, const BASE: u8, const UPPER: bool> {}
/// `{n:be}`
pub enum BigEndian {}
/// `{id:simple}`
pub enum SimpleUuid {}
/// `{id:upper}`
pub enum UpperUuid {}
/// `{id:bytes}`
pub enum UuidBytes {}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be written in this form",
    label = "this form is for another type",
    note = "`plain` is for integers; a width such as `012` or `016x`, and `be`, are for unsigned integers; `simple`, `upper` and `bytes` are for a `Uuid`",
    note = "change the field's type, or remove the form"
)]
pub trait InForm<F>: Sized {
    const SHAPE: Shape;

    fn to_form(&self) -> Result<impl AsRef<[u8]>, CodecError>;
    fn from_form(bytes: &[u8]) -> Option<Self>;
}

/// Implements `InForm` from a shape and two expressions.
macro_rules! in_form {
    ([$($generics:tt)*] $type:ty, $form:ty, $shape:expr, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::key::InForm<$form> for $type {
            const SHAPE: $crate::key::Shape = $shape;

            #[inline]
            fn to_form(&self) -> Result<impl AsRef<[u8]>, $crate::CodecError> {
                let $value = self;
                $encode
            }

            #[inline]
            fn from_form($bytes: &[u8]) -> Option<Self> {
                $decode
            }
        }
    };
}
pub(super) use in_form;

impl<T: InForm<F>, F> Form<T> for Named<F> {
    const CODEC: PartCodec<T> = PartCodec {
        shape: T::SHAPE,
        encode: |value, emit| value.to_form().map(|bytes| emit(bytes.as_ref())),
        decode: T::from_form,
    };
}

impl<T: KeyPart> Form<T> for Natural {
    const CODEC: PartCodec<T> = match T::__SHAPE.content {
        Content::Unknown => checked::<T, Self>(T::__SHAPE),
        _ => PartCodec {
            shape: T::__SHAPE,
            encode: |value, emit| value.to_part().map(|bytes| emit(bytes.as_ref())),
            decode: T::from_part,
        },
    };
}

#[diagnostic::do_not_recommend]
impl<T: KeyPart> Codec<T> for Natural {
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        let bytes = value.to_part()?;
        if T::WIDTH.is_some_and(|width| width != bytes.as_ref().len()) {
            return Err(CodecError::expected("as many bytes as its `KeyPart::WIDTH` says"));
        }
        Ok(bytes)
    }

    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        T::from_part(bytes).ok_or_else(|| CodecError::expected("a key part"))
    }
}

pub const fn coded_part<T, C: Codec<T>>(_: PhantomData<C>) -> PartCodec<T> {
    checked::<T, C>(Shape::declared(None, false))
}

/// `{path:rest}`
#[track_caller]
pub const fn rest_part<T>(mut codec: PartCodec<T>) -> PartCodec<T> {
    assert!(
        !codec.shape.is_fixed(),
        "`rest` is for a part of no fixed width, and this one may hold any byte already; remove `:rest`"
    );
    codec.shape.width = Width::Rest;
    codec
}

/// Holds code that is not ours to the contract: a key that is written can be read, and a key that
/// is read names the same row when it is written again.
const fn checked<T, C: Codec<T>>(shape: Shape) -> PartCodec<T> {
    let encode: fn(&T, Emit<'_>) -> Result<(), CodecError> = |value, emit| {
        let bytes = C::encode(value)?;
        let unreadable = || CodecError::expected("bytes that read back as the same part");
        decode_exactly::<T, C>(bytes.as_ref()).ok_or_else(unreadable)?;
        emit(bytes.as_ref());
        Ok(())
    };
    PartCodec { shape, encode, decode: decode_exactly::<T, C> }
}

fn decode_exactly<T, C: Codec<T>>(bytes: &[u8]) -> Option<T> {
    let value = C::decode(bytes).ok()?;
    let is_same = C::encode(&value).is_ok_and(|again| again.as_ref() == bytes);
    is_same.then_some(value)
}
