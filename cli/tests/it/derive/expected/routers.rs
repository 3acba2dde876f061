use std::collections::BTreeSet;
use std::time::SystemTime;

use bigtable_entity::BigtableEntity;

// Derived from all 8 rows of `routers`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "routers", family = "router")]
#[bigtable(gc(family = "router", max_versions = 1, max_age = "1s"))]
pub struct Router {
    // Likely layout: `key = "{a:simple}"`, with `a: Uuid`.
    #[row_key]
    pub key: String,
    // Every value is a likely time, but this could also be a plain `i64`.
    #[latest_only]
    #[bigtable(codec = UnixMillis)]
    pub connected_at: SystemTime,
    #[latest_only]
    pub node_id: Option<String>,
    #[latest_only]
    pub router_type: String,
    // Always 16 bytes, so this may be a `Uuid` or an `i128`.
    #[latest_only]
    pub version: Vec<u8>,
    #[latest_only]
    #[bigtable(columns, merge, column = "chid:{}")]
    pub chid: BTreeSet<String>,
    // The timestamps in `router` look like deadlines.
    #[bigtable(expires_at(family = "router"))]
    pub expires_at: SystemTime,
}
