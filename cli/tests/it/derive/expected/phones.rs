use bigtable_entity::{BigtableEntity, JsonValue};

// Derived from all 2 rows of `phones`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "phones", family = "stats")]
#[bigtable(gc(family = "stats", max_versions = 1))]
pub struct Phone {
    // Likely layout: `key = "phone#{a}#{b:08}"`, with `a: String`, `b: u64`.
    #[row_key]
    pub key: String,
    // `plan` keeps several versions. If nobody reads the old ones, put
    // `#[latest_only]` in the place of `history` or `read_only`: a save then
    // deletes them.
    #[bigtable(family = "plan", read_only)]
    pub extra: Option<String>,
    #[bigtable(family = "plan", history)]
    pub name: String,
    // Only 0 and 1, so this may be a `bool`; that would save `true` and
    // `false`.
    #[latest_only]
    #[bigtable(column = "2fa", codec = Text)]
    pub column_2fa: i64,
    // Your own serde type can take the place of `JsonValue`.
    #[latest_only]
    #[bigtable(codec = Json)]
    pub apps: Option<JsonValue>,
    #[latest_only]
    #[bigtable(codec = Text)]
    pub connected: bool,
    // Always 8 digits. Without the codec, the same bytes would load as a huge
    // `i64`.
    #[latest_only]
    #[bigtable(codec = Text)]
    pub day: i64,
    #[latest_only]
    #[bigtable(codec = Text)]
    pub gb: f64,
    #[latest_only]
    #[bigtable(column = "os-build")]
    pub os_build: String,
    // May be a time in Unix milliseconds.
    #[latest_only]
    #[bigtable(codec = Text)]
    pub seen: i64,
    #[latest_only]
    pub r#type: Option<String>,
}
