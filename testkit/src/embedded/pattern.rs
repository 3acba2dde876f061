//! RE2 patterns, which Bigtable matches against the whole of some bytes.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::bytes::{Captures, Regex, RegexBuilder};
use tonic::Status;

use super::store::require;

const MOST_CACHED: usize = 256;
const MOST_REPEATS: u32 = 1000;

/// Compiled patterns. A client sends the same few again and again.
#[derive(Default)]
pub struct Patterns(HashMap<Vec<u8>, Arc<Regex>>);

impl Patterns {
    pub fn compile(&mut self, pattern: &[u8]) -> Result<Arc<Regex>, Status> {
        if let Some(known) = self.0.get(pattern) {
            return Ok(known.clone());
        }
        let regex = RegexBuilder::new(&format!(r"\A(?:{})\z", translate(pattern)?))
            .unicode(false)
            .octal(true)
            .build()
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        if self.0.len() == MOST_CACHED {
            self.0.clear();
        }
        Ok(self.0.entry(pattern.into()).or_insert(Arc::new(regex)).clone())
    }
}

/// Rewrites what the `regex` crate would read differently from RE2.
fn translate(pattern: &[u8]) -> Result<String, Status> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\\.|\[:\^?[a-z]+:\]|\[\^?\]?|\{(\d+)(?:,(\d*))?\}|.")
            .expect("it is valid")
    });
    let hex = |byte: u8| format!(r"\x{byte:02x}");
    let (mut text, mut in_class) = (String::new(), false);
    for token in TOKEN.captures_iter(pattern) {
        require(in_class || has_few_repeats(&token), "RE2 repeats at most 1,000 times")?;
        match token[0] {
            [b'\\', b'C'] if !in_class => text += "(?s:.)",
            // `\<` and `\>` would be word boundaries.
            [b'\\', byte] if !byte.is_ascii_alphanumeric() => text += &hex(byte),
            [byte] if !byte.is_ascii() => text += &hex(byte),
            // In a class, these would be operators.
            [byte @ (b'&' | b'~')] => text += &hex(byte),
            [b'[', ref rest @ ..] if in_class && !rest.starts_with(b":") => {
                in_class = !rest.ends_with(b"]");
                text += &(hex(b'[') + &String::from_utf8_lossy(rest));
            }
            ref other => {
                match other {
                    [b']'] => in_class = false,
                    [b'[', rest @ ..] if !rest.starts_with(b":") => in_class = true,
                    _ => {}
                }
                text += &String::from_utf8_lossy(other);
            }
        }
    }
    Ok(text)
}

fn has_few_repeats(token: &Captures<'_>) -> bool {
    let counts = token.iter().skip(1).flatten().filter(|digits| !digits.is_empty());
    counts
        .map(|digits| String::from_utf8_lossy(digits.as_bytes()).parse::<u32>())
        .all(|count| count.is_ok_and(|count| count <= MOST_REPEATS))
}

#[cfg(test)]
mod tests {
    use super::Patterns;

    fn matches(pattern: &[u8], text: &[u8]) -> bool {
        Patterns::default().compile(pattern).expect("a valid pattern").is_match(text)
    }

    #[test]
    fn reads_patterns_as_re2_does() {
        assert!(matches(br"a\C{2}", b"a\n\xff"));
        assert!(!matches(b"a.", b"a\n"));
        assert!(matches(b"(?s)a.", b"a\n"));
        assert!(matches(br"\\C", br"\C"));
        assert!(matches(b"\xe9\\\xe9\\x00\\<", b"\xe9\xe9\0<"));
        assert!(matches(b"[^#\xff]+", b"\n\xfe"));
        assert!(matches(br"[a&&[]+\C", b"a&[\n"));
        assert!(matches(br"[[:digit:]x]\C", b"7\n"));
        assert!(!matches(b"a|b", b"ab"));
    }

    #[test]
    fn refuses_what_re2_refuses() {
        for pattern in [&br"\C{1001}"[..], b"a{1,1001}", br"[\C]", b"("] {
            assert!(Patterns::default().compile(pattern).is_err());
        }
    }
}
