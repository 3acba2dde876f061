use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)] //~ use_bigtable_token
#[bigtable(table = "t", family = "f")]
struct Doc {
    #[row_key]
    id: u8,
    version: u8, //~ multiple `VERSION`
}

impl Doc {
    const VERSION: u8 = 2;
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Taken {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(token = A)] //~ `#[bigtable(token = NAME)]`
    b: u8,
}

fn main() {}
