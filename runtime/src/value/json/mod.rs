//! Values stored as JSON.

mod check;
mod doubts;
mod same;

use std::any::type_name;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Codec, CodecError, SameValue};

/// Stores a value as JSON, through serde.
///
/// Write `#[bigtable(codec = Json)]`; the name needs no import. Floats come back exact. What JSON
/// would not give back is refused: NaN, infinity, a `Some` around something written as `null`,
/// nesting more than 127 deep, and the shapes that serde writes but cannot read.
#[derive(Clone, Copy, Debug)]
pub struct Json;

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Codec<T> for Json {
    const __SAME: SameValue = same::same_value;

    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        let doubts = check::examine(value)?;
        let bytes =
            serde_json::to_vec(value).map_err(|_| CodecError::expected(check::SERIALIZABLE))?;
        if !doubts.settle(|| <Self as Codec<T>>::decode(&bytes).is_ok()) {
            return Err(CodecError::expected(
                "JSON that parses back; a skipped field needs `#[serde(default)]`, and a tagged, \
                 untagged or flattened type cannot hold 128-bit integers or maps with numeric keys",
            ));
        }
        Ok(bytes)
    }

    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        // Checking UTF-8 once is faster than serde_json's check of each string.
        let text =
            str::from_utf8(bytes).map_err(|_| CodecError::expected("JSON, which is UTF-8 text"))?;
        serde_json::from_str(text).map_err(|error| describe(&error, type_name::<T>()))
    }
}

/// serde's messages quote the data, all but the one that names a missing field.
fn describe(error: &serde_json::Error, target: &str) -> CodecError {
    let message = error.to_string();
    let problem =
        match message.strip_prefix("missing field `").and_then(|rest| rest.split_once('`')) {
            Some((field, _)) => format!("`{field}` is missing"),
            None if error.is_data() => "the shape differs".into(),
            None => "the syntax is wrong".into(),
        };
    let (line, column) = (error.line(), error.column());
    CodecError::described(format!(
        "JSON for `{target}` ({problem} at line {line}, column {column})"
    ))
}
