use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use bigtable_entity::BigtableEntity;

// Derived from all 4 rows of `options`.
// Left out: `a.b-c:\xff`, whose name is not UTF-8.
// Left out: the aggregate family `totals`. A `Counter` is a sum under a fixed
// name, at timestamp 0 and with no age rule.
// Left out: the family `unused`, in which no cell was seen.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "options", family = "a.b-c")]
#[bigtable(gc(family = "a.b-c", max_versions = 1))]
#[bigtable(gc(family = "binary", max_versions = 1))]
#[bigtable(gc(family = "due2", max_age = "1s"))]
#[allow(clippy::duplicated_attributes)]
pub struct OptionRow {
    #[row_key]
    pub row_key: String,
    #[latest_only]
    #[bigtable(column = "\"\\\n*/")]
    pub value: String,
    #[latest_only]
    #[bigtable(column = "Type")]
    pub r#type: String,
    #[latest_only]
    pub expires_at: String,
    #[latest_only]
    pub key: String,
    #[latest_only]
    #[bigtable(column = "self")]
    pub self_: String,
    #[latest_only]
    #[bigtable(column = "type")]
    pub a_b_c_type: String,
    #[latest_only]
    #[bigtable(column = "{}")]
    pub a_b_c: String,
    #[latest_only]
    #[bigtable(column = "名\u{202e}")]
    pub a_b_c_2: String,
    // Only 0 and 1, so this may be a `bool`; that would save `true` and
    // `false`.
    #[latest_only(timestamp_zero)]
    #[bigtable(family = "binary", columns, codec = Text)]
    pub binary: BTreeMap<Vec<u8>, i64>,
    #[latest_only]
    #[bigtable(family = "due")]
    pub token: String,
    // The timestamps in `due` look like deadlines.
    #[bigtable(expires_at(family = "due"))]
    pub due_expires_at: SystemTime,
    // Dated in the future, and a save would lose those timestamps.
    #[bigtable(family = "due2", column = "token", read_only)]
    pub due2_token: Option<String>,
    // Dated in the future, and a save would lose those timestamps.
    #[bigtable(family = "due2", columns, merge, column = "seen:{}", read_only)]
    pub seen: BTreeSet<String>,
    // `kept` keeps several versions. If nobody reads the old ones, put
    // `#[latest_only]` in the place of `history` or `read_only`: a save then
    // deletes them.
    // The rule of `kept` has an intersection, which `gc(…)` cannot declare.
    #[bigtable(family = "kept", column = "type", history)]
    pub kept_type: String,
    // `maps` keeps several versions. If nobody reads the old ones, put
    // `#[latest_only]` in the place of `history` or `read_only`: a save then
    // deletes them.
    #[bigtable(family = "maps", columns, merge, column = "score:{}", codec = Text, history)]
    pub score: BTreeMap<String, f64>,
    #[bigtable(family = "maps", columns, merge, column = "tag#{}", history)]
    pub tag: BTreeSet<String>,
}
