//! Counts page views in an aggregate family, which keeps one cell however often it changes.

use bigtable_entity::{BigtableEntity, Counter};
use bigtable_entity_testkit::TestServer;

#[derive(BigtableEntity, Debug)]
#[bigtable(table = "pages", family = "page")]
struct Page {
    #[row_key]
    url: String,
    #[latest_only]
    title: String,
    #[bigtable(family = "totals", sum)]
    views: Counter,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    Page::ensure_table(&client).await?;
    Page { url: "/home".into(), title: "Home".into(), views: Counter::default() }
        .save(&client)
        .await?;

    let view = || Page::update("/home").add(Page::VIEWS, 1);
    view().upsert(&client).await?;
    Page::upsert_all(&client, (0..9_999).map(|_| view())).await?;

    let page = Page::load(&client, "/home").await?.ok_or("the page is gone")?;
    println!("{} has {} views, in these cells:", page.title, page.views);
    for cell in server.cells("pages", "/home").await? {
        println!("  {cell}");
    }
    assert_eq!(page.views.get(), 10_000);
    Ok(())
}
