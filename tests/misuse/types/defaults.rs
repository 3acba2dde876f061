use bigtable_entity::BigtableEntity;

#[derive(bigtable_entity::CellValue)]
struct NoDefault(u8);

fn some() -> Option<u8> {
    Some(1)
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Entity {
    #[row_key]
    id: u8,
    #[bigtable(default)]
    a: NoDefault, //~ `Default`
    #[bigtable(skip)]
    b: NoDefault, //~ `Default`
    #[latest_only]
    #[bigtable(default = some)]
    c: Option<u8>, //~ would load as the default
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Beside {
    #[row_key]
    id: u8,
    c: u8,
    #[bigtable(read_only)]
    d: u8, //~ `#[bigtable(default)]`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Map {
    #[row_key]
    id: u8,
    #[bigtable(columns, default = some)] //~ would load as the default
    map: std::collections::BTreeMap<u8, u8>,
}

fn main() {}
