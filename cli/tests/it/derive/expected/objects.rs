use bigtable_entity::BigtableEntity;

// Derived from all 13 rows of `objects`.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "objects", family = "o")]
#[bigtable(gc(family = "o", max_versions = 1))]
pub struct Object {
    #[row_key]
    pub key: Vec<u8>,
    #[latest_only]
    #[bigtable(column = "")]
    pub value: Vec<u8>,
}
