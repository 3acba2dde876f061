use std::collections::BTreeMap;

use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Literal {
    #[row_key]
    id: u8,
    #[bigtable(columns, column = "tag:{}")] //~ add `merge`
    map: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Shared {
    #[row_key]
    id: u8,
    #[bigtable(columns)]
    map: BTreeMap<u8, u8>,
    name: String, //~ mark the map `merge`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct NoPart {
    #[row_key]
    id: u8,
    #[bigtable(columns, merge, column = "tags")] //~ holds one `{}`
    map: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct WrongForm {
    #[row_key]
    id: u8,
    #[bigtable(columns, column = "{:simple}")] //~ for a `Uuid`
    map: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Overlapping {
    #[row_key]
    id: u8,
    #[bigtable(columns, merge, column = "a{}")]
    a: BTreeMap<u8, u8>,
    #[bigtable(columns, merge, column = "ab{}")] //~ an entry of both
    b: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct MergeAlone {
    #[row_key]
    id: u8,
    #[bigtable(merge)] //~ add `columns`
    map: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct List {
    #[row_key]
    id: u8,
    #[bigtable(columns)]
    list: Vec<u8>, //~ `BTreeSet`
}

fn main() {}
