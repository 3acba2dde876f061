use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(skip)] //~ move it to that field
#[bigtable(max_versions = 1)] //~ gc(max_versions
struct Misplaced {
    #[row_key]
    id: u8,
    #[bigtable(table = "t")] //~ move it to the struct
    a: u8,
    #[bigtable(latest_only)] //~ write `#[latest_only]`
    b: u8,
    #[bigtable(rename = "x")] //~ `column = 
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[row_key] //~ move it to the field
struct KeyOnStruct {
    id: u8,
}

fn main() {}
