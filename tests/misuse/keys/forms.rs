use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:012}")] //~ for unsigned integers
struct SignedWidth {
    #[row_key]
    a: i64,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:016x}")] //~ for unsigned integers
struct HexText {
    #[row_key]
    a: String,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:simple}")] //~ for a `Uuid`
struct SimpleNumber {
    #[row_key]
    a: u128,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:plain}")] //~ `plain` is for integers
struct PlainText {
    #[row_key]
    a: String,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:rest}")] //~ remove `:rest`
struct RestOfNumber {
    #[row_key]
    a: u32,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:rest}#{b}")] //~ need fixed widths
struct RestFirst {
    #[row_key]
    a: String,
    #[row_key]
    b: String,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:plain}{b}")] //~ put `#` between
struct PlainUnseparated {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    cell: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a:012}")]
struct CodecAndForm {
    #[row_key]
    #[bigtable(codec = Text)] //~ remove one of them
    a: u8,
    cell: u8,
}

fn main() {}
