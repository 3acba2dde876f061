//! Groups of columns for the tests to flatten, which shows that a group can come from another crate.

mod manual;

use bigtable_entity::BigtableColumns;

/// Says nothing of its family or strategy, so it takes its holder's.
#[derive(BigtableColumns, Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Address {
    pub city: String,
    pub zip: Option<String>,
    #[bigtable(flatten, prefix = "geo_")]
    pub position: Option<Position>,
}

/// A group within a group.
#[derive(BigtableColumns, Clone, Debug, PartialEq)]
#[bigtable(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Position {
    pub north_metres: i32,
    #[bigtable(default)]
    pub floor: u8,
}
