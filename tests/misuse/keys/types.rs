use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Entity {
    #[row_key]
    a: Option<String>, //~ cannot be optional
    #[row_key]
    b: f64, //~ or a float
    c: u8,
}

fn main() {}
