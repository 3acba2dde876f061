use std::collections::BTreeMap;

use bigtable_entity::{BigtableColumns, BigtableEntity, Client};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Merged {
    #[row_key]
    id: u8,
    name: String,
    #[bigtable(columns, merge, column = "tag:{}")]
    tags: BTreeMap<u8, u8>,
}

#[derive(BigtableColumns)]
struct Tags {
    #[bigtable(columns, merge)]
    tags: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Holder {
    #[row_key]
    id: u8,
    #[bigtable(flatten)]
    tags: Tags,
}

async fn calls(client: &Client) {
    let _ = Merged::update(1).set(Merged::TAGS, BTreeMap::new()); //~ `set_entry`
    let _ = Merged::update(1).clear(Merged::TAGS); //~ `clear_entry`
    let _ = Merged::delete_columns(client, 1); //~ `delete_row`
    let _ = Holder::delete_columns(client, 1); //~ `delete_row`
    let _ = Merged::delete_columns_if(client, 1, Merged::NAME.missing()); //~ `delete_row`
    let _ = Merged::entries(client, Merged::TAGS).named(["a"]); //~ pass a `u8`
}

fn main() {
    let _ = calls;
}
