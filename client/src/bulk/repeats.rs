//! Keeps the items of one row in order.
//!
//! Bigtable applies requests, and the entries of one request, in any order. So a row has one entry
//! on its way at a time, and its later items wait here while other rows go on. They then leave
//! together as one entry, whose mutations do apply in order.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::HashSetExt;

use super::Item;
use crate::limits::{self, MIB};

/// The job takes no more input while this much is waiting.
const MOST_WAITING_BYTES: usize = 8 * MIB;
/// The memory that a waiting item takes besides its encoded size.
const OVERHEAD: usize = 128;
/// What one row can take in a round trip, unless a single item is larger.
const MOST_MERGED_BYTES: usize = MIB;

/// The hash of a row's key. Should two rows share one, an item only waits when it need not.
pub type RowHash = u64;

/// The items that an entry was made from.
#[derive(Clone, Copy)]
pub enum Source {
    /// The one at this place in the input.
    Input(usize),
    /// This many from the front of its row's queue, where they stay until they are settled.
    Queue(usize),
}

struct Queue {
    /// Each with its place in the input.
    items: VecDeque<(usize, Item)>,
    most_merged: usize,
}

#[derive(Default)]
pub struct Repeats {
    /// The rows that have an entry on its way, or a queue.
    busy: foldhash::HashSet<RowHash>,
    queues: foldhash::HashMap<RowHash, Queue>,
    /// The rows whose queue is free to leave.
    released: VecDeque<RowHash>,
    waiting_bytes: usize,
}

impl Repeats {
    pub fn with_capacity(rows: usize) -> Self {
        Self { busy: HashSetExt::with_capacity(rows), ..Self::default() }
    }

    pub fn is_full(&self) -> bool {
        self.waiting_bytes >= MOST_WAITING_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.busy.is_empty()
    }

    /// Gives the item's row if it may leave now, and otherwise queues it.
    pub fn admit(&mut self, index: usize, item: &Item) -> Option<RowHash> {
        let row = self.busy.hasher().hash_one(&item.key);
        if self.busy.insert(row) {
            return Some(row);
        }
        self.waiting_bytes += item.size() + OVERHEAD;
        let new = || Queue { items: VecDeque::with_capacity(1), most_merged: usize::MAX };
        self.queues.entry(row).or_insert_with(new).items.push_back((index, item.clone()));
        None
    }

    /// Merges the first items of a queue that is free to leave into `merged`.
    ///
    /// Items that may be sent twice never share an entry with those that may not, since an entry is
    /// sent again whole or not at all.
    pub fn next_released(&mut self, merged: &mut Item) -> Option<(RowHash, Source)> {
        let row = self.released.pop_front()?;
        let queue = self.queues.get(&row)?;
        let mut items = queue.items.iter().map(|(_, item)| item).take(queue.most_merged);
        *merged = items.next()?.clone();
        let mut count = 1;
        for item in items {
            let fits = merged.size() + item.size() <= MOST_MERGED_BYTES
                && merged.count + item.count <= limits::MUTATIONS.max;
            if !fits || item.delivery != merged.delivery || item.key != merged.key {
                break;
            }
            merged.mutations.extend_from_slice(&item.mutations);
            merged.count += item.count;
            count += 1;
        }
        Some((row, Source::Queue(count)))
    }

    /// Sends a refused entry's items again in smaller groups, to find the bad one. Returns `false`
    /// if it has only one.
    pub fn halve(&mut self, row: RowHash, source: Source) -> bool {
        let (Source::Queue(count @ 2..), Some(queue)) = (source, self.queues.get_mut(&row)) else {
            return false;
        };
        queue.most_merged = count / 2;
        self.released.push_back(row);
        true
    }

    /// Ends an entry for good, and gives `visit` the place in the input of each of its items.
    #[inline]
    pub fn settle(&mut self, row: RowHash, source: Source, mut visit: impl FnMut(usize)) {
        if let Source::Input(index) = source {
            visit(index);
        }
        let Some(queue) = self.queues.get_mut(&row) else {
            self.busy.remove(&row);
            return;
        };
        if let Source::Queue(count) = source {
            for (index, item) in queue.items.drain(..count) {
                self.waiting_bytes -= item.size() + OVERHEAD;
                visit(index);
            }
            queue.most_merged = queue.most_merged.saturating_mul(2);
        }
        if queue.items.is_empty() {
            self.queues.remove(&row);
            self.busy.remove(&row);
        } else {
            self.released.push_back(row);
        }
    }

    /// Forgets everything, and gives the place in the input of each item that was queued.
    pub fn abandon(&mut self) -> impl Iterator<Item = usize> + use<> {
        std::mem::take(self)
            .queues
            .into_values()
            .flat_map(|queue| queue.items)
            .map(|(index, _)| index)
    }
}
