//! The rows of one `MutateRows` request.

use std::ops::Range;

use bytes::Bytes;

use crate::limits::{self, MIB};
use crate::wire::{Mutations, Request, WriteKind, put_entry_token};
use crate::write::Delivery;

/// Google's advice.
pub const MOST_ENTRIES: usize = 100;
/// With the number of batches in flight, this bounds a job's memory. A larger row goes alone.
const MOST_BYTES: usize = 4 * MIB;

/// One item of the input, encoded. A job uses the same one for all its items.
#[derive(Default)]
pub struct Item {
    /// The row's key.
    pub key: Vec<u8>,
    /// Whether it may be sent twice.
    pub delivery: Delivery,
    mutations: Vec<u8>,
    count: usize,
}

impl Item {
    /// Where the mutations go.
    #[inline]
    pub fn mutations(&mut self) -> Mutations<'_> {
        Mutations::new(&mut self.mutations, &mut self.count, WriteKind::Entry)
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.key.clear();
        self.mutations.clear();
        (self.count, self.delivery) = (0, Delivery::Repeatable);
    }

    #[inline]
    pub(super) fn seal(&mut self) {
        if self.delivery == Delivery::Once {
            put_entry_token(&mut self.mutations);
        }
    }

    fn size(&self) -> usize {
        self.key.len() + self.mutations.len() + 16
    }
}

/// Where one row's first item lies in the request.
struct Entry {
    key: Range<usize>,
    mutations: Range<usize>,
    /// The mutations of later items for the same row. Entries apply in any order, even for one
    /// row, but the mutations within an entry apply in theirs.
    later: Vec<u8>,
    is_once: bool,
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
        let entries = Vec::with_capacity(MOST_ENTRIES);
        Self { request: Request::new(head, 0), entries, bytes: 0, mutations: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() >= MOST_ENTRIES || self.bytes >= MOST_BYTES
    }

    pub fn has_room_for(&self, item: &Item) -> bool {
        self.entries.is_empty()
            || (self.bytes + item.size() <= MOST_BYTES
                && self.mutations + item.count <= limits::MUTATIONS.max)
    }

    /// Adds an item, and gives the position of its row's entry. It looks for an earlier entry only
    /// if the row `may_repeat`.
    pub fn add(&mut self, item: &Item, may_repeat: bool) -> usize {
        self.bytes += item.size();
        self.mutations += item.count;
        let (request, is_once) = (self.request.buffer(), item.delivery == Delivery::Once);
        if may_repeat
            && let Some(position) =
                self.entries.iter().position(|entry| request[entry.key.clone()] == item.key)
        {
            self.entries[position].later.extend_from_slice(&item.mutations);
            self.entries[position].is_once |= is_once;
            return position;
        }
        if self.entries.is_empty() {
            request.reserve((item.size() * MOST_ENTRIES).min(MOST_BYTES));
        }
        let end = self.request.entry(&item.key, &item.mutations, &[]);
        let middle = end - item.mutations.len();
        let (key, mutations) = (middle - item.key.len()..middle, middle..end);
        self.entries.push(Entry { key, mutations, later: Vec::new(), is_once });
        self.entries.len() - 1
    }

    pub fn finish(self) -> Batch {
        Batch { request: self.request.finish(), entries: self.entries }
    }
}

pub struct Batch {
    request: Bytes,
    entries: Vec<Entry>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether the entry at this position must not reach the server twice.
    pub fn is_once(&self, position: usize) -> bool {
        self.entries[position].is_once
    }

    /// The request for the entries at these ascending positions.
    pub fn request(&self, head: &[u8], positions: &[usize]) -> Bytes {
        let entries = || positions.iter().map(|&position| &self.entries[position]);
        if positions.len() == self.len() && entries().all(|entry| entry.later.is_empty()) {
            return self.request.clone();
        }
        let mut request = Request::new(head, 0);
        for Entry { key, mutations, later, .. } in entries() {
            request.entry(&self.request[key.clone()], &self.request[mutations.clone()], later);
        }
        request.finish()
    }
}
