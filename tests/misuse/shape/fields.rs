use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Borrowed<'a> {
    #[row_key]
    id: u8,
    name: &'a str, //~ owned type
    forever: Option<&'static str>, //~ owned type
    text: std::borrow::Cow<'a, str>, //~ owned type
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct OnlyKey { //~ stores no column
    #[row_key]
    id: u8,
    #[bigtable(skip)]
    cache: u8,
}

fn main() {}
