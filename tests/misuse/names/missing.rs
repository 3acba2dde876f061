use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(family = "f")]
struct NoTable { //~ `#[bigtable(table = 
    #[row_key]
    id: u8,
    a: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t")]
struct NoFamily {
    #[row_key]
    id: u8,
    a: u8, //~ `#[bigtable(family = 
    b: u8,
}

fn main() {}
