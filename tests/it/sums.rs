//! Counters in aggregate families.

use bigtable_entity::Counter;
use futures::future::try_join_all;

use crate::support::*;

on_both_servers!(
    concurrent_adds_are_exact_and_keep_one_cell,
    a_sum_is_not_saved_and_makes_nothing_exist,
    a_cell_at_another_timestamp_does_not_decode,
    the_familys_type_is_created_and_compared,
);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "pages", family = "p")]
struct Page {
    #[row_key]
    url: String,
    #[latest_only]
    title: String,
    #[bigtable(family = "totals", sum)]
    views: Counter,
}

#[derive(BigtableEntity, Debug)]
#[bigtable(table = "pages", family = "totals")]
struct Views {
    #[row_key]
    url: String,
    #[bigtable(sum)]
    views: Counter,
}

fn view(url: &str) -> bigtable_entity::Update<Views> {
    Views::update(url).add(Views::VIEWS, 1)
}

async fn views(client: &Client, url: &str) -> Outcome<i64> {
    Ok(Views::load(client, url).await?.ok_or("no views")?.views.get())
}

/// Has each of 32 tasks add 1 to `url` this many times, and gives how many adds succeeded and how
/// many have an unknown outcome.
async fn add_concurrently(
    client: &Client,
    url: &'static str,
    each: usize,
    in_bulk: bool,
) -> Outcome<(i64, i64)> {
    let task = |client: Client| async move {
        let mut failures = Vec::new();
        if in_bulk {
            let failed = Views::upsert_all(&client, (0..each).map(|_| view(url))).await.err();
            failures.extend(
                failed
                    .iter()
                    .flat_map(|error| error.failures())
                    .map(|failure| failure.error.kind()),
            );
        } else {
            for _ in 0..each {
                failures.extend(view(url).upsert(&client).await.err().map(|error| error.kind()));
            }
        }
        assert!(failures.iter().all(|kind| *kind == ErrorKind::OutcomeUnknown), "{failures:?}");
        failures.len()
    };
    let tasks = (0..32).map(|_| tokio::spawn(task(client.clone())));
    let unknown: usize = try_join_all(tasks).await?.into_iter().sum();
    Ok(((32 * each - unknown) as i64, unknown as i64))
}

async fn concurrent_adds_are_exact_and_keep_one_cell(server: &TestServer) -> Outcome {
    let client = ready::<Views>(server).await?;
    for (url, in_bulk) in [("singly", false), ("bulk", true)] {
        assert_eq!(add_concurrently(&client, url, 1000, in_bulk).await?, (32_000, 0));
        assert_eq!(
            server.cells("pages", url).await?,
            [Cell::new("totals", "views", 0, 32_000_i64.to_be_bytes())]
        );
    }
    Ok(())
}

#[tokio::test]
async fn with_lost_replies_the_total_is_bounded_under_any_routing() -> Outcome {
    let server = TestServer::start().await?;
    let client = ready::<Views>(&server).await?;
    server.route_multi_cluster("")?;
    let mut random = fastrand::Rng::with_seed(5);
    server.inject_with(move |call| match random.u8(..12) {
        _ if call.rpc == Rpc::ReadRows => None,
        0 => Some(Fault::LoseReply),
        1 => Some(Fault::ResetStream),
        2 => Some(Fault::RefuseStream),
        _ => None,
    })?;
    for (url, each, in_bulk) in [("singly", 100, false), ("bulk", 1000, true)] {
        let (succeeded, unknown) = add_concurrently(&client, url, each, in_bulk).await?;
        assert!(succeeded > 0 && unknown > 0);
        assert!((succeeded..=succeeded + unknown).contains(&views(&client, url).await?));
    }
    assert!(server.put("pages", "bulk", Cell::new("totals", "views", 0, [0; 8])).await.is_err());
    Ok(())
}

#[tokio::test]
async fn an_add_carries_a_token_and_is_not_sent_twice() -> Outcome {
    let (server, client) = watched::<Views>().await?;
    server.inject(Rpc::MutateRow, Fault::LoseReply)?;
    fails(view("a").upsert(&client).await, ErrorKind::OutcomeUnknown, &[]);
    let sent = requests::<proto::MutateRowRequest>(&server)?;
    assert!(
        matches!(&sent[..], [only] if only.idempotency.as_ref().is_some_and(|id| id.token.len() >= 8))
    );
    assert_eq!(views(&client, "a").await?, 1);
    Ok(())
}

async fn a_sum_is_not_saved_and_makes_nothing_exist(server: &TestServer) -> Outcome {
    let client = ready::<Page>(server).await?;
    let page = |views: i64| Page { url: "a".into(), title: "t".into(), views: views.into() };
    Page::update("a").add(Page::VIEWS, 5).at(time(7)).upsert(&client).await?;
    assert_eq!(Page::load(&client, "a").await?, None);
    fails(Page::update("a").add(Page::VIEWS, 1).apply(&client).await, ErrorKind::NotFound, &[]);

    page(99).create(&client).await?;
    Page::update("a")
        .set(Page::TITLE, "t")
        .add(Page::VIEWS, -8)
        .when(Page::VIEWS.gt(-1))
        .apply(&client)
        .await?;
    assert_eq!(Page::load(&client, "a").await?, Some(page(-3)));
    assert_eq!(
        server.cells("pages", "a").await?[1],
        Cell::new("totals", "views", 0, (-3_i64).to_be_bytes())
    );
    Ok(())
}

async fn a_cell_at_another_timestamp_does_not_decode(server: &TestServer) -> Outcome {
    use proto::value::Kind;
    #[derive(BigtableEntity, PartialEq)]
    #[bigtable(table = "pages", family = "totals")]
    struct Buckets {
        #[row_key]
        url: String,
        #[bigtable(read_only)]
        views: i64,
    }
    let client = ready::<Views>(server).await?;
    let value = |kind| Some(proto::Value { kind: Some(kind), ..Default::default() });
    let add = proto::mutation::AddToCell {
        family_name: "totals".into(),
        column_qualifier: value(Kind::RawValue("views".into())),
        timestamp: value(Kind::RawTimestampMicros(5000)),
        input: value(Kind::IntValue(4)),
    };
    let add = proto::Mutation { mutation: Some(proto::mutation::Mutation::AddToCell(add)) };
    client.table("pages")?.mutate_row("a", [add]).await?;
    view("a").upsert(&client).await?;
    fails(
        Views::load(&client, "a").await,
        ErrorKind::Decode,
        &["`Views::views`", "another timestamp", "`history`"],
    );

    Buckets::check_table(&client).await?;
    let buckets = Buckets::history(&client, "a", Buckets::VIEWS, 9).await?;
    assert_eq!(buckets.iter().map(|bucket| bucket.value).collect::<Vec<_>>(), [4, 1]);
    Ok(())
}

async fn the_familys_type_is_created_and_compared(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "pages", family = "totals")]
    struct Plain {
        #[row_key]
        url: String,
        views: i64,
    }
    create_table(server, "pages", &[("p", None)]).await?;
    let client = ready::<Page>(server).await?;
    Views::check_table(&client).await?;
    fails(
        Plain::check_table(&client).await,
        ErrorKind::SchemaMismatch,
        &["`totals` is an aggregate family"],
    );

    create_table(server, "plain", &[("totals", None)]).await?;
    let elsewhere = Views::ensure_table(&client.with_table::<Views>("plain"));
    fails(elsewhere.await, ErrorKind::SchemaMismatch, &["not an aggregate family"]);
    Ok(())
}
