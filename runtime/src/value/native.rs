//! The stored forms of text, bytes, numbers and UUIDs.

use bytes::Bytes;

use super::{CellValue, CodecError};

/// Implements `CellValue` from two expressions.
macro_rules! stored_as {
    ($type:ty, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr) => {
        // A list of every stored type would bury the advice in a compile error.
        #[diagnostic::do_not_recommend]
        impl CellValue for $type {
            #[inline]
            fn to_cell(&self) -> Result<impl AsRef<[u8]>, CodecError> {
                let $value = self;
                $encode
            }

            #[inline]
            fn from_cell($bytes: &[u8]) -> Result<Self, CodecError> {
                $decode
            }
        }
    };
}
pub(super) use stored_as;

stored_as!(String, |text| Ok(text), |bytes| {
    str::from_utf8(bytes).map(Self::from).map_err(|_| CodecError::expected("UTF-8 text"))
});
stored_as!(Vec<u8>, |bytes| Ok(bytes), |bytes| Ok(bytes.to_vec()));
// A copy, since a slice would keep the whole response alive.
stored_as!(Bytes, |bytes| Ok(bytes), |bytes| Ok(Self::copy_from_slice(bytes)));

stored_as!(bool, |flag| Ok([u8::from(*flag)]), |bytes| match bytes {
    [0] => Ok(false),
    // HBase writes 0xFF.
    [1 | 0xff] => Ok(true),
    _ => Err(CodecError::binary("a bool as one byte: 0, 1 or 0xFF")),
});

macro_rules! big_endian {
    ($($type:ident: $width:literal),*) => {$(
        stored_as!($type, |number| Ok(number.to_be_bytes()), |bytes| {
            let expected = concat!("a big-endian ", stringify!($type), " of ", $width);
            bytes.try_into().map(Self::from_be_bytes).map_err(|_| CodecError::binary(expected))
        });
    )*};
}
big_endian!(
    i8: "1 byte", i16: "2 bytes", i32: "4 bytes", i64: "8 bytes", i128: "16 bytes",
    u8: "1 byte", u16: "2 bytes", u32: "4 bytes", u64: "8 bytes", u128: "16 bytes",
    f32: "4 bytes", f64: "8 bytes"
);

#[cfg(feature = "uuid")]
stored_as!(uuid::Uuid, |id| Ok(id.as_bytes()), |bytes| {
    Self::from_slice(bytes).map_err(|_| CodecError::binary("a UUID of 16 bytes"))
});

#[diagnostic::do_not_recommend]
impl<const N: usize> CellValue for [u8; N] {
    fn to_cell(&self) -> Result<impl AsRef<[u8]>, CodecError> {
        Ok(self)
    }

    fn from_cell(bytes: &[u8]) -> Result<Self, CodecError> {
        bytes.try_into().map_err(|_| CodecError::described(format!("exactly {N} bytes")))
    }
}
