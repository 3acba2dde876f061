//! The hidden lines around the examples in the API reference.

/// `example!(start)` opens a code block in which `client`, `user` and a few entities are in scope,
/// and `example!(end)` closes it.
macro_rules! example {
    (start) => {
        r#"```no_run
# use bigtable_entity::*;
# use std::{collections::BTreeMap, time::{Duration, SystemTime}};
# #[derive(BigtableEntity, Debug)]
# #[bigtable(table = "users", family = "profile")]
# #[latest_only]
# struct User {
#     #[row_key] id: String,
#     email: String,
#     nickname: Option<String>,
#     logins: u32,
#     #[bigtable(history)] plan: String,
#     #[bigtable(family = "settings", columns)] settings: BTreeMap<String, bool>,
#     #[bigtable(flatten, prefix = "home_")] home: Address,
# }
# #[derive(BigtableColumns, Debug)]
# struct Address { city: String }
# #[derive(BigtableEntity, Debug)]
# #[bigtable(table = "orders", family = "o")]
# struct Order { #[row_key] shop: String, #[row_key] number: u32, cents: i64 }
# #[derive(BigtableEntity, Debug)]
# #[bigtable(table = "accounts", family = "a")]
# struct Account { #[row_key] id: String, balance: i64, #[bigtable(revision)] revision: Revision }
# #[derive(BigtableEntity, Debug)]
# #[bigtable(table = "articles", family = "n", gc(max_versions = 1))]
# struct Article {
#     #[row_key] url: String,
#     #[bigtable(counter)] edits: Counter,
#     #[bigtable(family = "totals", sum)] views: Counter,
# }
# #[derive(BigtableEntity, Debug)]
# #[bigtable(table = "sessions", family = "s")]
# struct Session { #[row_key] id: String, user: String, #[bigtable(expires_at)] until: SystemTime }
# async fn example(client: Client, user: User, users: Vec<User>, mut account: Account) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {"#
    };
    (end) => {
        "# Ok(()) }\n```"
    };
}
