use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
enum Choice { //~ named fields
    A,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
union Overlay { //~ use a struct
    a: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Tuple(#[row_key] u8, u8); //~ named ones

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Unit; //~ `#[row_key]`

fn main() {}
