//! The tables in memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;
use tonic::Status;

use super::pattern::Patterns;
use crate::admin::ColumnFamily;
use crate::clock::Clock;
use crate::data::TimestampRange;

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;

/// Sorts as Bigtable gives a family's cells: by qualifier, and newest first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub family: String,
    pub qualifier: Vec<u8>,
    pub micros: Reverse<i64>,
}

impl Place {
    pub fn is_in(&self, family: &str, qualifier: &[u8]) -> bool {
        self.family == family && self.qualifier == qualifier
    }
}

pub type Row = BTreeMap<Place, Bytes>;
pub type Families = HashMap<String, ColumnFamily>;

#[derive(Default)]
pub struct Table {
    pub families: Families,
    /// No row is empty.
    pub rows: BTreeMap<Vec<u8>, Row>,
    /// Set if its creation is slow.
    pub ready_at: Option<Instant>,
}

#[derive(Default)]
pub struct Tables(pub BTreeMap<String, Table>);

impl Tables {
    pub fn named(&mut self, name: &str) -> Result<&mut Table, Status> {
        match self.0.get_mut(name) {
            None => Err(Status::not_found(format!("Table not found: {name}"))),
            Some(table) if table.ready_at.is_some_and(|ready_at| Instant::now() < ready_at) => {
                Err(Status::failed_precondition(format!("Table currently being created: {name}")))
            }
            Some(table) => Ok(table),
        }
    }
}

pub struct Store {
    pub(super) clock: Clock,
    pub(super) tables: Tables,
    pub(super) patterns: Patterns,
    pub multi_cluster_profiles: HashSet<String>,
    /// The most bytes of values that a read gives for one row.
    pub largest_row: usize,
    pub table_creation_takes: Duration,
}

impl Store {
    pub fn new(clock: Clock) -> Self {
        Self {
            clock,
            tables: Tables::default(),
            patterns: Patterns::default(),
            multi_cluster_profiles: HashSet::new(),
            largest_row: 256 * MIB,
            table_creation_takes: Duration::ZERO,
        }
    }
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), Status> {
    if holds { Ok(()) } else { Err(Status::invalid_argument(otherwise)) }
}

pub fn require_family(families: &Families, name: &str) -> Result<(), Status> {
    if families.contains_key(name) { Ok(()) } else { Err(missing_family()) }
}

pub fn missing_family() -> Status {
    Status::not_found("Requested column family not found")
}

pub fn require_key(key: &[u8]) -> Result<(), Status> {
    require((1..=4 * KIB).contains(&key.len()), "a row key takes 1 byte to 4 KiB")
}

pub fn require_timestamp(micros: i64) -> Result<(), Status> {
    require(
        micros >= 0 && micros % 1000 == 0,
        "a timestamp counts microseconds, and must be a whole number of milliseconds",
    )
}

/// Each cell with its rank in its column, where the newest is 1.
pub fn ranked<'a, T>(
    cells: impl IntoIterator<Item = (&'a Place, T)>,
) -> impl Iterator<Item = (i32, &'a Place, T)> {
    let mut previous: Option<(i32, &Place)> = None;
    cells.into_iter().map(move |(place, value)| {
        let above = previous.filter(|(_, above)| above.is_in(&place.family, &place.qualifier));
        let rank = above.map_or(1, |(rank, _)| rank + 1);
        previous = Some((rank, place));
        (rank, place, value)
    })
}

/// A range of timestamps is `[start, end)`, where an end of 0 is no end.
pub trait TimeRange {
    fn check(&self) -> Result<(), Status>;
    fn holds(&self, micros: i64) -> bool;
}

impl TimeRange for TimestampRange {
    fn check(&self) -> Result<(), Status> {
        require_timestamp(self.start_timestamp_micros)?;
        require_timestamp(self.end_timestamp_micros)?;
        require(self.holds(self.start_timestamp_micros), "a range of timestamps is empty")
    }

    fn holds(&self, micros: i64) -> bool {
        self.start_timestamp_micros <= micros
            && (self.end_timestamp_micros == 0 || micros < self.end_timestamp_micros)
    }
}
