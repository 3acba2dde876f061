use bigtable_entity::{BigtableEntity, Counter, Revision};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f", gc(max_versions = 1, max_age = "1d"))]
struct Aged {
    #[row_key]
    id: u8,
    #[latest_only(timestamp_zero)] //~ collected at once
    a: u8,
    #[bigtable(counter)] //~ no age rule
    b: Counter,
    #[bigtable(revision)] //~ no age rule
    c: Revision,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Unbounded {
    #[row_key]
    id: u8,
    #[bigtable(counter)] //~ gc(family = "f", max_versions = 1)
    a: Counter,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Twice {
    #[row_key]
    id: u8,
    #[bigtable(revision)]
    b: Revision,
    #[bigtable(revision)] //~ one revision
    c: Revision,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct BesideHistory {
    #[row_key]
    id: u8,
    plan: String,
    #[bigtable(counter)] //~ give the counter `family = "counts"`
    a: Counter,
}

fn main() {}
