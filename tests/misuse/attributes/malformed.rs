use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(tabel = "t", family = "f")] //~ did you mean `table`
struct Unknown {
    #[row_key]
    id: u8,
    #[bigtable(colum = "c")] //~ did you mean `column`
    a: u8,
    #[bigtable(frobnicate)] //~ this place takes
    b: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(table = "u")] //~ twice
struct Repeated {
    #[row_key]
    #[row_key] //~ twice
    id: u8,
    #[bigtable(default, default)] //~ twice
    a: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = 7)] //~ string literal
#[bigtable(family =)] //~ needs a value
#[bigtable(rename_all = "Title Case")] //~ `camelCase`
struct Values {
    #[row_key]
    id: u8,
    #[bigtable(column)] //~ needs a value
    a: u8,
    #[bigtable(column = b)] //~ string literal
    b: u8,
    #[bigtable(codec = 5)] //~ takes a path
    c: u8,
    #[bigtable(history = true)] //~ takes no value
    d: u8,
    #[bigtable("e")] //~ argument's name
    e: u8,
}

fn main() {}
