//! Bigtable's limits, which are checked before anything is sent.

use std::fmt;

use crate::error::{Error, Result};

const KIB: usize = 1024;
pub(crate) const MIB: usize = 1024 * KIB;

/// The most that Bigtable takes of something.
pub struct Limit {
    /// The largest size that is allowed.
    pub max: usize,
    unit: &'static str,
    name: &'static str,
}

const fn bytes(max: usize, name: &'static str) -> Limit {
    Limit { max, unit: "bytes", name }
}

/// A row key.
pub const ROW_KEY: Limit = bytes(4 * KIB, "4,096 bytes (4 KiB) for a row key");
/// A column's name.
pub const QUALIFIER: Limit = bytes(16 * KIB, "16 KiB for a column name");
/// A cell's value.
pub const CELL: Limit = bytes(100 * MIB, "100 MiB for a cell");
/// One row's mutations.
pub const ROW_WRITE: Limit = bytes(200 * MIB, "200 MiB for one write to a row");
/// An encoded filter.
pub const FILTER: Limit = bytes(20 * KIB, "20,480 bytes for a filter");
/// The number of mutations in a request.
pub const MUTATIONS: Limit =
    Limit { max: 100_000, unit: "mutations", name: "100,000 mutations in a request" };

pub(crate) const FILTER_DEPTH: usize = 20;
pub(crate) const TABLE_ID_LENGTH: usize = 50;
/// Google's advice. This many of the longest keys and the largest filter fit in the 512 KiB that
/// a read request may take.
pub(crate) const KEYS_PER_READ: usize = 100;

impl Limit {
    /// Refuses a `size` over the limit, and names `what` has it.
    #[inline]
    pub fn check(&self, size: usize, what: impl fmt::Display) -> Result<()> {
        if size <= self.max { Ok(()) } else { Err(self.exceeded(size, &what)) }
    }

    #[cold]
    fn exceeded(&self, size: usize, what: &dyn fmt::Display) -> Error {
        let Self { unit, name, .. } = self;
        Error::invalid(format!("{what} takes {size} {unit}, over Bigtable's limit of {name}"))
    }
}
