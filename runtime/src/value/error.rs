//! Why a value could not be encoded or decoded, and what to try instead.

use std::borrow::Cow;
use std::fmt;

/// Why a value could not be encoded or decoded. The table, row and field are added to it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}")]
pub struct CodecError {
    expected: Cow<'static, str>,
    advice: Option<Advice>,
}

/// What a cell that did not decode looks like, and so what would read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Advice {
    Text,
    Rfc3339,
    /// A number type, as its letter and its width in bytes.
    Number(char, usize),
    /// An enum's integer of this many bytes.
    Repr(usize),
    Names,
    Rename,
    CountAsText,
    Optional,
}

impl CodecError {
    /// Says what was expected, such as `"4 bytes"`. The text is static so that no cell's value can
    /// end up in a log.
    #[must_use]
    pub fn expected(what: &'static str) -> Self {
        Self { expected: what.into(), advice: None }
    }

    pub(crate) fn described(expected: String) -> Self {
        Self { expected: expected.into(), advice: None }
    }

    pub(super) fn with_advice(self, advice: Option<Advice>) -> Self {
        Self { advice, ..self }
    }

    pub(crate) fn advice(&self) -> Option<Advice> {
        self.advice
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text => f.write_str("the cell looks like text, which `#[bigtable(codec = Text)]` reads"),
            Self::Rfc3339 => f.write_str("the cell looks like an RFC 3339 time, which `#[bigtable(codec = Rfc3339)]` reads"),
            Self::Number(letter, width) => write!(f, "the cell has the width of `{letter}{}`", width * 8),
            Self::Repr(width) => write!(f, "the cell looks like an integer, which the enum reads with `#[repr(i{})]` and `#[bigtable(repr)]`", width * 8),
            Self::Names => f.write_str("the cell looks like a variant's name, which the enum reads without `#[bigtable(repr)]`"),
            Self::Rename => f.write_str("if the cell spells a variant in another way, `rename_all` or `rename` reads it"),
            Self::CountAsText => f.write_str("the cell looks like a number as text, which an `i64` with `#[bigtable(codec = Text)]` reads"),
            Self::Optional => f.write_str("the cell looks like a mark for no value, which an `Option` reads"),
        }
    }
}

pub(super) fn is_integer_width(width: usize) -> bool {
    width.is_power_of_two() && width <= size_of::<i128>()
}

fn looks_like_a_name(bytes: &[u8]) -> bool {
    !bytes.is_empty() && str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control))
}

/// For the derive: these bytes are not the name of a variant.
#[cold]
pub fn unknown_variant(expected: &'static str, bytes: &[u8]) -> CodecError {
    let advice = if looks_like_a_name(bytes) {
        Some(Advice::Rename)
    } else {
        is_integer_width(bytes.len()).then_some(Advice::Repr(bytes.len()))
    };
    CodecError::expected(expected).with_advice(advice)
}

/// For the derive: these bytes are not the number of a variant, as an `N`.
#[cold]
pub fn unknown_number<N>(expected: &'static str, bytes: &[u8]) -> CodecError {
    if looks_like_a_name(bytes) {
        CodecError::expected(expected).with_advice(Some(Advice::Names))
    } else if bytes.len() == size_of::<N>() {
        CodecError::expected(expected)
    } else {
        unknown_variant(expected, bytes)
    }
}

/// The error for a cell that should hold a time or a counter as 8 bytes.
#[cold]
pub(crate) fn not_a_count(expected: &'static str, bytes: &[u8]) -> CodecError {
    let is_text = str::from_utf8(bytes).is_ok_and(|text| text.parse::<i64>().is_ok());
    CodecError::expected(expected).with_advice(is_text.then_some(Advice::CountAsText))
}
