//! How values become the bytes of a cell.

mod counter;
mod json;
mod json_check;
mod native;
#[cfg(feature = "prost")]
mod proto;
mod revision;
mod text;
mod time;

use std::borrow::Cow;

pub use counter::Counter;
pub use json::Json;
#[cfg(feature = "prost")]
pub use proto::Proto;
pub use revision::Revision;
pub use text::Text;

/// A type with a stored form of its own, so that a field of this type needs no `codec`.
///
/// Derive it for a newtype, which is stored as what it wraps, or for an enum without fields,
/// which is stored as its variant's name.
///
/// ```
/// use bigtable_entity::CellValue;
///
/// #[derive(CellValue)]
/// struct Cents(i64);
///
/// #[derive(CellValue)]
/// #[bigtable(rename_all = "lowercase")]
/// enum Plan {
///     Free,
///     #[bigtable(rename = "professional")]
///     Pro,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no stored form of its own",
    label = "no codec for this type",
    note = "name one, as in `#[bigtable(codec = Json)]`, or derive `CellValue` for a newtype or an enum without fields"
)]
pub trait CellValue: Sized {
    /// The bytes to store.
    ///
    /// # Errors
    ///
    /// If this value would not be read back as itself.
    fn to_cell(&self) -> Result<impl AsRef<[u8]>, CodecError>;

    /// Reads stored bytes.
    ///
    /// # Errors
    ///
    /// If they are not a value of this type.
    fn from_cell(bytes: &[u8]) -> Result<Self, CodecError>;
}

/// A way to store a `T`, named in `#[bigtable(codec = …)]`.
///
/// ```
/// use bigtable_entity::{Codec, CodecError};
///
/// struct LittleEndian;
///
/// impl Codec<u32> for LittleEndian {
///     fn encode(value: &u32) -> Result<impl AsRef<[u8]>, CodecError> {
///         Ok(value.to_le_bytes())
///     }
///
///     fn decode(bytes: &[u8]) -> Result<u32, CodecError> {
///         let bytes = bytes.try_into().map_err(|_| CodecError::expected("4 bytes"))?;
///         Ok(u32::from_le_bytes(bytes))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a codec for `{T}`",
    label = "this codec cannot store the field",
    note = "`Json` needs `Serialize` and `Deserialize`, `Text` needs `Display` and `FromStr`, `Proto` needs `prost::Message`, and your own codec must implement `Codec<{T}>`"
)]
pub trait Codec<T> {
    /// The bytes to store.
    ///
    /// # Errors
    ///
    /// If `value` would not be read back as itself.
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError>;

    /// Reads stored bytes.
    ///
    /// # Errors
    ///
    /// If they are not a `T`.
    fn decode(bytes: &[u8]) -> Result<T, CodecError>;
}

/// The codec of a field that names none.
pub struct Native;

impl<T: CellValue> Codec<T> for Native {
    #[inline]
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        value.to_cell()
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        T::from_cell(bytes)
    }
}

/// Why a value could not be encoded or decoded. The table, row and field are added to it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}")]
pub struct CodecError {
    expected: Cow<'static, str>,
    /// Whether the same type would be read from text by [`Text`].
    pub(crate) has_text_form: bool,
}

impl CodecError {
    /// Says what was expected, such as `"4 bytes"`. The text is static so that no cell's value can
    /// end up in a log.
    #[must_use]
    pub fn expected(what: &'static str) -> Self {
        Self { expected: what.into(), has_text_form: false }
    }

    fn described(expected: String) -> Self {
        Self { expected: expected.into(), has_text_form: false }
    }

    fn binary(what: &'static str) -> Self {
        Self { expected: what.into(), has_text_form: true }
    }
}
