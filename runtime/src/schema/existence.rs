//! The one test of whether a row holds an entity, or an optional group.
//!
//! Reads run it on the cells that they got, with [`Existence::holds`]. Conditional writes send the
//! same two lists as a filter, with `Test::exists`.

use super::{Column, Presence};

pub(crate) struct Existence {
    /// One of these columns must have a live cell.
    pub any_of: Vec<usize>,
    /// So must each of these: the required ones that expire. Garbage collection could remove one
    /// at any time, and the answer must be the same before and after.
    pub all_of: Vec<usize>,
}

impl Existence {
    pub(super) fn of_entity(columns: &[Column]) -> Self {
        let mut existence = Self::of_group(columns, 0);
        if columns.iter().any(|column| column.role.is_writable()) {
            existence.any_of.retain(|&index| columns[index].role.is_writable());
        }
        existence
    }

    pub(super) fn of_group(columns: &[Column], optional_depth: usize) -> Self {
        let own = columns.iter().filter(|column| column.optional_depth == optional_depth);
        let needed =
            own.filter(|column| column.has_presence(Presence::Required) && column.expires());
        Self {
            any_of: columns.iter().map(|column| column.index).collect(),
            all_of: needed.map(|column| column.index).collect(),
        }
    }

    #[inline]
    pub fn holds(&self, has_live_cell: impl Fn(usize) -> bool) -> bool {
        self.any_of.iter().any(|&index| has_live_cell(index))
            && self.all_of.iter().all(|&index| has_live_cell(index))
    }
}
