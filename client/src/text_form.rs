//! The URL-safe text of cursors, shards and revisions.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::error::Error;

/// Room for a shard with many ranges.
const LONGEST: usize = 1 << 20;

/// Writes the text of these bytes.
pub fn encode(bytes: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(&URL_SAFE_NO_PAD.encode(bytes))
}

/// The bytes of a text, if it is one.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    if text.len() > LONGEST {
        return None;
    }
    URL_SAFE_NO_PAD.decode(text.trim()).ok()
}

/// The error for text that is not a `what`.
pub fn refuse(what: &str) -> Error {
    Error::invalid(format!("this text is not a {what}; pass a {what}'s own text back unchanged"))
}

/// Implements serde's traits through `Display` and `FromStr`.
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
