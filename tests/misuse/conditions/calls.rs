use std::collections::BTreeMap;

use bigtable_entity::{BigtableEntity, Client, Revision, Saveable};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Doc {
    #[row_key]
    id: u8,
    ratio: f64,
    #[bigtable(codec = Json)]
    json: u8,
    #[bigtable(codec = Text)]
    text: u8,
    pages: u8,
    #[latest_only]
    note: Option<String>,
    #[bigtable(family = "m", columns)]
    tags: BTreeMap<u8, u8>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Checked {
    #[row_key]
    id: u8,
    pages: u8,
    #[bigtable(revision)]
    revision: Revision,
}

impl Saveable for Checked {} //~ only the derive

async fn calls(client: &Client) {
    let _ = Doc::RATIO.lt(1.0); //~ order is for integers
    let _ = Doc::JSON.gt(1); //~ order is for integers
    let _ = Doc::TEXT.ge(1); //~ 10 comes before 9
    let _ = Doc::PAGES.starts_with("1"); //~ strings and bytes
    let _ = Doc::TAGS.eq(BTreeMap::new()); //~ `has_entry`
    let _ = Doc::ID.missing(); //~ `exists`
    let _ = Doc::delete_row_if(client, 1, Checked::PAGES.eq(1)); //~ Condition<Checked>
    let _ = Doc::scan(client).filter(Checked::PAGES.eq(1)); //~ Condition<Checked>
    let _ = Checked::upsert_all(client, [Checked::update(1)]); //~ `save_checked`
    let _ = Doc::update(1).set(Doc::NOTE, Some("x")); //~ without `Some`
    let _ = Doc::update(1).set(Doc::PAGES, 1).await; //~ needs_apply_or_upsert
    let _ = Doc::scan(client).await; //~ needs_stream_page_or_count
}

fn main() {
    let _ = calls;
}
