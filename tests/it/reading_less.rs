//! A scan's `keys`, `count` and `parallel`, and the bridge from rows without a struct.

use futures::{StreamExt, TryStreamExt};

use crate::support::*;

on_both_servers!(parallel_gives_each_entity_once, rows_without_a_struct_become_entities);

async fn parallel_gives_each_entity_once(server: &TestServer) -> Outcome {
    let client = ready::<Reading>(server).await?;
    Reading::save_all(&client, readings("t", 0..500)).await?;
    let scan = Reading::scan(&client).range(("t", 10)..).filter(Reading::VALUE.lt(4000));
    for width in [1, 3, 100] {
        let mut found: Vec<_> = scan.clone().parallel(width).try_collect().await?;
        found.sort_by_key(|reading| reading.number);
        assert_eq!(found, readings("t", 10..400));
    }
    assert_eq!(scan.clone().count().await?, 390);
    assert_eq!(
        keys_of(scan.clone().reverse().limit(2).keys()).await?,
        [("t".into(), 399), ("t".into(), 398)]
    );
    fails(
        scan.clone().parallel(0).try_collect::<Vec<_>>().await,
        ErrorKind::InvalidInput,
        &["at least 1"],
    );
    fails(
        scan.limit(5).parallel(2).try_collect::<Vec<_>>().await,
        ErrorKind::InvalidInput,
        &["limit"],
    );
    Ok(())
}

async fn rows_without_a_struct_become_entities(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let pro = User { plan: "pro".into(), ..user("ada", "a") };
    user("ada", "a").save(&client).await?;
    server.advance(millis(1));
    pro.save(&client).await?;
    server.put("users", "grace", Cell::new("profile", "other", 0, "")).await?;

    for (id, expected) in [("ada", Some(pro)), ("grace", None)] {
        let row = client.table("users")?.read_row(User::row_key(id)?, None).await?;
        assert_eq!(User::from_row(&row.ok_or("no row")?)?, expected);
    }
    Ok(())
}

#[tokio::test]
async fn parallel_resumes_shards_goes_past_bad_rows_and_ends_at_a_failure() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    Reading::save_all(&client, readings("t", 0..200)).await?;
    server
        .put(
            "readings",
            Reading::row_key(("t", 50))?,
            Cell::new("r", "value", i64::MAX / 1000 * 1000, "x"),
        )
        .await?;
    for cut in [1, 7, 20] {
        server.inject(Rpc::ReadRows, Fault::CutStream(cut))?;
    }
    let items: Vec<_> = Reading::scan(&client).parallel(4).collect().await;
    let mut numbers: Vec<_> = items.iter().flatten().map(|reading| reading.number).collect();
    numbers.sort_unstable();
    assert_eq!((items.len(), numbers), (200, (0..50).chain(51..200).collect()));

    server.inject(Rpc::ReadRows, Fault::Fail(Code::PermissionDenied))?;
    let mut items: Vec<_> = Reading::scan(&client).parallel(4).collect().await;
    let error = fails(items.pop().ok_or("no item")?, ErrorKind::PermissionDenied, &[]);
    assert_eq!(error.cursor(), None);
    Ok(())
}

#[tokio::test]
async fn a_page_ends_before_a_row_that_is_too_large_and_its_cursor_leads_past_it() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    let blobs = [("a", 1), ("b", 5000), ("c", 1)]
        .map(|(key, size)| Blob { key: key.into(), data: vec![0; size] });
    Blob::save_all(&client, &blobs).await?;
    server.limit_row_size(1000)?;
    let first = Blob::scan(&client).page(10).await?;
    assert_eq!(first.items, blobs[..1]);
    let error =
        fails(Blob::scan(&client).after(first.next).page(10).await, ErrorKind::Service, &[]);
    assert_eq!(
        Blob::scan(&client).after(error.cursor().cloned()).page(10).await?.items,
        blobs[2..]
    );
    Ok(())
}

#[tokio::test]
async fn a_filtered_scans_shard_is_not_read_without_a_filter() -> Outcome {
    let (_server, client) = watched::<User>().await?;
    User::save_all(&client, [user("a", "a@example.com"), user("b", "b@example.com")]).await?;
    let filtered = User::scan(&client).filter(User::EMAIL.starts_with("a"));
    let mut found = 0;
    for shard in filtered.clone().shards().await? {
        let shard: bigtable_entity::Shard = shard.to_string().parse()?;
        found += filtered.clone().shard(shard.clone()).count().await?;
        fails(
            User::scan(&client).shard(shard).count().await,
            ErrorKind::InvalidInput,
            &["`filter`"],
        );
    }
    assert_eq!(found, 1);
    Ok(())
}
