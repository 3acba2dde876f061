use bigtable_entity::BigtableEntity;

type Maybe = Option<u8>;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Entity {
    #[row_key]
    id: u8,
    a: Option<u8>, //~ `#[latest_only]`
    b: Maybe, //~ `#[latest_only]`
    #[bigtable(codec = Json)]
    c: Option<Vec<String>>, //~ `#[latest_only]`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Map {
    #[row_key]
    id: u8,
    #[bigtable(columns, history)] //~ a removed entry would come back
    map: std::collections::BTreeMap<u8, u8>,
}

fn main() {}
