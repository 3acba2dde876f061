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
    let _ = User::update("a").set(Post::TEXT, "x"); //~ Field<Post
    let _ = User::update("a").set(User::EMAIL, 5); //~ not a value for a field
    let _ = User::update("a").clear(User::EMAIL); //~ make the field an `Option`
    let _ = User::update("a").set(User::ID, "b"); //~ a key names its row
    let _ = User::update("a").set(User::SCORE, 1); //~ another writer
    let _ = User::update("a").clear(User::SCORE); //~ cannot be cleared
    let _ = User::increment(client, "a", User::EMAIL, 1); //~ `#[bigtable(counter)]`
}

fn main() {
    let _ = calls;
}
