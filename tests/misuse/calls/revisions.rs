use bigtable_entity::{BigtableEntity, Client, Revision};

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Account {
    #[row_key]
    id: u8,
    #[bigtable(revision)]
    revision: Revision,
}

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct User {
    #[row_key]
    id: String,
    #[latest_only]
    email: String,
    #[bigtable(read_only)]
    score: Option<u8>,
}

fn calls(client: &Client) {
    let _ = |account: Account| account.save(client); //~ `save_checked`
    let _ = |account: Account| account.create(client); //~ `save_checked`
    let _ = |account: Account| account.save_if(client, Account::REVISION.missing()); //~ `save_checked`
    let _ = Account::save_all(client, Vec::<Account>::new()); //~ `save_checked`
    let _ = Account::update(1).upsert(client); //~ `save_checked`
    let _ = User::modify(client, "a", |_| {}); //~ `#[bigtable(revision)]
}

fn main() {
    let _ = calls;
}
