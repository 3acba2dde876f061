use bigtable_entity::{BigtableColumns, BigtableEntity, Revision};

#[derive(BigtableColumns)]
#[bigtable(table = "t")] //~ move it to the entity
struct Row {
    #[row_key] //~ move it to the entity
    id: u8,
    #[bigtable(revision)] //~ move it to the entity
    revision: Revision,
}

struct Plain {}

#[derive(BigtableColumns)]
struct Address {
    city: String,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct NotAGroup {
    #[row_key]
    id: u8,
    #[bigtable(flatten)]
    home: Plain, //~ `#[derive(BigtableColumns)]`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct NotFlattened {
    #[row_key]
    id: u8,
    home: Address, //~ `#[bigtable(flatten)]`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Attributes {
    #[row_key]
    id: u8,
    #[bigtable(prefix = "home_")] //~ add `flatten`
    home: u8,
    #[bigtable(flatten)]
    #[bigtable(codec = Json)] //~ a group's own fields
    work: Address,
}

fn main() {}
