//! Guesses what would make a key or a column's name parse.

use super::Layout;
use super::layout::after;
use super::shape::{Content, Shape, Width};

impl Layout {
    /// The likely fix for a key that does not parse. `refused` is the part that did not take its
    /// bytes, if the key could be split at all.
    pub fn advice(&self, key: &[u8], refused: Option<usize>) -> Option<String> {
        if let (Some(index), Some(parts)) = (refused, self.split(key)) {
            let part = &self.parts[index];
            return better_form(part.field, part.shape, parts[index]);
        }
        let last_variable = self.parts.iter().rposition(|part| !part.shape.is_fixed());
        if let Some(index) = last_variable
            && self.split_with_rest(key, Some(index)).is_some()
        {
            let field = self.parts[index].field;
            return Some(format!("`{{{field}:rest}}` lets that part hold separators"));
        }
        self.advice_on_widths(key)
    }

    /// Looks at the first part whose segment does not have its width.
    fn advice_on_widths(&self, key: &[u8]) -> Option<String> {
        let mut left = after(self.leading, key)?;
        for (index, part) in self.parts.iter().enumerate() {
            let (length, is_last) = (self.length(part, left), index + 1 == self.parts.len());
            let next = left.get(length..).and_then(|next| after(part.then, next));
            if let Some(next) = next.filter(|next| !is_last || next.is_empty()) {
                left = next;
                continue;
            }
            let segment = &left[..self.find_separator(left).unwrap_or(left.len())];
            let has_own_width = segment.len() == length;
            return better_form(part.field, part.shape, segment).filter(|_| !has_own_width);
        }
        None
    }
}

/// A form in which the part called `name` would read these bytes.
pub(crate) fn better_form(name: &str, shape: Shape, bytes: &[u8]) -> Option<String> {
    let form = |form: &str| format!("`{{{name}:{form}}}`");
    let width = bytes.len();
    let is_all = |test: fn(&u8) -> bool| width > 0 && bytes.iter().all(test);
    let is_upper = bytes.iter().any(u8::is_ascii_uppercase);
    Some(match shape.content {
        Content::Integer { size, is_signed, .. } => {
            let unsigned = if is_signed { ", on an unsigned field," } else { "" };
            let is_unpadded = str::from_utf8(bytes).is_ok_and(|text| {
                text.parse::<i128>().is_ok_and(|number| number.to_string() == text)
            });
            if is_unpadded && !shape.is_fixed() {
                return Some("a wider integer type would hold that number".into());
            } else if is_unpadded {
                format!("{} reads a number with no padding{}", form("plain"), padding(shape, width))
            } else if is_all(u8::is_ascii_digit) {
                let (decimal, hex) = (form(&format!("0{width}")), form(&format!("0{width}x")));
                format!(
                    "{decimal}{unsigned} reads a number padded to {width} digits, and {hex} a hexadecimal one"
                )
            } else if is_all(u8::is_ascii_hexdigit) {
                let hex = form(&format!("0{width}{}", if is_upper { 'X' } else { 'x' }));
                format!("{hex}{unsigned} reads a hexadecimal number")
            } else if width == size {
                format!("{}{unsigned} reads a big-endian number", form("be"))
            } else {
                return None;
            }
        }
        Content::Uuid { .. } => match width {
            16 => format!("{} reads a UUID as 16 bytes", form("bytes")),
            32 if !is_upper => format!("{} reads a UUID without hyphens", form("simple")),
            36 if is_upper => format!("{} reads a UUID in upper case", form("upper")),
            36 => format!("`{{{name}}}` reads a UUID in lower case"),
            _ => return None,
        },
        Content::Verbatim if !shape.is_fixed() => {
            "a `Vec<u8>` takes bytes that are not UTF-8".into()
        }
        _ => return None,
    })
}

fn padding(shape: Shape, found: usize) -> String {
    match (shape.content, shape.width) {
        (
            Content::Integer { in_digits: true, .. },
            Width::Fixed(digits) | Width::Signed(digits),
        ) => {
            let outgrown =
                if found > digits { "; if others are padded, a `String` reads both" } else { "" };
            format!(", where this one is padded with zeros to {digits} digits{outgrown}")
        }
        _ => String::new(),
    }
}
