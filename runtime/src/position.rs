//! Places in a scan that can leave the process: cursors and shards.

use std::fmt;
use std::str::FromStr;

use prost::Message;

use crate::error::Error;
use crate::text_form;
use crate::wire::KeyRange;

/// Where the next page of a scan starts.
///
/// Its text, from `Display` or serde, is safe in a URL, and `FromStr` reads it back. The text is
/// not secret: it holds the last row's key. A forged cursor cannot take a scan outside its range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) last_key: Vec<u8>,
    /// What is left of the scan's limit, so that a limit spans pages.
    pub(crate) remaining: Option<u64>,
}

/// One piece of a scan, from [`Scan::shards`](crate::Scan::shards).
///
/// Send it to another task or machine through `Display` and `FromStr`, or serde, and read it
/// there with [`Scan::shard`](crate::Scan::shard).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(crate) range: KeyRange,
    pub(crate) reversed: bool,
}

/// The serialized form of both. Neither parses as the other, since each needs its own field.
#[derive(Message)]
struct Stored {
    #[prost(bytes = "vec", optional, tag = "1")]
    last_key: Option<Vec<u8>>,
    #[prost(uint64, optional, tag = "2")]
    remaining: Option<u64>,
    #[prost(bytes = "vec", optional, tag = "3")]
    start: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "4")]
    end: Option<Vec<u8>>,
    #[prost(bool, tag = "5")]
    reversed: bool,
}

impl Stored {
    fn parse(text: &str) -> Option<Self> {
        Self::decode(&text_form::decode(text)?[..]).ok()
    }

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text_form::encode(&self.encode_to_vec(), f)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let last_key = Some(self.last_key.clone());
        Stored { last_key, remaining: self.remaining, ..Stored::default() }.show(f)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Stored::parse(text)
            .and_then(|stored| {
                Some(Self { last_key: stored.last_key?, remaining: stored.remaining })
            })
            .filter(|cursor| (1..=crate::limits::ROW_KEY.max).contains(&cursor.last_key.len()))
            .ok_or_else(|| text_form::refuse("cursor"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let KeyRange { start, end } = self.range.clone();
        Stored { start: Some(start), end, reversed: self.reversed, ..Stored::default() }.show(f)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Stored::parse(text) {
            Some(Stored { start: Some(start), end, reversed, .. }) => {
                Ok(Self { range: KeyRange { start, end }, reversed })
            }
            _ => Err(text_form::refuse("shard")),
        }
    }
}

text_form::serde_as_text!(Cursor);
text_form::serde_as_text!(Shard);
