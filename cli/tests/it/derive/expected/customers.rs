use bigtable_entity::BigtableEntity;

// Derived from all 6 rows of `customers`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "customers", family = "c")]
#[bigtable(gc(family = "c", max_versions = 1))]
#[bigtable(gc(family = "log", max_versions = 5))]
#[allow(clippy::duplicated_attributes)]
pub struct Customer {
    // Likely layout: `key = "customer#{a:010}"`, with `a: u64`.
    #[row_key]
    pub key: String,
    #[latest_only]
    pub email: String,
    #[latest_only]
    pub home_city: String,
    // Numbers, but some are empty or padded, or have more digits than a number
    // would save.
    #[latest_only]
    pub home_zip: Option<String>,
    #[latest_only]
    pub work_city: Option<String>,
    // `log` keeps several versions. If nobody reads the old ones, put
    // `#[latest_only]` in the place of `history` or `read_only`: a save then
    // deletes them.
    #[bigtable(family = "log", read_only)]
    pub coupon: Option<String>,
    #[bigtable(family = "log", history)]
    pub plan: String,
}
