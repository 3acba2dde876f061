//! A key's layout: how to split a key into its parts, and tell it from other layouts' keys.

#![allow(missing_docs, reason = "public only for generated code")]

use super::shape::{Content, Shape, Width};
use crate::pattern::{self, ANY_BYTES};

/// As many as calls take in a tuple.
const MOST_PARTS: usize = 8;
/// RE2 refuses a larger count in `{n}`.
const MOST_REPEATS: usize = 1000;

/// The bytes of each of a key's parts.
pub(crate) type Parts<'a> = [&'a [u8]; MOST_PARTS];

/// A key's layout as the derive describes it: `{leading}{part}{literal}{part}{literal}…`.
pub struct KeyTemplate {
    pub leading: &'static str,
    pub parts: &'static [Part],
}

pub struct Part {
    pub(crate) field: &'static str,
    pub(crate) shape: Shape,
    /// The literal text after the part.
    pub(crate) then: &'static str,
}

pub(crate) struct Layout {
    pub(super) entity: &'static str,
    pub(super) leading: &'static str,
    pub(super) parts: &'static [Part],
    /// The part that may hold separators, if there is one.
    pub(super) rest: Option<usize>,
    /// The bytes that a part of no fixed width may not hold.
    is_separator: [bool; 256],
}

impl Layout {
    pub fn new(entity: &'static str, &KeyTemplate { leading, parts }: &KeyTemplate) -> Self {
        let after_parts = parts.iter().filter_map(|part| part.then.bytes().next());
        // `user#{id}` has nothing after its part, yet must not reach into `user#{id}#order#{n}`.
        let literals = std::iter::once(leading).chain(parts.iter().map(|part| part.then));
        let before_parts = literals.take(parts.len()).filter_map(last_separator);

        let mut is_separator = [false; 256];
        for byte in after_parts.filter(u8::is_ascii_punctuation).chain(before_parts) {
            is_separator[usize::from(byte)] = true;
        }
        if !leading.is_empty() && !is_separator.contains(&true) {
            is_separator[usize::from(b'#')] = true;
        }
        let rest = parts.iter().position(|part| part.shape.width == Width::Rest);
        Self { entity, leading, parts, rest, is_separator }
    }

    #[inline]
    pub(super) fn find_separator(&self, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|&byte| self.is_separator[usize::from(byte)])
    }

    /// The key's parts, unless its literals or widths are not this layout's.
    #[inline]
    pub fn split<'k>(&self, key: &'k [u8]) -> Option<Parts<'k>> {
        self.split_with_rest(key, self.rest)
    }

    #[inline]
    pub(super) fn split_with_rest<'k>(
        &self,
        key: &'k [u8],
        rest: Option<usize>,
    ) -> Option<Parts<'k>> {
        let (mut found, mut left) = (Parts::default(), after(self.leading, key)?);
        for (index, (part, bytes)) in self.parts.iter().zip(&mut found).enumerate() {
            let length = if rest == Some(index) {
                self.rest_length(index, left)?
            } else {
                self.length(part, left)
            };
            (*bytes, left) = left.split_at_checked(length)?;
            left = after(part.then, left)?;
        }
        left.is_empty().then_some(found)
    }

    /// The length of the part that `bytes` start with.
    #[inline]
    pub(super) fn length(&self, part: &Part, bytes: &[u8]) -> usize {
        match part.shape.width {
            Width::Fixed(width) => width,
            Width::Signed(width) => width + usize::from(bytes.first() == Some(&b'-')),
            Width::Variable | Width::Rest => self.find_separator(bytes).unwrap_or(bytes.len()),
        }
    }

    /// What is left for the part at `index`, once the later ones are taken from the end.
    fn rest_length(&self, index: usize, bytes: &[u8]) -> Option<usize> {
        let mut left = bytes.strip_suffix(self.parts.last()?.then.as_bytes())?;
        for pair in self.parts[index..].windows(2).rev() {
            let (before, width) = (pair[0].then.as_bytes(), pair[1].shape.width);
            let (Width::Fixed(digits) | Width::Signed(digits)) = width else { return None };
            left = &left[..left.len().checked_sub(digits)?];
            let before_sign = left.strip_suffix(b"-").filter(|_| width == Width::Signed(digits));
            left = before_sign
                .and_then(|left| left.strip_suffix(before))
                .or(left.strip_suffix(before))?;
        }
        Some(left.len())
    }

    /// Whether a literal holds more than separators, so that other layouts can be told from it.
    pub fn has_literal_word(&self) -> bool {
        let mut literals = self.parts.iter().map(|part| part.then).chain([self.leading]);
        literals.any(|literal| literal.contains(|c: char| !c.is_ascii_punctuation() && c != ' '))
    }

    /// An RE2 pattern for the keys that have this layout's literals and number of segments. A key
    /// that only spells a part in another way matches too, so that a scan can report it.
    pub fn pattern(&self) -> Vec<u8> {
        let separators: Vec<u8> =
            (0..=u8::MAX).filter(|&byte| self.is_separator[usize::from(byte)]).collect();
        let segment = match pattern::literal(&separators) {
            none if none.is_empty() => ANY_BYTES.into(),
            separators => [b"[^", &separators[..], b"]*"].concat(),
        };
        let mut whole = pattern::literal(self.leading.as_bytes());
        for part in self.parts {
            let own = own_pattern(part.shape);
            whole.extend(pattern::any_of(own.into_iter().chain([segment.clone()])));
            whole.extend(pattern::literal(part.then.as_bytes()));
        }
        whole
    }
}

/// What a part can look like, if that may include a separator.
fn own_pattern(shape: Shape) -> Option<Vec<u8>> {
    Some(match (shape.content, shape.width) {
        (Content::Integer { in_digits: true, .. } | Content::Time, Width::Signed(_)) => {
            b"-[0-9]*".into()
        }
        (Content::Integer { in_digits: true, .. }, _) | (_, Width::Variable) => return None,
        (Content::Uuid { in_digits: true }, _) => {
            b"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}".into()
        }
        (Content::Date, _) => b"[0-9]{4}-[0-9]{2}-[0-9]{2}".into(),
        (_, Width::Fixed(width @ ..=MOST_REPEATS)) => format!(r"\C{{{width}}}").into(),
        _ => ANY_BYTES.into(),
    })
}

/// The first byte of the last run of punctuation in `literal`.
fn last_separator(literal: &str) -> Option<u8> {
    literal
        .as_bytes()
        .rsplit(|byte| !byte.is_ascii_punctuation())
        .find_map(|run| run.first().copied())
}

/// An empty literal has a dangling address, and on some processors glibc's `memcmp` takes as long
/// over that as decoding a small row does.
#[inline]
pub(super) fn after<'a>(literal: &str, bytes: &'a [u8]) -> Option<&'a [u8]> {
    if literal.is_empty() { Some(bytes) } else { bytes.strip_prefix(literal.as_bytes()) }
}
