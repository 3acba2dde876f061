//! Scans, pages and shards.

use std::ops::Bound;

use bigtable_entity::{Cursor, Shard};
use proto::row_range::StartKey;

use crate::support::*;

on_both_servers!(
    a_prefix_is_whole_parts,
    raw_prefixes_end_where_they_should,
    ranges_take_keys_or_first_parts,
    plain_parts_cannot_be_ranged_over,
    a_corrupt_row_is_one_error,
    pages_end_exactly,
    a_cursor_stays_inside_its_scan,
    shards_cover_a_scan_once,
);

async fn tenants(server: &TestServer) -> Outcome<Client> {
    let client = ready::<Reading>(server).await?;
    Reading::save_all(&client, ["a", "ab", "b"].map(|tenant| readings(tenant, 0..5)).concat())
        .await?;
    Ok(client)
}

async fn a_prefix_is_whole_parts(server: &TestServer) -> Outcome {
    let client = tenants(server).await?;
    let scan = || Reading::scan(&client);
    assert_eq!(collect(scan().prefix(("a",))).await?, readings("a", 0..5));
    assert_eq!(collect(scan().prefix(("a", 3))).await?, readings("a", [3]));
    assert_eq!(collect(scan().prefix(("a",)).reverse().limit(2)).await?, readings("a", [4, 3]));
    assert_eq!(collect(scan().raw_prefix("a")).await?.len(), 10);
    fails(collect(scan().prefix(("a#",))).await, ErrorKind::InvalidInput, &["`#`"]);
    Ok(())
}

async fn raw_prefixes_end_where_they_should(server: &TestServer) -> Outcome {
    let client = ready::<Blob>(server).await?;
    let keys: [&[u8]; 8] =
        [&[0], &[1, 0xfe], &[1, 0xff], &[1, 0xff, 0], &[2], &[0xfe], &[0xff], &[0xff; 4096]];
    Blob::save_all(&client, keys.map(|key| Blob { key: key.into(), data: Vec::new() })).await?;
    for (prefix, wanted) in
        [(&[1, 0xff][..], &keys[2..4]), (&[0xff], &keys[6..]), (&[0], &keys[..1]), (&[], &keys[..])]
    {
        let found = collect(Blob::scan(&client).raw_prefix(prefix)).await?;
        assert_eq!(found.iter().map(|blob| &blob.key[..]).collect::<Vec<_>>(), wanted);
    }
    assert_eq!(collect(Blob::scan(&client).range(keys[7]..=keys[7])).await?.len(), 1);
    assert_eq!(
        collect(Blob::scan(&client).range((Bound::Excluded(keys[7]), Bound::Unbounded))).await?,
        []
    );
    Ok(())
}

async fn ranges_take_keys_or_first_parts(server: &TestServer) -> Outcome {
    let client = tenants(server).await?;
    let scan = || Reading::scan(&client);
    assert_eq!(collect(scan().range(("a", 1)..("a", 3))).await?, readings("a", 1..3));
    assert_eq!(
        collect(scan().range(("a", 1)..=("a", 3)).reverse()).await?,
        readings("a", [3, 2, 1])
    );
    assert_eq!(collect(scan().prefix(("ab",)).range(("ab", 3)..)).await?, readings("ab", 3..5));
    assert_eq!(collect(scan().range(..("ab",))).await?, readings("a", 0..5));
    assert_eq!(
        collect(scan().range(("ab",)..=("b",))).await?,
        [readings("ab", 0..5), readings("b", 0..5)].concat()
    );
    Ok(())
}

async fn plain_parts_cannot_be_ranged_over(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "plain", family = "f", key = "{user:plain}#{day}")]
    struct Visit {
        #[row_key]
        user: u32,
        #[row_key]
        day: u8,
        seen: bool,
    }
    let client = ready::<Visit>(server).await?;
    let visit = |user, day| Visit { user, day, seen: true };
    Visit::save_all(&client, [visit(9, 1), visit(9, 2), visit(10, 1), visit(90, 1)]).await?;
    let scan = || Visit::scan(&client);
    for ranged in [scan().range((9,)..(10,)), scan().range((1,)..(9,)), scan().range((9, 2)..)] {
        fails(collect(ranged).await, ErrorKind::InvalidInput, &["plain"]);
    }
    assert_eq!(collect(scan().prefix((9,))).await?, [visit(9, 1), visit(9, 2)]);
    assert_eq!(collect(scan().range((9, 2)..(9, 5))).await?, [visit(9, 2)]);
    assert_eq!(collect(scan().range((9, 2)..).prefix((9,))).await?, [visit(9, 2)]);
    Ok(())
}

async fn a_corrupt_row_is_one_error(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    User::save_all(&client, ["a", "c"].map(|id| user(id, "x"))).await?;
    server.put("users", "b", Cell::new("profile", "plan", 0, "no email")).await?;

    let mut stream = User::scan(&client).stream();
    assert_eq!(stream.next().await.transpose()?, Some(user("a", "x")));
    fails(stream.next().await.transpose(), ErrorKind::Decode, &["row `b`"]);
    assert_eq!(stream.next().await.transpose()?, Some(user("c", "x")));
    assert!(stream.next().await.is_none() && stream.next().await.is_none());

    let first = User::scan(&client).page(10).await?;
    assert_eq!(first.items, [user("a", "x")]);
    let error = fails(
        User::scan(&client).after(first.next).page(10).await,
        ErrorKind::Decode,
        &["row `b`"],
    );
    let last = User::scan(&client).after(error.cursor().cloned()).page(10).await?;
    assert_eq!((last.items, last.next), (vec![user("c", "x")], None));
    Ok(())
}

async fn pages_end_exactly(server: &TestServer) -> Outcome {
    let client = tenants(server).await?;
    for (limit, sizes) in [(usize::MAX, vec![5, 5, 5]), (12, vec![5, 5, 2]), (10, vec![5, 5])] {
        let (mut cursor, mut found) = (None::<Cursor>, Vec::new());
        loop {
            let page = Reading::scan(&client).reverse().limit(limit).after(cursor).page(5).await?;
            found.push(page.items.len());
            let Some(next) = page.next else { break };
            assert!(
                next.to_string()
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            );
            assert_eq!(next.to_string().parse::<Cursor>()?, next);
            cursor = serde_json::from_str(&serde_json::to_string(&next)?)?;
        }
        assert_eq!(found, sizes);
    }
    assert_eq!(Reading::scan(&client).page(usize::MAX).await?.items.len(), 15);
    fails(Reading::scan(&client).page(0).await, ErrorKind::InvalidInput, &["at least 1"]);
    Ok(())
}

async fn a_cursor_stays_inside_its_scan(server: &TestServer) -> Outcome {
    let client = tenants(server).await?;
    let cursor_of =
        async |tenant| Outcome::Ok(Reading::scan(&client).prefix((tenant,)).page(1).await?.next);
    let (before, beyond) = (cursor_of("a").await?, cursor_of("b").await?);
    let middle = || Reading::scan(&client).prefix(("ab",));
    assert_eq!(collect(middle().after(before.clone())).await?, readings("ab", 0..5));
    assert_eq!(collect(middle().after(beyond.clone())).await?, []);
    fails(collect(middle().after(before).reverse()).await, ErrorKind::InvalidInput, &["reverse()"]);
    let cursor_of = async |tenant| {
        Outcome::Ok(Reading::scan(&client).prefix((tenant,)).reverse().page(1).await?.next)
    };
    let (before, beyond) = (cursor_of("a").await?, cursor_of("b").await?);
    assert_eq!(collect(middle().after(before).reverse()).await?, []);
    assert_eq!(collect(middle().after(beyond).reverse()).await?, readings("ab", (0..5).rev()));

    let shard = middle().shards().await?[0].to_string();
    for text in ["", "not a cursor!", "AAAA", &"A".repeat(1 << 20), &shard] {
        fails(text.parse::<Cursor>(), ErrorKind::InvalidInput, &["not a cursor"]);
    }
    Ok(())
}

async fn shards_cover_a_scan_once(server: &TestServer) -> Outcome {
    let client = ready::<Reading>(server).await?;
    Reading::save_all(&client, ["a", "b", "c"].map(|tenant| readings(tenant, 0..2000)).concat())
        .await?;
    let scan = Reading::scan(&client).prefix(("b",)).reverse();
    let shards: Vec<Shard> =
        serde_json::from_str(&serde_json::to_string(&scan.clone().shards().await?)?)?;
    assert!(shards.len() > 1);
    let pieces = futures::future::try_join_all(
        shards.into_iter().map(|shard| collect(Reading::scan(&client).shard(shard))),
    )
    .await?;
    assert_eq!(pieces.concat(), readings("b", (0..2000).rev()));
    fails(scan.limit(5).shards().await, ErrorKind::InvalidInput, &["limit"]);
    Ok(())
}

#[tokio::test]
async fn a_scan_of_nothing_sends_nothing() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    let scan = || Reading::scan(&client);
    let just_after = (Bound::Excluded(("a", 1)), Bound::Included(("a", 1)));
    let empty = [
        scan().range(("a", 1)..("a", 1)),
        scan().range(("b",)..("a",)),
        scan().range(just_after),
        scan().prefix(("a",)).prefix(("b",)),
    ];
    for scan in empty {
        assert_eq!(scan.clone().page(5).await?.items, []);
        assert_eq!(scan.clone().shards().await?, []);
        assert_eq!(collect(scan).await?, []);
    }
    assert_eq!(collect(scan().limit(0)).await?, []);
    assert_eq!(collect(Blob::scan(&client).range(..b"")).await?, []);
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}

#[tokio::test]
async fn a_failure_inside_a_row_resumes_exactly() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    Reading::save_all(&client, readings("t", 0..9)).await?;
    server.take_calls()?;
    // Each row is two chunks.
    server.inject(Rpc::ReadRows, Fault::CutStream(5))?;
    let (mut stream, mut found) =
        (Reading::scan(&client.with_timeout(millis(60_000))).limit(4).stream(), Vec::new());
    while let Some(reading) = stream.next().await {
        found.push(reading?);
        // A slow consumer does not use up the deadline.
        skip_time(millis(100_000)).await;
    }
    assert_eq!(found, readings("t", 0..4));
    assert_eq!(
        resumptions(&server)?,
        [(None, 4), (Some(StartKey::StartKeyOpen(b"t#0000000000000000001".into())), 2)]
    );
    Ok(())
}

fn resumptions(server: &TestServer) -> Outcome<Vec<(Option<StartKey>, i64)>> {
    let start = |request: &proto::ReadRowsRequest| {
        request.rows.as_ref()?.row_ranges.first()?.start_key.clone()
    };
    Ok(requests(server)?.iter().map(|request| (start(request), request.rows_limit)).collect())
}

#[tokio::test]
async fn resumes_after_the_last_scanned_key() -> Outcome {
    let (server, client) = watched::<User>().await?;
    server.put("users", "filtered-out", Cell::new("profile", "other", 0, "")).await?;
    server.inject(Rpc::ReadRows, Fault::CutStream(1))?;
    assert_eq!(collect(User::scan(&client)).await?, []);
    assert_eq!(
        resumptions(&server)?,
        [(None, 0), (Some(StartKey::StartKeyOpen(b"filtered-out".into())), 0)]
    );
    Ok(())
}

#[tokio::test]
async fn rows_of_another_layout_neither_count_nor_cost_a_request_each() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    for number in 0..500 {
        server.put("readings", format!("s#{number}"), Cell::new("r", "unit", 0, "")).await?;
    }
    Reading::save_all(&client, readings("t", 0..900)).await?;
    server.take_calls()?;
    assert_eq!(
        collect(Reading::scan(&client).skip_other_keys().limit(1)).await?,
        readings("t", [0])
    );
    assert!(server.take_calls()?.len() <= 10);
    Ok(())
}

#[tokio::test]
async fn a_scan_recovers_while_its_reader_is_busy() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    Reading::save_all(&client, readings("t", 0..3)).await?;
    server.take_calls()?;
    server.inject(Rpc::ReadRows, Fault::Fail(Code::Unavailable))?;

    let mut stream = Reading::scan(&client).stream();
    assert!(futures::FutureExt::now_or_never(stream.next()).is_none());
    let mut calls = 0;
    eventually("the scan is retried", || {
        calls += server.take_calls()?.len();
        Ok(calls == 2 && server.open_calls()? == 0)
    })
    .await?;
    tokio::time::sleep(millis(20)).await;
    skip_time(std::time::Duration::from_secs(600)).await;
    assert_eq!(futures::TryStreamExt::try_collect::<Vec<_>>(stream).await?, readings("t", 0..3));
    Ok(())
}
