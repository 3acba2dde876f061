use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Entity {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(column = "a")] //~ already stored in `f:a`
    b: u8,
    #[bigtable(family = "m", columns)]
    map: std::collections::BTreeMap<u8, u8>,
    #[bigtable(family = "m")] //~ owns the whole family
    c: u8,
}

fn main() {}
