use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}#{z}")] //~ no field `z`
struct Unknown {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}#{b}#{c}")] //~ mark that field
struct NotAKey {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "x#{a}")] //~ leaves out `b`
struct Omitted {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}#{b}#{a}")] //~ twice
struct Repeated {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}{b}")] //~ put `#` between
struct Adjacent {
    #[row_key]
    a: String,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}x{b}")] //~ punctuation
struct Letters {
    #[row_key]
    a: String,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}#{b")] //~ braces
struct Unclosed {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    c: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(key = "{a}#{b:4}")] //~ `{b:plain}`
struct Format {
    #[row_key]
    a: u8,
    #[row_key]
    b: u8,
    c: u8,
}

fn main() {}
