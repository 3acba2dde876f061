//! Cursors and shards as text.

use std::fmt;
use std::str::FromStr;

use prost::Message;

use crate::error::Error;
use crate::position::{Cursor, Shard};
use crate::text_form;
use crate::wire::KeyRange;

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
    #[prost(bool, optional, tag = "5")]
    reversed: Option<bool>,
    /// A shard's ranges after the first.
    #[prost(message, repeated, tag = "6")]
    more: Vec<StoredRange>,
    #[prost(bytes = "vec", tag = "7")]
    bounds: Vec<u8>,
}

#[derive(Message)]
struct StoredRange {
    #[prost(bytes = "vec", tag = "1")]
    start: Vec<u8>,
    #[prost(bytes = "vec", optional, tag = "2")]
    end: Option<Vec<u8>>,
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
        Stored { last_key, remaining: self.remaining, reversed: self.reversed, ..Stored::default() }
            .show(f)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Stored::parse(text)
            .and_then(|stored| {
                let Stored { last_key, remaining, reversed, .. } = stored;
                Some(Self { last_key: last_key?, remaining, reversed })
            })
            .filter(|cursor| (1..=crate::limits::ROW_KEY.max).contains(&cursor.last_key.len()))
            .ok_or_else(|| text_form::refuse("cursor"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut ranges = self.ranges.iter().cloned();
        let KeyRange { start, end } = ranges.next().unwrap_or_else(KeyRange::empty);
        let more = ranges.map(|KeyRange { start, end }| StoredRange { start, end }).collect();
        let (reversed, bounds) = (self.reversed.then_some(true), self.bounds.clone());
        Stored { start: Some(start), end, reversed, more, bounds, ..Stored::default() }.show(f)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Stored::parse(text) {
            Some(Stored { start: Some(start), end, reversed, more, bounds, .. }) => {
                let more =
                    more.into_iter().map(|StoredRange { start, end }| KeyRange { start, end });
                let ranges = [KeyRange { start, end }].into_iter().chain(more).collect();
                Ok(Self { ranges, reversed: reversed == Some(true), bounds })
            }
            _ => Err(text_form::refuse("shard")),
        }
    }
}

crate::__serde_as_text!(Cursor);
crate::__serde_as_text!(Shard);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::position::cursor_after;

    #[test]
    fn a_cursor_of_the_first_release_parses_with_no_direction() {
        let cursor: Cursor = "CgNhZGEQBw".parse().unwrap();
        assert_eq!(cursor, Cursor { last_key: b"ada".into(), remaining: Some(7), reversed: None });
    }

    #[test]
    fn text_keeps_the_direction_and_every_range() {
        for reversed in [false, true] {
            let cursor = cursor_after(b"ada".into(), None, reversed);
            assert_eq!(cursor.to_string().parse::<Cursor>().unwrap(), cursor);
            let ranges = [b"a", b"c", b"\xff"].map(|start| KeyRange::prefix(start));
            let shard = Shard { ranges: ranges.into_iter().collect(), reversed, bounds: vec![7] };
            assert_eq!(shard.to_string().parse::<Shard>().unwrap(), shard);
        }
    }
}
