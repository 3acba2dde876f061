//! Places in a scan that can leave the process: cursors and shards.

use crate::wire::KeyRanges;

/// Where the next page of a scan starts.
///
/// Its text, from `Display` or serde, is safe in a URL, and `FromStr` reads it back. The text is
/// not secret: it holds the last row's key. A forged cursor cannot take a scan outside its range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) last_key: Vec<u8>,
    /// What is left of the scan's limit, so that a limit spans pages.
    pub(crate) remaining: Option<u64>,
    /// The scan's direction, which cursors of release 0.1 did not record.
    pub(crate) reversed: Option<bool>,
}

/// One piece of a scan, from `Scan::shards`.
///
/// Send it to another task or machine through `Display` and `FromStr`, or serde, and read it
/// there with `Scan::shard`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(crate) ranges: KeyRanges,
    pub(crate) reversed: bool,
    /// What narrows the scan beyond its ranges, in a form that only the scan's maker reads.
    pub(crate) bounds: Vec<u8>,
}

impl Cursor {
    /// Moves past one more item.
    #[inline]
    pub(crate) fn pass(&mut self, key: &[u8]) {
        key.clone_into(&mut self.last_key);
        self.remaining = self.remaining.map(|items| items.saturating_sub(1));
    }
}

/// The place just past `last_key`, in a scan that has `remaining` rows of its limit left.
pub fn cursor_after(last_key: Vec<u8>, remaining: Option<u64>, reversed: bool) -> Cursor {
    Cursor { last_key, remaining, reversed: Some(reversed) }
}

/// The shard, carrying these bytes through its text.
pub fn shard_with_bounds(shard: Shard, bounds: Vec<u8>) -> Shard {
    Shard { bounds, ..shard }
}

/// A shard's keys, whether its scan is reversed, and the bytes that it carries.
pub fn shard_parts(shard: Shard) -> (KeyRanges, bool, Vec<u8>) {
    (shard.ranges, shard.reversed, shard.bounds)
}
