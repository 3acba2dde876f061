use std::time::SystemTime;

use bigtable_entity::{BigtableEntity, JsonValue};

// Derived from all 6 rows of `orders`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "orders", family = "o")]
#[bigtable(gc(family = "o", max_versions = 1))]
pub struct Order {
    // Likely layout: `key = "order#{a}"`, with `a: Uuid`.
    #[row_key]
    pub key: String,
    #[latest_only]
    pub r#async: Option<String>,
    #[latest_only]
    #[bigtable(codec = Text)]
    pub cents: i64,
    #[latest_only]
    #[bigtable(codec = Text)]
    pub gift: bool,
    // A time with `codec = Rfc3339` would load this, but save it in another
    // spelling.
    #[latest_only]
    #[bigtable(column = "iso time")]
    pub iso_time: String,
    // JSON: `codec = Json` would load it, but save it with other spacing or
    // order.
    #[latest_only]
    pub lines: String,
    // Your own serde type can take the place of `JsonValue`.
    #[latest_only]
    #[bigtable(column = "lines.compact", codec = Json)]
    pub lines_compact: JsonValue,
    // Numbers, but some are empty or padded, or have more digits than a number
    // would save.
    #[latest_only]
    pub r#match: String,
    // A `bool` with `codec = Text` would load this, but save it in another
    // spelling.
    #[latest_only]
    pub paid: String,
    // Every value is a likely time, but this could also be a plain `i64`.
    #[latest_only]
    #[bigtable(column = "placedAt", codec = UnixMillis)]
    pub placed_at: SystemTime,
    #[latest_only]
    #[bigtable(codec = Json)]
    pub price: f64,
    #[latest_only]
    pub quantity: i64,
    #[latest_only]
    #[bigtable(column = "utc time", codec = Rfc3339)]
    pub utc_time: SystemTime,
}
