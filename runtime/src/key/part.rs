//! The trait of the types that a row key is made of.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;

use super::shape::{Content, Shape, Width};
use crate::{CellValue, CodecError};

/// A type that can be part of a row key, or the key of a `columns` map.
///
/// These are the strings, bytes, the integers of fixed width, the [times](crate::Time), `Reverse`
/// of an integer or a time, `Uuid`, and the dates of `chrono`, `jiff` and `time`. Derive it for a
/// newtype of one, or for an enum without fields.
///
/// # Implementing it
///
/// Equal values must give the same bytes, different values different ones, and `from_part` must
/// read them back. A value whose bytes do not read back, or have another width than `WIDTH`, is
/// refused.
///
/// ```
/// use bigtable_entity::{CodecError, KeyPart};
///
/// #[derive(KeyPart)]
/// struct UserId(u64);
///
/// struct Address(std::net::Ipv4Addr);
///
/// impl KeyPart for Address {
///     const WIDTH: Option<usize> = Some(4);
///     const KEEPS_ORDER: bool = true;
///
///     fn to_part(&self) -> Result<impl AsRef<[u8]>, CodecError> {
///         Ok(self.0.octets())
///     }
///
///     fn from_part(bytes: &[u8]) -> Option<Self> {
///         <[u8; 4]>::try_from(bytes).ok().map(|octets| Self(octets.into()))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a row key or column name",
    label = "not a key part",
    note = "use a string, bytes, an integer of fixed width, a time, a date, or `Reverse` of an integer or a time; derive `KeyPart` for a newtype or an enum without fields; or give a `#[row_key]` a codec, as in `#[bigtable(codec = Text)]`",
    note = "the types of `chrono`, `jiff`, `time` and `uuid` need the feature of that name in `bigtable-entity`",
    note = "a part cannot be optional or a float"
)]
pub trait KeyPart: Sized {
    /// The number of bytes, if every value has the same. Such a part may hold any byte, and needs
    /// no separator after it. Any other is refused if it holds one of its layout's separators.
    const WIDTH: Option<usize> = None;
    /// Whether the bytes sort as the values do. A scan can range over the part only if so.
    const KEEPS_ORDER: bool = false;
    #[doc(hidden)]
    const __SHAPE: Shape = Shape::declared(Self::WIDTH, Self::KEEPS_ORDER);

    /// The part's bytes.
    ///
    /// # Errors
    ///
    /// If this value cannot be written.
    fn to_part(&self) -> Result<impl AsRef<[u8]>, CodecError>;

    /// Reads a part's bytes, or gives `None` if they are not a value of this type.
    fn from_part(bytes: &[u8]) -> Option<Self>;
}

/// Implements `KeyPart` from a shape and two expressions.
macro_rules! key_part {
    ([$($generics:tt)*] $type:ty, $shape:expr, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::KeyPart for $type {
            const WIDTH: Option<usize> = Self::__SHAPE.exact_width();
            const KEEPS_ORDER: bool = Self::__SHAPE.keeps_order;
            const __SHAPE: $crate::key::Shape = $shape;

            #[inline]
            fn to_part(&self) -> Result<impl AsRef<[u8]>, $crate::CodecError> {
                let $value = self;
                $encode
            }

            #[inline]
            fn from_part($bytes: &[u8]) -> Option<Self> {
                $decode
            }
        }
    };
}
pub(super) use key_part;

/// Parts whose bytes are the same as in a cell.
macro_rules! verbatim {
    ($([$($generics:tt)*] $type:ty: $width:expr),*) => {$(
        key_part!(
            [$($generics)*] $type,
            Shape::new($width, true, Content::Verbatim),
            |value| value.to_cell(),
            |bytes| Self::from_cell(bytes).ok()
        );
    )*};
}
verbatim!(
    [] String: Width::Variable,
    [] Box<str>: Width::Variable,
    [] Arc<str>: Width::Variable,
    [] Cow<'static, str>: Width::Variable,
    [] Vec<u8>: Width::Variable,
    [] Bytes: Width::Variable,
    [const N: usize] [u8; N]: Width::Fixed(N)
);
