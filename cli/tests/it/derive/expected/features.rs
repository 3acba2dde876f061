use std::collections::BTreeMap;

use bigtable_entity::BigtableEntity;

// Derived from all 3 rows of `features`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "features", family = "features")]
#[bigtable(gc(family = "features", max_versions = 2))]
pub struct Feature {
    // Likely layout: `key = "{a:simple}#driver_stats"`, with `a: Uuid`.
    #[row_key]
    pub key: String,
    // `features` keeps several versions. If nobody reads the old ones, put
    // `#[latest_only]` in the place of `history` or `read_only`: a save then
    // deletes them.
    // Could also be a very large `i64`.
    #[bigtable(columns, merge, history)]
    pub features: BTreeMap<String, f64>,
}
