use std::time::SystemTime;

use bigtable_entity::BigtableEntity;

// Derived from all 12 rows of `blobs`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "blobs", family = "fg")]
pub struct Blob {
    // Likely layout: `key = "attachments/{a}/{b:simple}"`, with `a: String`,
    // `b: Uuid`.
    #[row_key]
    pub key: String,
    // JSON: `codec = Json` would load it, but save it with other spacing or
    // order.
    #[latest_only]
    pub m: Option<String>,
    #[latest_only]
    pub p: Option<Vec<u8>>,
    // Every value is empty, so the type is a guess.
    #[latest_only]
    pub r: Option<String>,
    // The timestamps in `fg` look like deadlines.
    #[bigtable(expires_at(family = "fg"))]
    pub expires_at: Option<SystemTime>,
    // `fm` may keep several versions, but no column was seen to have more than
    // one. Its optional fields are latest-only, so that every row loads and
    // saves.
    // JSON: `codec = Json` would load it, but save it with other spacing or
    // order.
    #[latest_only]
    #[bigtable(family = "fm", column = "m")]
    pub fm_m: Option<String>,
    #[latest_only]
    #[bigtable(family = "fm", column = "p")]
    pub fm_p: Option<Vec<u8>>,
    // Every value is empty, so the type is a guess.
    #[latest_only]
    #[bigtable(family = "fm", column = "r")]
    pub fm_r: Option<String>,
}
