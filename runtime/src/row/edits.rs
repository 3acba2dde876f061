//! Changes to a row's columns, encoded but not yet dated.
//!
//! An update gathers them one call at a time, and a conditional write may date them more than once.

use std::ops::Range;

use crate::time::Timestamp;
use crate::{Error, Result};

/// Spares a small update from growing its buffer for each value.
const ROOM_FOR_A_FEW: usize = 64;

/// A change to one column or map. `B` is bytes: a value, or the whole name of an entry's column.
#[derive(Clone)]
pub(crate) enum Edit<B> {
    Set(B),
    /// Deletes the column, or the map's family.
    Clear,
    /// Sets an entry of a map that this write has just cleared.
    FillEntry(B, B),
    SetEntry(B, B),
    ClearEntry(B),
    Add(i64),
}

impl<B> Edit<B> {
    #[inline]
    fn map<C>(self, mut convert: impl FnMut(B) -> C) -> Edit<C> {
        match self {
            Self::Set(value) => Edit::Set(convert(value)),
            Self::Clear => Edit::Clear,
            Self::FillEntry(name, value) => Edit::FillEntry(convert(name), convert(value)),
            Self::SetEntry(name, value) => Edit::SetEntry(convert(name), convert(value)),
            Self::ClearEntry(name) => Edit::ClearEntry(convert(name)),
            Self::Add(amount) => Edit::Add(amount),
        }
    }

    /// If it stores a cell: the name of the entry, if it is one, and the value.
    pub fn stored(self) -> Option<(Option<B>, B)> {
        match self {
            Self::Set(value) => Some((None, value)),
            Self::FillEntry(name, value) | Self::SetEntry(name, value) => Some((Some(name), value)),
            Self::Clear | Self::ClearEntry(_) | Self::Add(_) => None,
        }
    }
}

/// The times that a write was given.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dates {
    /// From `at` or `event_time`.
    pub event: Option<Timestamp>,
    /// From `expires_at`.
    pub deadline: Option<Timestamp>,
    /// Whether the deadline is an entity's own, which must load again.
    pub must_store_deadline: bool,
}

#[derive(Default)]
pub(crate) struct Edits {
    bytes: Vec<u8>,
    list: Vec<(usize, Edit<Range<usize>>)>,
    pub dates: Dates,
    /// The first mistake.
    error: Option<Error>,
}

impl Edits {
    pub fn with_capacity(edits: usize, bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(bytes),
            list: Vec::with_capacity(edits),
            ..Self::default()
        }
    }

    pub fn push(&mut self, column: usize, edit: Edit<&[u8]>) {
        let edit = edit.map(|bytes| {
            if self.bytes.is_empty() {
                self.bytes.reserve(ROOM_FOR_A_FEW);
            }
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() - bytes.len()..self.bytes.len()
        });
        self.list.push((column, edit));
    }

    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    pub fn check(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    /// Each edit, with the index of its column.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, Edit<&[u8]>)> {
        self.list
            .iter()
            .map(|(column, edit)| (*column, edit.clone().map(|range| &self.bytes[range])))
    }
}
