use bigtable_entity::BigtableEntity;

// Derived from all 3 rows of `blocks`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "blocks", family = "x")]
#[bigtable(gc(family = "x", max_versions = 1, max_age = "36500d"))]
pub struct Block {
    // Likely layout: `key = "{a:016x}"`, with `a: u64`.
    #[row_key]
    pub key: String,
    #[latest_only]
    pub proto: Vec<u8>,
}
