use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f", gc(max_versions = 1))]
struct Entity {
    #[row_key]
    id: u8,
    #[bigtable(counter)]
    a: i64, //~ must be a `Counter`
    #[bigtable(revision)]
    b: u64, //~ must be a `Revision`
    c: bigtable_entity::Counter, //~ `#[bigtable(counter)]`
}

fn main() {}
