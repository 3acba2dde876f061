//! The stored forms of text, bytes, numbers and UUIDs.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;

use super::error::{Advice, is_integer_width};
use super::{CellValue, Codec, CodecError, HasPrefix, Order, Ordered, Text};

/// Implements `CellValue` from two expressions, and `Ordered` if an order is given.
macro_rules! stored_as {
    ([$($generics:tt)*] $type:ty, $($order:ident)?, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr) => {
        // A list of every stored type would bury the advice in a compile error.
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> CellValue for $type {
            const ONE_SPELLING: bool = true;
            $(const __ORDER: Option<Order> = Some(Order::$order);)?

            #[inline]
            fn to_cell(&self) -> Result<impl AsRef<[u8]>, CodecError> {
                let $value = self;
                Ok($encode)
            }

            #[inline]
            fn from_cell($bytes: &[u8]) -> Result<Self, CodecError> {
                $decode
            }
        }
    };
}

macro_rules! byte_strings {
    ($([$($generics:tt)*] $type:ty, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr;)*) => {$(
        stored_as!([$($generics)*] $type, Bytes, |$value| $encode, |$bytes| $decode);
        impl<$($generics)*> Ordered for $type {}
        impl<$($generics)*> HasPrefix for $type {}
    )*};
}
byte_strings! {
    [] String, |text| text, |bytes| utf8(bytes).map(Self::from);
    [] Box<str>, |text| text.as_bytes(), |bytes| utf8(bytes).map(Self::from);
    [] Arc<str>, |text| text.as_bytes(), |bytes| utf8(bytes).map(Self::from);
    [] Cow<'static, str>, |text| text.as_bytes(), |bytes| String::from_cell(bytes).map(Self::from);
    [] Vec<u8>, |bytes| bytes, |bytes| Ok(bytes.to_vec());
    // A copy, since a slice would keep the whole response alive.
    [] Bytes, |bytes| bytes, |bytes| Ok(Self::copy_from_slice(bytes));
    [const N: usize] [u8; N], |bytes| bytes, |bytes| {
        bytes.try_into().map_err(|_| CodecError::described(format!("exactly {N} bytes")))
    };
}

#[inline]
fn utf8(bytes: &[u8]) -> Result<&str, CodecError> {
    str::from_utf8(bytes).map_err(|_| CodecError::expected("UTF-8 text"))
}

stored_as!([] bool, , |flag| [u8::from(*flag)], |bytes| match bytes {
    [0] => Ok(false),
    // HBase writes 0xFF.
    [1 | 0xff] => Ok(true),
    _ => Err(not_binary::<Self>("a bool as one byte: 0, 1 or 0xFF", bytes, None)),
});

macro_rules! big_endian {
    ($letter:literal, $order:tt, $($type:ident: $width:literal),*) => {$(
        big_endian!(@one $letter, $order, $type, $width);
    )*};
    (@one $letter:literal, [$($order:ident)?], $type:ident, $width:literal) => {
        stored_as!([] $type, $($order)?, |number| number.to_be_bytes(), |bytes| {
            let expected = concat!("a big-endian ", stringify!($type), " of ", $width);
            let wrong = |_| not_binary::<Self>(expected, bytes, number_of_width($letter, bytes.len()));
            bytes.try_into().map(Self::from_be_bytes).map_err(wrong)
        });
    };
}
big_endian!('i', [Signed], i8: "1 byte", i16: "2 bytes", i32: "4 bytes", i64: "8 bytes", i128: "16 bytes");
big_endian!('u', [Bytes], u8: "1 byte", u16: "2 bytes", u32: "4 bytes", u64: "8 bytes", u128: "16 bytes");
big_endian!('f', [], f32: "4 bytes", f64: "8 bytes");

macro_rules! ordered {
    ($($type:ty),*) => {$(impl Ordered for $type {})*};
}
ordered!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

#[cfg(feature = "uuid")]
stored_as!([] uuid::Uuid, , |id| id.as_bytes(), |bytes| {
    Self::from_slice(bytes).map_err(|_| not_binary::<Self>("a UUID of 16 bytes", bytes, None))
});

fn number_of_width(letter: char, width: usize) -> Option<Advice> {
    let exists = if letter == 'f' { matches!(width, 4 | 8) } else { is_integer_width(width) };
    exists.then_some(Advice::Number(letter, width))
}

/// Advises `Text` only if it would read these bytes.
#[cold]
fn not_binary<T: Display + FromStr + 'static>(
    expected: &'static str,
    bytes: &[u8],
    otherwise: Option<Advice>,
) -> CodecError {
    let is_text = <Text as Codec<T>>::decode(bytes).is_ok();
    CodecError::expected(expected).with_advice(if is_text { Some(Advice::Text) } else { otherwise })
}
