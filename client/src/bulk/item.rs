//! One item of a bulk write's input.

use std::task::{Context, Poll};

use crate::error::Result;
use crate::wire::{Mutations, WriteKind, put_entry_token};
use crate::write::Delivery;

/// About what protobuf's tags and lengths add to an entry.
const FRAMING: usize = 8;

/// Polls the input, and encodes what it gives into the `Item`.
pub type Input<'a> =
    Box<dyn FnMut(&mut Context<'_>, &mut Item) -> Poll<Option<Result<()>>> + Send + 'a>;

/// One item of the input, encoded. A job uses the same one for all its items.
#[derive(Clone, Default)]
pub struct Item {
    /// The row's key.
    pub key: Vec<u8>,
    /// Whether it may be sent twice.
    pub delivery: Delivery,
    pub(super) mutations: Vec<u8>,
    pub(super) count: usize,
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

    pub(crate) fn with_capacity(key: &[u8], capacity: usize) -> Self {
        Self { key: key.into(), mutations: Vec::with_capacity(capacity), ..Self::default() }
    }

    pub(crate) fn encoded(&self) -> &[u8] {
        &self.mutations
    }

    pub(crate) fn size(&self) -> usize {
        self.key.len() + self.mutations.len() + FRAMING
    }

    /// Adds the idempotency token of an entry that is delivered once.
    pub(super) fn seal(&mut self) {
        if self.delivery == Delivery::Once {
            put_entry_token(&mut self.mutations);
        }
    }
}
