use std::time::SystemTime;

use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Both {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(event_time)]
    at: SystemTime,
    #[bigtable(expires_at)] //~ one `event_time` or `expires_at`
    until: SystemTime,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Stored {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(written_at)]
    #[bigtable(column = "at")] //~ a timestamp, not a column
    at: SystemTime,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Number {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(written_at)]
    at: u64, //~ is not a time
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Optional {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(event_time)]
    at: Option<SystemTime>, //~ take the `Option` away
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Unused {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(expires_at(family = "g"))] //~ no field is stored
    until: Option<SystemTime>,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Undated {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(family = "g")]
    b: Option<u8>,
    #[bigtable(expires_at(family = "g"))]
    until: SystemTime, //~ make this field an `Option`
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Outlasting {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(family = "g", revision)]
    revision: bigtable_entity::Revision,
    #[bigtable(expires_at(family = "g"))]
    until: Option<SystemTime>, //~ the revision would expire
}

fn main() {}
