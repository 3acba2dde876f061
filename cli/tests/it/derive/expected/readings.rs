use std::time::SystemTime;

use bigtable_entity::BigtableEntity;

// Derived from all 4 rows of `readings`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "readings", family = "r")]
pub struct Reading {
    // Likely layout: `key = "sensor:{a:plain}"`, with `a: u64`.
    #[row_key]
    pub key: String,
    // Could also be a very large `i64`.
    #[latest_only(timestamp_zero)]
    pub double: f64,
    // Only the bytes 0 and 1, so this could also be a `u8`.
    #[latest_only(timestamp_zero)]
    pub flag: bool,
    // Could also be a large `i32`.
    #[latest_only(timestamp_zero)]
    pub float: f32,
    #[latest_only(timestamp_zero)]
    pub hbase_flag: u8,
    #[latest_only(timestamp_zero)]
    pub int: i32,
    #[latest_only(timestamp_zero)]
    pub long: i64,
    // Every value is a likely time, but this could also be a plain `i64`.
    #[latest_only(timestamp_zero)]
    pub micros: SystemTime,
    // Every value is a likely time, but this could also be a plain `i64`.
    #[latest_only(timestamp_zero)]
    #[bigtable(codec = UnixMillis)]
    pub millis: SystemTime,
    // Every value is a likely time, but this could also be a plain `i64`.
    #[latest_only(timestamp_zero)]
    #[bigtable(codec = UnixSeconds)]
    pub read_at: SystemTime,
    // May be a time, with `codec = UnixSeconds`.
    #[latest_only(timestamp_zero)]
    pub serial: i64,
    #[latest_only(timestamp_zero)]
    pub short: i16,
}
