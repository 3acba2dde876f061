use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(gc(family = "f", max_versions = 0))] //~ from 1
#[bigtable(gc(family = "g", max_age = "30 days"))] //~ "30d"
#[bigtable(gc(family = "h"))] //~ sets no limit
#[bigtable(gc(family = "f", max_age = "1d"))] //~ already has a rule
struct Entity {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(family = "g")]
    b: u8,
    #[bigtable(family = "h")]
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(gc(family = "unused", max_versions = 1))] //~ no field is stored
struct Unused {
    #[row_key]
    id: u8,
    a: u8,
}

fn main() {}
