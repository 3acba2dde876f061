//! Joins parts into a row key.

#![allow(missing_docs, reason = "public only for generated code")]

use super::shape::Width;
use super::{AsPart, Layout, Part, PartCodec};
use crate::encoded::limits;
use crate::{CodecError, Error, Result};

/// Takes a key's parts in order, and keeps the first error.
pub struct KeyWriter<'a> {
    layout: &'a Layout,
    out: &'a mut Vec<u8>,
    start: usize,
    written: usize,
    /// Each part by itself, where the caller needs that.
    parts: Option<Vec<Vec<u8>>>,
    error: Option<Error>,
}

impl Layout {
    /// Appends a whole key to `out`.
    #[inline]
    pub fn append(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut KeyWriter<'_>)) -> Result<()> {
        let mut writer = KeyWriter::new(self, out, self.rest.map(|_| Vec::new()));
        write(&mut writer);
        writer.finish()
    }

    /// The bytes of the first parts of a key.
    pub fn first_parts(&self, write: impl FnOnce(&mut KeyWriter<'_>)) -> Result<Vec<Vec<u8>>> {
        let mut key = Vec::new();
        let mut writer = KeyWriter::new(self, &mut key, Some(Vec::new()));
        write(&mut writer);
        writer.error.map_or(Ok(writer.parts.unwrap_or_default()), Err)
    }
}

impl<'a> KeyWriter<'a> {
    #[inline]
    fn new(layout: &'a Layout, out: &'a mut Vec<u8>, parts: Option<Vec<Vec<u8>>>) -> Self {
        let start = out.len();
        append(out, layout.leading);
        Self { layout, out, start, written: 0, parts, error: None }
    }

    /// Adds the next part.
    #[inline]
    pub fn part<T>(&mut self, codec: &PartCodec<T>, value: &impl AsPart<T>) {
        let Some(part) = self.layout.parts.get(self.written) else { return };
        self.written += 1;
        if let Err(error) = value.__encode(codec, &mut |bytes| self.push(part, bytes)) {
            self.refuse(part, &error);
        }
    }

    fn push(&mut self, part: &Part, bytes: &[u8]) {
        if let Err(error) = self.check(part, bytes) {
            self.error.get_or_insert(error);
            return;
        }
        self.out.extend_from_slice(bytes);
        append(self.out, part.then);
        if let Some(parts) = &mut self.parts {
            parts.push(bytes.into());
        }
    }

    fn check(&self, part: &Part, bytes: &[u8]) -> Result<()> {
        let (entity, field) = (self.layout.entity, part.field);
        let size = self.out.len() - self.start + bytes.len() + part.then.len();
        limits::ROW_KEY.check(size, format_args!("the row key of `{entity}`"))?;
        if part.shape.width != Width::Variable {
            return Ok(());
        }
        let Some(at) = self.layout.find_separator(bytes) else { return Ok(()) };
        let could_be_rest =
            self.layout.parts[self.written..].iter().all(|part| part.shape.is_fixed());
        let allow = if could_be_rest {
            format!("allow it with `{{{field}:rest}}`, ")
        } else {
            String::new()
        };
        Err(Error::invalid(format!(
            "the key part `{entity}::{field}` holds `{}`, which separates the parts of this key; \
             leave it out or encode it, {allow}or choose another separator with `key = \"…\"`",
            char::from(bytes[at]),
        )))
    }

    #[cold]
    fn refuse(&mut self, part: &Part, error: &CodecError) {
        let (entity, field) = (self.layout.entity, part.field);
        let message = format!("the key part `{entity}::{field}` cannot hold this value: {error}");
        self.error.get_or_insert(Error::invalid(message));
    }

    fn finish(self) -> Result<()> {
        let (entity, key) = (self.layout.entity, &self.out[self.start..]);
        if let Some(error) = self.error {
            return Err(error);
        }
        if key.is_empty() {
            return Err(Error::invalid(format!(
                "the row key of `{entity}` is empty; Bigtable's keys take 1 to 4,096 bytes"
            )));
        }
        // Read from the end, a `-` that ends a `rest` part could pass for the next part's sign.
        if let Some(parts) = &self.parts
            && self.layout.split(key).is_none_or(|split| split[..parts.len()] != parts[..])
        {
            return Err(Error::invalid(format!(
                "in this row key of `{entity}`, a `-` could be read as the sign of the part after \
                 it; choose another separator with `key = \"…\"`"
            )));
        }
        Ok(())
    }
}

#[inline]
fn append(out: &mut Vec<u8>, literal: &str) {
    match literal.as_bytes() {
        [] => {}
        [byte] => out.push(*byte),
        bytes => out.extend_from_slice(bytes),
    }
}
