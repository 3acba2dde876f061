use std::collections::BTreeMap;

use bigtable_entity::{BigtableColumns, BigtableEntity, Counter};

#[derive(BigtableColumns)]
struct Address {
    city: String,
}

#[derive(BigtableColumns)]
struct Zip {
    zip: Option<String>,
}

#[derive(BigtableColumns)]
struct Tags {
    #[bigtable(columns)]
    tags: BTreeMap<u8, u8>,
}

#[derive(BigtableColumns)]
struct Views {
    #[bigtable(family = "s", sum)]
    views: Counter,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Twice {
    #[row_key]
    id: u8,
    #[bigtable(flatten)]
    home: Address,
    #[bigtable(flatten)]
    work: Address, //~ `home.city` is already stored in `f:city`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Prefixed {
    #[row_key]
    id: u8,
    home_city: String,
    #[bigtable(flatten, prefix = "home_")] //~ already stored in `f:home_city`
    home: Address,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct OptionInHistory {
    #[row_key]
    id: u8,
    #[bigtable(flatten)]
    home: Zip, //~ `home.zip` is an `Option`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct HistoryInOption {
    #[row_key]
    id: u8,
    #[bigtable(flatten)]
    home: Option<Address>, //~ `#[latest_only]`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct SumInOption {
    #[row_key]
    id: u8,
    #[latest_only]
    #[bigtable(flatten)]
    stats: Option<Views>, //~ could not be set to `None`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct MapShares {
    #[row_key]
    id: u8,
    name: String,
    #[bigtable(flatten)]
    more: Tags, //~ `more.tags` owns the whole family
}

#[derive(BigtableEntity)]
#[bigtable(table = "t")]
struct NoFamily {
    #[row_key]
    id: u8,
    #[bigtable(flatten)]
    home: Address, //~ has no column family
}

fn main() {}
