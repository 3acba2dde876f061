use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct NoKey { //~ mark a field `#[row_key]`
    a: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct StoredKey {
    #[row_key]
    #[latest_only] //~ not stored in a cell
    a: u8,
    #[row_key]
    #[bigtable(family = "f")] //~ not stored in a cell
    b: u8,
    c: u8,
}

fn main() {}
