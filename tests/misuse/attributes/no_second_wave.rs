use bigtable_entity::BigtableEntity;

#[derive(BigtableEntity)]
#[bigtable(table = "t", famly = "f")] //~ did you mean `family`
struct User {
    #[row_key]
    id: u8,
    #[latest_only]
    email: String,
}

async fn uses(client: &bigtable_entity::Client, user: User) -> bigtable_entity::Result<()> {
    user.save(client).await?;
    User::load(client, 1).await?;
    User::scan(client).prefix((1,)).page(1).await?;
    User::update(1).set(User::EMAIL, "a").apply(client).await
}

fn main() {
    let _ = uses;
}
