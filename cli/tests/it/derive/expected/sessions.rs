use std::time::SystemTime;

use bigtable_entity::{BigtableEntity, Counter};

// Derived from all 2 rows of `sessions`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "sessions", family = "s")]
#[bigtable(gc(family = "s", max_age = "1d"))]
pub struct Session {
    #[row_key]
    pub key: String,
    #[latest_only]
    pub user: String,
    // The timestamps in `s` look like deadlines.
    #[bigtable(expires_at(family = "s"))]
    pub expires_at: Option<SystemTime>,
    #[bigtable(family = "totals", sum)]
    pub views: Counter,
}
