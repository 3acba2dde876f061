use std::collections::BTreeMap;
use std::time::SystemTime;

use bigtable_entity::{BigtableEntity, Counter, Revision};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Event {
    #[row_key]
    id: u8,
    #[bigtable(event_time)]
    at: SystemTime,
    #[latest_only]
    a: Option<u8>, //~ leaves no mark
    #[bigtable(family = "m", columns)]
    b: BTreeMap<u8, u8>, //~ a removed entry
    #[bigtable(revision)] //~ wins without one
    c: Revision,
    #[latest_only(timestamp_zero)] //~ remove `timestamp_zero`
    d: u8,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Expiring {
    #[row_key]
    id: u8,
    #[bigtable(expires_at)]
    until: SystemTime,
    #[bigtable(history)] //~ would hide newer ones
    a: u8,
    #[bigtable(counter)] //~ expires_at(family
    b: Counter,
    #[latest_only(timestamp_zero)] //~ gone at once
    c: u8,
}

fn main() {}
