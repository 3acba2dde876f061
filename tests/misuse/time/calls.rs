use std::time::SystemTime;

use bigtable_entity::{BigtableEntity, Client};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Event {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(event_time)]
    at: SystemTime,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Expiring {
    #[row_key]
    id: u8,
    a: u8,
    #[bigtable(expires_at)]
    until: SystemTime,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Plain {
    #[row_key]
    id: u8,
    a: u8,
}

async fn calls(client: &Client) {
    let _ = Event::update(1).set(Event::A, 1).upsert(client); //~ use `save`
    let _ = Plain::update(1).expires_at(SystemTime::now()); //~ `#[bigtable(expires_at)]
    let _ = Expiring::update(1).expires_at(60); //~ pass a time
}

fn main() {
    let _ = calls;
}
