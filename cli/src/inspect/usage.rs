//! What a column stores.

use std::iter::Sum;
use std::ops::AddAssign;

use crate::by_column::ByColumn;
use crate::read::Column;

/// A cell is stale when its column has a newer one. Bytes are those of values.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cells: u64,
    pub stale_cells: u64,
    pub bytes: u64,
    pub stale_bytes: u64,
}

impl Usage {
    pub fn of(column: &Column<'_>) -> Self {
        Self {
            cells: column.stale_cells + u64::from(column.value.is_some()),
            stale_cells: column.stale_cells,
            bytes: column.stale_bytes + column.value.map_or(0, |value| value.len() as u64),
            stale_bytes: column.stale_bytes,
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.cells += other.cells;
        self.stale_cells += other.stale_cells;
        self.bytes += other.bytes;
        self.stale_bytes += other.stale_bytes;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|usage| sum += usage);
        sum
    }
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub family: &'a str,
    /// `None` for the family's other columns, together.
    pub qualifier: Option<&'a [u8]>,
    pub is_aggregate: bool,
    pub usage: Usage,
}

/// By family and then by name.
pub fn lines(usage: &ByColumn<Usage>, is_aggregate: impl Fn(&str) -> bool) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for (family, columns) in &usage.families {
        let is_aggregate = is_aggregate(family);
        let named = columns.named.iter().map(|(name, usage)| (Some(&name[..]), *usage));
        for (qualifier, mut usage) in named.chain(columns.others.map(|usage| (None, usage))) {
            // Each cell of an aggregate is a total of its own, which no newer one replaces.
            if is_aggregate {
                (usage.stale_cells, usage.stale_bytes) = (0, 0);
            }
            lines.push(Line { family, qualifier, is_aggregate, usage });
        }
    }
    lines
}
