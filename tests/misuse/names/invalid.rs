use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "-users", family = "f")] //~ 1 to 50
struct Entity {
    #[row_key]
    id: u8,
    #[bigtable(family = "two words")] //~ 1 to 64
    a: u8,
    #[bigtable(family = "profile:email")] //~ `column = "email"`
    b: u8,
}

fn main() {}
