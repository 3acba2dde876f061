use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Entity {
    #[row_key]
    id: u8,
    #[latest_only(timestamp_one)] //~ `#[latest_only(timestamp_zero)]`
    a: u8,
    #[latest_only]
    #[latest_only] //~ twice
    b: u8,
    #[latest_only] //~ cannot be used with `skip`
    #[bigtable(skip)]
    skip: u8,
    #[latest_only] //~ cannot be used with `history`
    #[bigtable(history)]
    history: u8,
    #[latest_only] //~ cannot be used with `counter`
    #[bigtable(counter)]
    counter: u8,
    #[latest_only] //~ cannot be used with `read_only`
    #[bigtable(read_only)]
    read_only: u8,
}

fn main() {}
