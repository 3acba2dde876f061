//! Integers and times as key parts.

use std::cmp::Reverse;

use super::form::{BigEndian, Digits, Plain, in_form};
use super::part::key_part;
use super::shape::{Content, Shape, Width};
use super::{InForm, KeyPart};
use crate::CodecError;
use crate::time::{self, Time};

/// A sign and the 39 digits of the widest integer. A template's width is at most this too.
const WIDEST: usize = 40;

/// A short text on the stack, aligned to the right.
struct Padded {
    bytes: [u8; WIDEST],
    start: usize,
}

impl Padded {
    #[inline]
    fn new(text: &[u8], width: usize, is_negative: bool) -> Self {
        let mut bytes = [b'0'; WIDEST];
        bytes[WIDEST - text.len()..].copy_from_slice(text);
        let start = WIDEST - width.max(text.len()) - usize::from(is_negative);
        if is_negative {
            bytes[start] = b'-';
        }
        Self { bytes, start }
    }

    /// A copy, so that the bytes can outlive the number that they were made from.
    #[inline]
    fn copy(bytes: Result<impl AsRef<[u8]>, CodecError>) -> Result<Self, CodecError> {
        Ok(Self::new(bytes?.as_ref(), 0, false))
    }
}

impl AsRef<[u8]> for Padded {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// The digits of a base, in ascending order.
const fn alphabet(base: u8, is_upper: bool) -> &'static [u8] {
    let all = if is_upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    all.split_at(base as usize).0
}

/// The digit of `value`. Counting down from the highest digit gives the largest number of a width
/// minus the number itself.
#[inline]
fn digit(value: usize, base: usize, counts_down: bool) -> usize {
    if counts_down { base - 1 - value } else { value }
}

macro_rules! integers {
    ($($type:ident),*) => {$(
        key_part!(
            [] $type,
            {
                let digits = Self::MAX.ilog10() as usize + 1;
                let width = if Self::MIN == 0 { Width::Fixed(digits) } else { Width::Signed(digits) };
                Shape::new(width, true, integers!(@content $type, true))
            },
            |number| {
                // `-` sorts before the digits, and the distance from MIN orders the negatives.
                let is_negative = number.cmp(&0).is_lt();
                let shown = if is_negative { number - Self::MIN } else { *number };
                let width = Self::MAX.ilog10() as usize + 1;
                Ok(Padded::new(itoa::Buffer::new().format(shown).as_bytes(), width, is_negative))
            },
            |bytes| {
                let (is_negative, digits) = match bytes {
                    [b'-', digits @ ..] if Self::MIN != 0 => (true, digits),
                    digits => (false, digits),
                };
                if digits.len() != Self::MAX.ilog10() as usize + 1 {
                    return None;
                }
                let shown = digits.iter().try_fold(0, |number: Self, byte| {
                    number.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)? as Self)
                })?;
                Some(if is_negative { Self::MIN + shown } else { shown })
            }
        );
        in_form!(
            [] $type,
            Plain,
            Shape::new(Width::Variable, false, integers!(@content $type, true)),
            |number| Ok(Padded::new(itoa::Buffer::new().format(*number).as_bytes(), 0, false)),
            |bytes| {
                let number = str::from_utf8(bytes).ok()?.parse().ok()?;
                (itoa::Buffer::new().format(number).as_bytes() == bytes).then_some(number)
            }
        );

        // The complement turns the whole range around, signed or not.
        key_part!(
            [] Reverse<$type>,
            $type::__SHAPE,
            |number| Padded::copy((!number.0).to_part()),
            |bytes| $type::from_part(bytes).map(|number| Reverse(!number))
        );
        integers!(@complement $type, Plain);
    )*};
    (@content $type:ident, $in_digits:literal) => {
        Content::Integer { size: size_of::<$type>(), is_signed: $type::MIN != 0, in_digits: $in_digits }
    };
    (@complement $type:ident, $form:ident) => {
        in_form!(
            [] Reverse<$type>,
            $form,
            <$type as InForm<$form>>::SHAPE,
            |number| Padded::copy(InForm::<$form>::to_form(&!number.0)),
            |bytes| <$type as InForm<$form>>::from_form(bytes).map(|number| Reverse(!number))
        );
    };
}
integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

macro_rules! unsigned {
    ($($type:ident),*) => {$(
        in_form!(
            [] $type,
            BigEndian,
            Shape::new(Width::Fixed(size_of::<$type>()), true, integers!(@content $type, false)),
            |number| Ok(number.to_be_bytes()),
            |bytes| bytes.try_into().ok().map(Self::from_be_bytes)
        );
        integers!(@complement $type, BigEndian);
        unsigned!(@digits $type, $type, false, |number| *number, std::convert::identity);
        unsigned!(@digits $type, Reverse<$type>, true, |number| number.0, Reverse);
    )*};
    (@digits $type:ident, $part:ty, $counts_down:literal, |$value:ident| $inner:expr, $wrap:expr) => {
        in_form!(
            [const WIDTH: usize, const BASE: u8, const UPPER: bool] $part,
            Digits<WIDTH, BASE, UPPER>,
            Shape::new(Width::Fixed(WIDTH), true, integers!(@content $type, true)),
            |$value| {
                let (mut left, alphabet): ($type, _) = ($inner, alphabet(BASE, UPPER));
                let mut text = [0; WIDTH];
                for byte in text.iter_mut().rev() {
                    let value = (left % $type::from(BASE)) as usize;
                    *byte = alphabet[digit(value, alphabet.len(), $counts_down)];
                    left /= $type::from(BASE);
                }
                if left == 0 { Ok(text) } else { Err(too_wide(WIDTH)) }
            },
            |bytes| {
                let alphabet = alphabet(BASE, UPPER);
                let add = |number: $type, byte: &u8| {
                    let value = char::from(*byte).to_digit(BASE.into())? as usize;
                    let shown = (alphabet[value] == *byte).then_some(value)?;
                    let value = digit(shown, alphabet.len(), $counts_down) as $type;
                    number.checked_mul(BASE.into())?.checked_add(value)
                };
                bytes.iter().try_fold(0, add).filter(|_| bytes.len() == WIDTH).map($wrap)
            }
        );
    };
}
unsigned!(u8, u16, u32, u64, u128);

#[cold]
fn too_wide(width: usize) -> CodecError {
    CodecError::described(format!("a number of at most {width} digits, as the template says"))
}

fn micros(instant: impl Time) -> Result<i64, CodecError> {
    time::to_micros(instant)
        .ok_or_else(|| CodecError::expected("a time that 64 bits of Unix microseconds can express"))
}

const TIME: Shape = Shape::new(i64::__SHAPE.width, true, Content::Time);

key_part!([T: Time] T, TIME, |instant| Padded::copy(micros(*instant)?.to_part()), |bytes| {
    time::from_micros(i64::from_part(bytes)?)
});
key_part!(
    [T: Time] Reverse<T>,
    TIME,
    |instant| Padded::copy((!micros(instant.0)?).to_part()),
    |bytes| time::from_micros(!i64::from_part(bytes)?).map(Reverse)
);

#[cfg(test)]
mod tests {
    use super::*;

    fn text<F>(number: impl InForm<F>) -> Option<String> {
        String::from_utf8(number.to_form().ok()?.as_ref().into()).ok()
    }

    #[test]
    fn widths_match_format_and_refuse_wider_numbers() {
        for number in [0_u64, 9, 255, 999_999_999_999] {
            assert_eq!(text::<Digits<12, 10, false>>(number), Some(format!("{number:012}")));
            assert_eq!(text::<Digits<16, 16, false>>(number), Some(format!("{number:016x}")));
            assert_eq!(text::<Digits<16, 16, true>>(number), Some(format!("{number:016X}")));
        }
        assert_eq!(text::<Digits<2, 10, false>>(100_u8), None);
        assert_eq!(text::<Digits<4, 10, false>>(Reverse(7_u8)).as_deref(), Some("9992"));
    }

    #[test]
    fn a_number_has_one_spelling() {
        let hex = <u8 as InForm<Digits<3, 16, false>>>::from_form;
        assert_eq!(
            [hex(b"0ff"), hex(b"0FF"), hex(b"ff"), hex(b"100")],
            [Some(255), None, None, None]
        );
        assert_eq!(
            [b"-127", b"-128", b"+007", b"-000"].map(|text| i8::from_part(text)),
            [Some(-1), None, None, Some(i8::MIN)]
        );
    }
}
