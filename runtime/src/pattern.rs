//! RE2 patterns over bytes, as Bigtable's filters take them.

/// Any run of bytes. A `.` would not match a newline.
pub(crate) const ANY_BYTES: &[u8] = br"\C*";

/// A pattern that matches only `text`. Each byte is also safe inside `[…]`.
pub(crate) fn literal(text: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::with_capacity(text.len());
    for &byte in text {
        match byte {
            0 => pattern.extend(br"\x00"),
            _ if byte.is_ascii_punctuation() && byte != b'_' => pattern.extend([b'\\', byte]),
            _ => pattern.push(byte),
        }
    }
    pattern
}

/// A pattern that matches what any of these does.
pub(crate) fn any_of(patterns: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    [b"(?:", &patterns.into_iter().collect::<Vec<_>>().join(&b'|')[..], b")"].concat()
}
