//! Values stored as their text.

use std::any::type_name;
use std::fmt::{Display, Write};
use std::str::FromStr;

use super::{Codec, CodecError};

/// Stores a value as UTF-8 text, through `Display` and `FromStr`.
///
/// Write `#[bigtable(codec = Text)]`; the name needs no import.
#[derive(Clone, Copy, Debug)]
pub struct Text;

#[diagnostic::do_not_recommend]
impl<T: Display + FromStr> Codec<T> for Text {
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        let mut text = String::new();
        write!(text, "{value}")
            .map_err(|_| CodecError::expected("a value whose `Display` succeeds"))?;
        Ok(text)
    }

    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        // The parser's own error is dropped, since it may quote the text.
        let value = str::from_utf8(bytes).ok().and_then(|text| text.parse().ok());
        value.ok_or_else(|| {
            CodecError::described(format!("text that parses as `{}`", type_name::<T>()))
        })
    }
}
