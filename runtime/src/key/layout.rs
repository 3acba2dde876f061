//! Joins parts into a row key, and splits one again.

#![allow(missing_docs, reason = "public only for generated code")]

use crate::error::{Error, Result};
use crate::field::Slot;
use crate::limits;
use crate::wire::KeyRange;

/// A key's layout as the derive describes it: `{leading}{part}{literal}{part}{literal}…`.
pub struct KeyTemplate {
    pub leading: &'static str,
    pub parts: &'static [Part],
}

pub struct Part {
    pub field: &'static str,
    pub plain: bool,
    /// The literal text after the part.
    pub then: &'static str,
}

pub(crate) struct Layout {
    entity: &'static str,
    template: &'static KeyTemplate,
    /// The bytes that no part may hold.
    reserved: [bool; 256],
}

impl Layout {
    pub fn new(entity: &'static str, template: &'static KeyTemplate) -> Self {
        let after_parts = template.parts.iter().filter_map(|part| part.then.bytes().next());
        // `user#{id}` has nothing after its part, yet must not reach into `user#{id}#order#{n}`.
        let literals =
            std::iter::once(template.leading).chain(template.parts.iter().map(|part| part.then));
        let before_parts = literals.take(template.parts.len()).filter_map(last_separator);

        let mut reserved = [false; 256];
        after_parts.chain(before_parts).for_each(|byte| reserved[usize::from(byte)] = true);
        if !template.leading.is_empty() && !reserved.contains(&true) {
            reserved[usize::from(b'#')] = true;
        }
        Self { entity, template, reserved }
    }

    pub fn writer(&self) -> KeyWriter<'_> {
        let mut bytes = Vec::with_capacity(64);
        bytes.extend_from_slice(self.template.leading.as_bytes());
        KeyWriter { layout: self, bytes, written: 0, through_plain: None, error: None }
    }

    /// The range that holds every key of this layout.
    pub fn range(&self) -> KeyRange {
        KeyRange::prefix(self.template.leading.as_bytes())
    }

    #[inline]
    fn find_reserved(&self, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|&byte| self.reserved[usize::from(byte)])
    }
}

/// The first byte of the last run of punctuation in `literal`.
fn last_separator(literal: &str) -> Option<u8> {
    literal
        .as_bytes()
        .rsplit(|byte| !byte.is_ascii_punctuation())
        .find_map(|run| run.first().copied())
}

/// Takes a key's parts in order, and keeps the first error.
pub struct KeyWriter<'a> {
    layout: &'a Layout,
    bytes: Vec<u8>,
    written: usize,
    /// How much of `bytes` reaches to the end of the last plain part's literal.
    through_plain: Option<usize>,
    error: Option<Error>,
}

impl<'a> KeyWriter<'a> {
    pub(crate) fn with(mut self, parts: impl FnOnce(&mut Self)) -> Self {
        parts(&mut self);
        self
    }

    /// Adds the value of one of the entity's key fields.
    #[inline]
    pub fn field<T>(&mut self, slot: &Slot<T>, value: &T) {
        // A key part always encodes.
        let _ = (slot.encode)(value, &mut |_, bytes| self.push(bytes));
    }

    pub(super) fn next_is_plain(&self) -> bool {
        self.layout.template.parts.get(self.written).is_some_and(|part| part.plain)
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let Some(part) = self.layout.template.parts.get(self.written) else { return };
        self.written += 1;
        if let Err(error) = self.check(part, bytes) {
            self.error.get_or_insert(error);
            return;
        }
        self.bytes.extend_from_slice(bytes);
        self.bytes.extend_from_slice(part.then.as_bytes());
        if part.plain {
            self.through_plain = Some(self.bytes.len());
        }
    }

    fn check(&self, part: &Part, bytes: &[u8]) -> Result<()> {
        let entity = self.layout.entity;
        let size = self.bytes.len() + bytes.len() + part.then.len();
        limits::ROW_KEY.check(size, format_args!("the row key of `{entity}`"))?;
        match self.layout.find_reserved(bytes) {
            None => Ok(()),
            Some(at) => Err(Error::invalid(format!(
                "the key part `{entity}::{}` holds `{}`, which separates the parts of this key; \
                 leave it out or encode it, or choose another separator with `key = \"…\"`",
                part.field,
                char::from(bytes[at]),
            ))),
        }
    }

    /// The whole key.
    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        match self.error {
            Some(error) => Err(error),
            None if self.bytes.is_empty() => Err(Error::invalid(format!(
                "the row key of `{}` is empty; Bigtable's keys take 1 to 4,096 bytes",
                self.layout.entity
            ))),
            None => Ok(self.bytes),
        }
    }

    /// The keys that start with the parts written so far.
    pub(crate) fn range(&self) -> Result<KeyRange> {
        self.error.clone().map_or_else(|| Ok(self.range_through(self.bytes.len())), Err)
    }

    /// The keys that agree with this one as far as its last plain part, if it has one. Only among
    /// those does byte order say anything about this key.
    pub(crate) fn ordered_within(&self) -> Option<KeyRange> {
        self.through_plain.map(|length| self.range_through(length))
    }

    fn range_through(&self, length: usize) -> KeyRange {
        let whole = self.written == self.layout.template.parts.len() && length == self.bytes.len();
        if whole { KeyRange::exact(&self.bytes) } else { KeyRange::prefix(&self.bytes[..length]) }
    }
}

/// Gives a key's parts in order, or `None` where the key has another layout.
pub(crate) struct KeyReader<'a> {
    layout: &'a Layout,
    parts: std::slice::Iter<'static, Part>,
    rest: Option<&'a [u8]>,
}

impl<'a> KeyReader<'a> {
    pub fn new(layout: &'a Layout, key: &'a [u8]) -> Self {
        let KeyTemplate { leading, parts } = layout.template;
        Self { layout, parts: parts.iter(), rest: after(leading, key) }
    }

    pub fn next(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest?;
        let (part, rest) = rest.split_at(self.layout.find_reserved(rest).unwrap_or(rest.len()));
        let rest = after(self.parts.next()?.then, rest)?;
        self.rest = Some(rest);
        (self.parts.len() > 0 || rest.is_empty()).then_some(part)
    }
}

/// An empty literal has a dangling address, and on some processors glibc's `memcmp` takes as long
/// over that as decoding a small row does.
fn after<'a>(literal: &str, bytes: &'a [u8]) -> Option<&'a [u8]> {
    if literal.is_empty() { Some(bytes) } else { bytes.strip_prefix(literal.as_bytes()) }
}
