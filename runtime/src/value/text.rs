//! Values stored as their text.

use std::any::{TypeId, type_name};
use std::fmt::{Display, Write};
use std::str::FromStr;

use super::{Codec, CodecError};

/// Stores a value as UTF-8 text, through `Display` and `FromStr`.
///
/// Write `#[bigtable(codec = Text)]`; the name needs no import. A value whose text does not parse
/// back is refused. A `bool` is read in any letter case, and as 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct Text;

#[diagnostic::do_not_recommend]
impl<T: Display + FromStr + 'static> Codec<T> for Text {
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        let mut text = String::new();
        write!(text, "{value}")
            .map_err(|_| CodecError::expected("a value whose `Display` succeeds"))?;
        if text.parse::<T>().is_err() {
            return Err(CodecError::described(format!(
                "text that parses back, but the `FromStr` of `{}` does not read what its `Display` \
                 writes; use `codec = Json`, or a codec of your own",
                type_name::<T>()
            )));
        }
        Ok(text)
    }

    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        let is_bool = TypeId::of::<T>() == TypeId::of::<bool>();
        let text = if is_bool { as_rust_spells_it(bytes) } else { str::from_utf8(bytes).ok() };
        // The parser's own error is dropped, since it may quote the text.
        text.and_then(|text| text.parse().ok()).ok_or_else(|| {
            CodecError::described(format!("text that parses as `{}`", type_name::<T>()))
        })
    }
}

/// Python writes a `bool` as `True`, and many programs as `1`.
fn as_rust_spells_it(flag: &[u8]) -> Option<&'static str> {
    let spellings = [("true", b"1"), ("false", b"0")];
    let fits = |word: &str, digit| flag == digit || flag.eq_ignore_ascii_case(word.as_bytes());
    spellings.into_iter().find(|(word, digit)| fits(word, *digit)).map(|(word, _)| word)
}
