use bigtable_entity::{BigtableEntity, Client};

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

#[derive(BigtableEntity)]
#[bigtable(table = "t", family = "f")]
struct Post {
    #[row_key]
    author: String,
    #[row_key]
    number: u32,
    #[latest_only]
    text: String,
}

fn calls(client: &Client) {
    let _ = User::load(client, 7); //~ not a row key of `User`
    let _ = Post::load(client, "ada"); //~ a tuple
    let _ = Post::delete_row(client, (7_u32, "ada")); //~ in the key's order
    let _ = Post::load_many(client, [("ada",)]); //~ not a row key of `Post`
    let _ = Post::scan(client).prefix("ada"); //~ `("acme",)`
    let _ = User::scan(client).prefix("ad"); //~ `raw_prefix`
    let _ = Post::scan(client).range(1..2); //~ whole keys
}

fn main() {
    let _ = calls;
}
