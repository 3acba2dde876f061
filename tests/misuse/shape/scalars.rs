use bigtable_entity::{CellValue, KeyPart};

#[derive(CellValue)]
struct Pair(u8, u8); //~ codec = Json

#[derive(CellValue)]
enum Shape {
    Circle(u8), //~ codec = Json
    #[bigtable(rename = "Square")]
    Box,
    Square, //~ already stored as `Square`
}

#[derive(KeyPart)]
struct Point { //~ `#[row_key]` field for each
    x: u8,
    y: u8,
}

#[derive(CellValue)]
#[bigtable(repr)] //~ `#[repr(i32)]`
enum Unsized {
    One = 1,
}

fn main() {}
