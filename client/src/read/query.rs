//! What a scan asks for.

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::position::Cursor;
use crate::wire::KeyRanges;

/// The rows of a scan.
#[derive(Clone, Debug)]
pub struct Query {
    /// With none, the scan reads nothing.
    pub ranges: KeyRanges,
    /// An encoded `RowFilter`.
    pub filter: Bytes,
    /// Whether it runs from the last key to the first.
    pub reversed: bool,
    /// The most rows that it gives, over all its pages. Discarded rows do not count.
    pub limit: Option<u64>,
    /// Where an earlier page or stream of the same scan stopped.
    pub after: Option<Cursor>,
}

impl Query {
    /// What is left of the limit.
    pub fn remaining(&self) -> Option<u64> {
        self.limit.into_iter().chain(self.after.as_ref().and_then(|cursor| cursor.remaining)).min()
    }

    /// What is left of the ranges.
    pub(super) fn unread(&self) -> Result<KeyRanges> {
        let mut ranges = self.ranges.clone();
        let Some(cursor) = &self.after else { return Ok(ranges) };
        if cursor.reversed.is_some_and(|reversed| reversed != self.reversed) {
            let fix = if self.reversed { "remove `reverse()`" } else { "add `reverse()`" };
            return Err(Error::invalid(format!(
                "this cursor is from a scan in the other direction; {fix}, or start without it"
            )));
        }
        ranges.pass(&cursor.last_key, self.reversed);
        Ok(ranges)
    }
}
