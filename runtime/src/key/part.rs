//! The types that a row key is made of, and their bytes.

use std::cmp::Reverse;
use std::str::FromStr;

use bytes::Bytes;

/// A type that can be part of a row key, or the key of a `columns` map.
///
/// These are `String`, `Vec<u8>`, `Bytes`, `[u8; N]`, the integers of fixed width, `Reverse` of
/// an integer, and `Uuid`. Derive it for a newtype of one, or for an enum without fields.
///
/// ```
/// #[derive(bigtable_entity::KeyPart)]
/// struct UserId(u64);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a row key or column name",
    label = "not a key part",
    note = "use a string, bytes, an integer of fixed width, or `Reverse` of an integer, or derive `KeyPart` for a newtype or an enum without fields",
    note = "a `Uuid` needs the `uuid` feature of `bigtable-entity`",
    note = "a part cannot be optional or a float; for a time, use its Unix microseconds"
)]
pub trait KeyPart: Sized {
    /// The part's bytes. `plain` leaves an integer unpadded.
    #[doc(hidden)]
    fn to_part(&self, plain: bool) -> impl AsRef<[u8]>;

    /// Accepts only what `to_part` gives, so that one key has one spelling.
    #[doc(hidden)]
    fn from_part(bytes: &[u8], plain: bool) -> Option<Self>;
}

/// Parts whose bytes are the same as in a cell.
macro_rules! as_in_cells {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> KeyPart for $type {
            #[inline]
            fn to_part(&self, _: bool) -> impl AsRef<[u8]> {
                self
            }

            #[inline]
            fn from_part(bytes: &[u8], _: bool) -> Option<Self> {
                crate::CellValue::from_cell(bytes).ok()
            }
        }
    )*};
}
as_in_cells!([] String, [] Vec<u8>, [] Bytes, [const N: usize] [u8; N]);

/// A sign and the 39 digits of the widest integer.
const WIDEST: usize = 40;

/// A short text on the stack, aligned to the right.
struct Padded {
    bytes: [u8; WIDEST],
    start: usize,
}

impl Padded {
    #[inline]
    fn new(text: &[u8], width: usize, negative: bool) -> Self {
        let mut bytes = [b'0'; WIDEST];
        bytes[WIDEST - text.len()..].copy_from_slice(text);
        let start = WIDEST - width.max(text.len()) - usize::from(negative);
        if negative {
            bytes[start] = b'-';
        }
        Self { bytes, start }
    }
}

impl AsRef<[u8]> for Padded {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

fn parse<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

fn if_spelled<T: KeyPart>(part: T, bytes: &[u8], plain: bool) -> Option<T> {
    let same = part.to_part(plain).as_ref() == bytes;
    same.then_some(part)
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl KeyPart for $type {
            #[inline]
            fn to_part(&self, plain: bool) -> impl AsRef<[u8]> {
                // `-` sorts before the digits, and the distance from MIN orders the negatives.
                let offset = !plain && self.cmp(&0).is_lt();
                let number = if offset { self - Self::MIN } else { *self };
                let width = if plain { 0 } else { Self::MAX.ilog10() as usize + 1 };
                Padded::new(itoa::Buffer::new().format(number).as_bytes(), width, offset)
            }

            fn from_part(bytes: &[u8], plain: bool) -> Option<Self> {
                let number = match bytes {
                    [b'-', offset @ ..] if !plain => Self::MIN.checked_add(parse(offset)?)?,
                    _ => parse(bytes)?,
                };
                if_spelled(number, bytes, plain)
            }
        }

        #[diagnostic::do_not_recommend]
        impl KeyPart for Reverse<$type> {
            fn to_part(&self, plain: bool) -> impl AsRef<[u8]> {
                // The complement turns the whole range around, signed or not.
                Padded::new((!self.0).to_part(plain).as_ref(), 0, false)
            }

            fn from_part(bytes: &[u8], plain: bool) -> Option<Self> {
                <$type>::from_part(bytes, plain).map(|number| Reverse(!number))
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

#[cfg(feature = "uuid")]
#[diagnostic::do_not_recommend]
impl KeyPart for uuid::Uuid {
    fn to_part(&self, _: bool) -> impl AsRef<[u8]> {
        let mut text = [0; uuid::fmt::Hyphenated::LENGTH];
        self.hyphenated().encode_lower(&mut text);
        text
    }

    fn from_part(bytes: &[u8], plain: bool) -> Option<Self> {
        if_spelled(parse(bytes)?, bytes, plain)
    }
}
