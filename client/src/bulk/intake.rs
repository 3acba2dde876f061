//! Takes a job's input into batches, and records how each item ends.

use std::task::{Context, Poll};

use super::batch::{Batch, Draft, Entry, MOST_ENTRIES};
use super::item::{Input, Item};
use super::repeats::{Repeats, RowHash, Source};
use super::tally::Tally;
use crate::error::Error;

/// Items that fail or wait fill no batch, and must not keep the thread for ever.
const MOST_ITEMS_AT_ONCE: usize = 1000;
/// What the first window holds.
const LIKELY_ROWS_IN_FLIGHT: usize = 11 * MOST_ENTRIES;

/// Why the open batch is not growing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    /// It is full, or no input can join it for now.
    Closed,
    /// The input has nothing ready.
    Open,
}

pub struct Intake<'a> {
    head: Vec<u8>,
    input: Option<Input<'a>>,
    item: Item,
    /// Set while `item` is waiting for a batch with room.
    held: Option<(RowHash, Source)>,
    draft: Draft,
    repeats: Repeats,
    pub most_entries: usize,
    pub tally: Tally<'a>,
}

impl<'a> Intake<'a> {
    pub fn new(head: &[u8], input: Input<'a>) -> Self {
        Self {
            head: head.into(),
            input: Some(input),
            item: Item::default(),
            held: None,
            draft: Draft::new(head),
            repeats: Repeats::with_capacity(LIKELY_ROWS_IN_FLIGHT),
            most_entries: MOST_ENTRIES,
            tally: Tally::default(),
        }
    }

    /// Whether every item has been taken and has ended.
    pub fn is_done(&self) -> bool {
        self.input.is_none() && self.repeats.is_empty()
    }

    pub fn has_batch(&self) -> bool {
        self.draft.len() > 0
    }

    pub fn take_batch(&mut self) -> Batch {
        std::mem::replace(&mut self.draft, Draft::new(&self.head)).finish()
    }

    /// Adds what is ready to the open batch.
    pub fn fill(&mut self, cx: &mut Context<'_>) -> Fill {
        for _ in 0..MOST_ITEMS_AT_ONCE {
            if let Some((row, source)) = self.held.take_if(|_| self.draft.has_room_for(&self.item))
            {
                self.draft.add(&mut self.item, row, source);
            }
            if self.held.is_some() || self.draft.len() >= self.most_entries {
                return Fill::Closed;
            }
            self.held = self.repeats.next_released(&mut self.item);
            if self.held.is_some() {
                continue;
            }
            let Some(input) = self.input.as_mut().filter(|_| !self.repeats.is_full()) else {
                return Fill::Closed;
            };
            match input(cx, &mut self.item) {
                Poll::Pending => return Fill::Open,
                Poll::Ready(None) => self.input = None,
                Poll::Ready(Some(Ok(()))) => {
                    let index = self.tally.consume();
                    let row = self.repeats.admit(index, &self.item);
                    self.held = row.map(|row| (row, Source::Input(index)));
                }
                Poll::Ready(Some(Err(error))) => {
                    let index = self.tally.consume();
                    self.tally.fail(index, &error);
                }
            }
        }
        cx.waker().wake_by_ref();
        Fill::Open
    }

    #[inline]
    pub fn written(&mut self, entry: &Entry) {
        self.repeats.settle(entry.row, entry.source, |_| self.tally.write());
    }

    pub fn failed(&mut self, entry: &Entry, error: &Error) {
        self.repeats.settle(entry.row, entry.source, |index| self.tally.fail(index, error));
    }

    /// Queues the items of a refused entry to go in smaller groups, if it has several.
    pub fn halve(&mut self, entry: &Entry) -> bool {
        self.repeats.halve(entry.row, entry.source)
    }

    /// Takes no more input, and fails every item that has not been sent.
    pub fn abandon(&mut self, error: &Error) {
        self.input = None;
        let drafted = self.take_batch().entries.into_iter().map(|entry| entry.source);
        for source in drafted.chain(self.held.take().map(|(_, source)| source)) {
            if let Source::Input(index) = source {
                self.tally.fail(index, error);
            }
        }
        self.repeats.abandon().for_each(|index| self.tally.fail(index, error));
    }
}
