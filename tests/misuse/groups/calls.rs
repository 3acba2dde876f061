use bigtable_entity::{BigtableColumns, BigtableEntity, Client};

#[derive(BigtableColumns)]
struct Address {
    city: String,
}

#[derive(BigtableColumns)]
struct Other {
    city: String,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct User {
    #[row_key]
    id: u8,
    #[bigtable(flatten, prefix = "home_")]
    home: Address,
    #[latest_only]
    #[bigtable(flatten)]
    work: Option<Address>,
}

async fn calls(client: &Client) {
    let _ = User::update(1).set(User::WORK.field(Address::CITY), "Oslo"); //~ set or cleared whole
    let _ = User::update(1).clear(User::HOME); //~ cannot be cleared
    let _ = User::HOME.field(Other::CITY); //~ Field<Other
    let _ = User::history(client, 1, User::HOME, 1); //~ `User::HOME.field(Address::CITY)`
}

fn main() {
    let _ = calls;
}
