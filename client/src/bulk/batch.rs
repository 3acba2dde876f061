//! The rows of one `MutateRows` request.

use std::ops::Range;

use bytes::Bytes;

use super::Item;
use super::repeats::{RowHash, Source};
use crate::limits;
use crate::wire::Request;
use crate::write::Delivery;

/// Google's advice.
pub const MOST_ENTRIES: usize = 100;
/// Small enough to cross a slow link in time, and with the largest window it bounds a job's memory.
/// A larger row goes alone.
pub const MOST_BYTES: usize = 128 * 1024;

/// One row's part of a request.
pub struct Entry {
    pub row: RowHash,
    pub source: Source,
    pub delivery: Delivery,
    encoded: Range<usize>,
}

/// A batch that is being filled.
pub struct Draft {
    request: Request,
    entries: Vec<Entry>,
    bytes: usize,
    mutations: usize,
}

impl Draft {
    pub fn new(head: &[u8]) -> Self {
        Self { request: Request::new(head, 0), entries: Vec::new(), bytes: 0, mutations: 0 }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn has_room_for(&self, item: &Item) -> bool {
        self.entries.is_empty()
            || (self.bytes + item.size() <= MOST_BYTES
                && self.mutations + item.count <= limits::MUTATIONS.max)
    }

    pub fn add(&mut self, item: &mut Item, row: RowHash, source: Source) {
        item.seal();
        if self.entries.is_empty() {
            self.entries.reserve_exact(MOST_ENTRIES);
            // Rows differ a little in size, and growing would copy them all.
            let likely = item.size() * (MOST_ENTRIES + MOST_ENTRIES / 8);
            self.request.buffer().reserve_exact(likely.min(MOST_BYTES).max(item.size() + 16));
        }
        self.bytes += item.size();
        self.mutations += item.count;
        let encoded = self.request.entry(&item.key, &item.mutations);
        self.entries.push(Entry { row, source, delivery: item.delivery, encoded });
    }

    pub fn finish(self) -> Batch {
        Batch { request: self.request.finish(), entries: self.entries }
    }
}

pub struct Batch {
    pub request: Bytes,
    pub entries: Vec<Entry>,
}

impl Batch {
    /// A batch of some of the entries of an earlier `request`.
    pub fn of(mut entries: Vec<Entry>, request: &[u8], head: &[u8]) -> Self {
        let mut part = Request::new(head, entries.iter().map(|entry| entry.encoded.len()).sum());
        let buffer = part.buffer();
        for Entry { encoded, .. } in &mut entries {
            let start = buffer.len();
            buffer.extend_from_slice(&request[encoded.clone()]);
            *encoded = start..buffer.len();
        }
        Self { request: part.finish(), entries }
    }

    /// How many batches of ordinary size it counts as.
    pub fn weight(&self) -> usize {
        ((self.request.len() + MOST_BYTES / 2) / MOST_BYTES).max(1)
    }

    /// Whether the time that it takes can be compared with that of other batches.
    pub fn is_about_full(&self) -> bool {
        self.entries.len() >= MOST_ENTRIES / 2 || self.request.len() >= MOST_BYTES / 2
    }
}
