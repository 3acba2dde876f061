//! Edits one profile from several tasks and from a stale form, and loses no edit.

use bigtable_entity::{BigtableEntity, ErrorKind, Revision};
use bigtable_entity_testkit::TestServer;

#[derive(BigtableEntity, Debug)]
#[bigtable(table = "profiles", family = "p")]
#[latest_only]
struct Profile {
    #[row_key]
    id: String,
    bio: String,
    #[bigtable(codec = Json)]
    badges: Vec<String>,
    #[bigtable(revision)]
    revision: Revision,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    Profile::ensure_table(&client).await?;

    let mut form = Profile {
        id: "ada".into(),
        bio: "New here".into(),
        badges: Vec::new(),
        revision: Revision::default(),
    };
    form.save_checked(&client).await?;

    // Each closure runs again if another edit lands between its load and its save.
    let award = |badge: &'static str| {
        Profile::modify(&client, "ada", move |profile| profile.badges.push(badge.into()))
    };
    futures::future::try_join_all(["author", "mentor", "reviewer"].map(award)).await?;

    // The form was loaded before the badges came, and saving it whole would erase them.
    form.bio = "Writes about engines".into();
    match form.save_checked(&client).await {
        Err(error) if error.kind() == ErrorKind::Conflict => {
            println!("The stale form was refused: {error}");
            Profile::update("ada").set(Profile::BIO, form.bio).apply(&client).await?;
        }
        outcome => outcome?,
    }

    let profile = Profile::load(&client, "ada").await?.ok_or("the profile is gone")?;
    println!("{profile:#?}");
    assert_eq!(profile.badges.len(), 3);
    Ok(())
}
