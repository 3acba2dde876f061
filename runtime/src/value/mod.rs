//! How values become the bytes of a cell.

mod counter;
mod error;
mod json;
mod native;
mod order;
#[cfg(feature = "prost")]
mod proto;
mod revision;
mod text;
mod time;

pub use counter::Counter;
pub(crate) use error::{Advice, not_a_count};
pub use error::{CodecError, unknown_number, unknown_variant};
pub use json::Json;
pub use order::{HasPrefix, Order, Ordered};
#[cfg(feature = "prost")]
pub use proto::Proto;
pub use revision::Revision;
pub use text::Text;
pub use time::{Rfc3339, UnixMillis, UnixSeconds};

/// A type with a stored form of its own, so that a field of this type needs no `codec`.
///
/// Derive it for a newtype, which is stored as what it wraps, or for an enum without fields,
/// which is stored as its variant's name, or with `#[bigtable(repr)]` as its number.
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
///
/// #[derive(CellValue)]
/// #[bigtable(repr)]
/// #[repr(i32)]
/// enum State {
///     Draft = 1,
///     Published = 2,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no stored form of its own",
    label = "no codec for this type",
    note = "name one, as in `#[bigtable(codec = Json)]`, or derive `CellValue` for a newtype or an enum without fields"
)]
pub trait CellValue: Sized {
    /// Whether each value is read from only the bytes that it is stored as. See
    /// [`Codec::ONE_SPELLING`].
    const ONE_SPELLING: bool = false;
    #[doc(hidden)]
    const __ORDER: Option<Order> = None;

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
///     const ONE_SPELLING: bool = true;
///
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
    note = "`Json` needs `Serialize` and `Deserialize`, `Text` needs `Display` and `FromStr`, `Proto` needs `prost::Message`, `UnixMillis`, `UnixSeconds` and `Rfc3339` need a time, and your own codec must implement `Codec<{T}>`"
)]
pub trait Codec<T> {
    /// Whether each value is read from only the bytes that it is stored as, unlike in JSON.
    ///
    /// If so, Bigtable can test a cell for equality by itself: a conditional write needs no read,
    /// and the field can filter a scan.
    const ONE_SPELLING: bool = false;
    #[doc(hidden)]
    const __ORDER: Option<Order> = None;
    #[doc(hidden)]
    const __SAME: SameValue = same_bytes;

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
    const ONE_SPELLING: bool = T::ONE_SPELLING;
    const __ORDER: Option<Order> = T::__ORDER;

    #[inline]
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        value.to_cell()
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        T::from_cell(bytes)
    }
}

/// What other programs store for "no value". An `Option` loads each as `None`, unless its codec
/// reads it as a value.
pub(crate) const NONE_SPELLINGS: [&[u8]; 3] = [b"", b"null", b"null\n"];

/// Whether two of a codec's encodings are of one value, or `None` if only `==` could tell.
pub type SameValue = fn(&[u8], &[u8]) -> Option<bool>;

pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> Option<bool> {
    Some(a == b)
}
