//! Counters.

use crate::support::*;

on_both_servers!(only_increment_changes_a_count, a_cell_of_text_is_not_incremented);

async fn only_increment_changes_a_count(server: &TestServer) -> Outcome {
    let client = ready::<WebPage>(server).await?;
    let page = |visits: i64| WebPage { url: "u".into(), title: "t".into(), visits: visits.into() };
    assert_eq!(WebPage::increment(&client, "u", WebPage::VISITS, 5).await?, 5);
    assert!(!WebPage::exists(&client, "u").await?, "a count alone is no entity");

    page(99).create(&client).await?;
    assert_eq!(WebPage::increment(&client, "u", WebPage::VISITS, -7).await?, -2);
    WebPage::save_all(&client, [page(99)]).await?;
    WebPage::update("u")
        .set(WebPage::TITLE, "t")
        .when_eq(WebPage::VISITS, -2)
        .apply(&client)
        .await?;
    assert_eq!(WebPage::load(&client, "u").await?, Some(page(-2)));

    WebPage::delete_columns(&client, "u").await?;
    page(99).save(&client).await?;
    assert_eq!(WebPage::load(&client, "u").await?, Some(page(0)));
    Ok(())
}

async fn a_cell_of_text_is_not_incremented(server: &TestServer) -> Outcome {
    let client = ready::<WebPage>(server).await?;
    server.put("pages", "u", Cell::new("n", "visits", 0, "1")).await?;
    let words = ["nothing was incremented", "`n:visits`", "8 big-endian bytes", "found 1 byte"];
    fails(WebPage::increment(&client, "u", WebPage::VISITS, 1).await, ErrorKind::Decode, &words);
    assert_eq!(stored(server, "pages", "u").await?, ["n:visits=1"]);
    Ok(())
}

#[tokio::test]
async fn a_lost_reply_is_counted_at_most_once() -> Outcome {
    let (server, client) = watched::<WebPage>().await?;
    for fault in [Fault::LoseReply, Fault::Fail(Code::Unavailable)] {
        server.inject(Rpc::ReadModifyWriteRow, fault)?;
        fails(
            WebPage::increment(&client, "u", WebPage::VISITS, 1).await,
            ErrorKind::OutcomeUnknown,
            &[],
        );
    }
    assert_eq!(server.take_calls()?.len(), 2);
    assert_eq!(WebPage::increment(&client, "u", WebPage::VISITS, 0).await?, 1);
    Ok(())
}
