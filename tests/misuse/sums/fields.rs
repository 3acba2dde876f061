use bigtable_entity::{BigtableEntity, Client, Counter};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Beside {
    #[row_key]
    id: u8,
    title: String,
    #[bigtable(sum)]
    views: Counter, //~ a `family` of their own
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
#[bigtable(gc(max_age = "1d"))]
struct Aging {
    #[row_key]
    id: u8,
    #[bigtable(sum)] //~ no age rule
    views: Counter,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Number {
    #[row_key]
    id: u8,
    #[bigtable(sum)]
    views: i64, //~ must be a `Counter`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Coded {
    #[row_key]
    id: u8,
    #[bigtable(sum)]
    #[bigtable(codec = Text)] //~ only `add` changes it
    views: Counter,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Page {
    #[row_key]
    id: u8,
    title: String,
    #[bigtable(family = "totals", sum)]
    views: Counter,
}

async fn calls(client: &Client) {
    let _ = Page::increment(client, 1, Page::VIEWS, 1); //~ `update(key).add(
    let _ = Page::update(1).set(Page::VIEWS, 1); //~ a sum by `add`
    let _ = Page::update(1).add(Page::TITLE, 1); //~ only a sum
}

fn main() {
    let _ = calls;
}
