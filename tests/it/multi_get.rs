//! Loads by many keys.

use bigtable_entity_testkit::{Capacity, Link};
use tokio::time::Instant;

use crate::bulk::{mentions, simulated};
use crate::support::*;

on_both_servers!(gives_results_in_the_keys_order, each_key_has_its_own_result);

async fn gives_results_in_the_keys_order(server: &TestServer) -> Outcome {
    let client = ready::<Reading>(server).await?;
    Reading::save_all(&client, readings("t", (0..3000).step_by(2))).await?;
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<_> = (0..2500).map(|_| ("t", random.i64(0..3000))).collect();
    let wanted: Vec<_> =
        keys.iter().map(|&(_, number)| (number % 2 == 0).then(|| reading("t", number))).collect();
    assert_eq!(Reading::load_many(&client, &keys).await?, wanted);
    Ok(())
}

async fn each_key_has_its_own_result(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    user("good", "a").save(&client).await?;
    server.put("users", "corrupt", Cell::new("profile", "plan", 0, "no email")).await?;
    let results = User::load_each(&client, ["corrupt", "", "good", "absent"]).await;
    let results: Vec<_> =
        results.into_iter().map(|result| result.map_err(|error| error.kind())).collect();
    assert_eq!(
        results,
        [
            Err(ErrorKind::Decode),
            Err(ErrorKind::InvalidInput),
            Ok(Some(user("good", "a"))),
            Ok(None)
        ]
    );

    fails(User::load_many(&client, ["good", "corrupt"]).await, ErrorKind::Decode, &["`corrupt`"]);
    fails(User::load_many(&client, &["good", ""]).await, ErrorKind::InvalidInput, &["key 1"]);
    Ok(())
}

fn keys_asked(server: &TestServer) -> Outcome<Vec<Vec<Vec<u8>>>> {
    Ok(requests::<proto::ReadRowsRequest>(server)?
        .into_iter()
        .map(|request| request.rows.unwrap_or_default().row_keys)
        .collect())
}

#[tokio::test]
async fn asks_for_each_key_once_and_for_no_keys_never() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    assert_eq!(Blob::load_many(&client, Vec::<Vec<u8>>::new()).await?, []);
    assert_eq!(server.take_calls()?.len(), 0);

    let longest_keys = (0..500).map(|number| vec![(number % 250) as u8; 4096]);
    assert_eq!(Blob::load_many(&client, longest_keys).await?.len(), 500);
    let mut sizes: Vec<_> = keys_asked(&server)?.iter().map(Vec::len).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [50, 100, 100]);
    Ok(())
}

#[tokio::test]
async fn a_broken_read_asks_only_for_what_is_left() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    let blobs = ["a", "c"].map(|key| Blob { key: key.into(), data: Vec::new() });
    Blob::save_all(&client, &blobs).await?;
    server.take_calls()?;

    server.inject(Rpc::ReadRows, Fault::CutStream(2))?;
    assert_eq!(Blob::load_many(&client, ["a", "c"]).await?, blobs.clone().map(Some));
    assert_eq!(server.take_calls()?.len(), 1);

    server.inject(Rpc::ReadRows, Fault::CutStream(1))?;
    assert_eq!(Blob::load_many(&client, ["c", "b", "a"]).await?.iter().flatten().count(), 2);
    assert_eq!(keys_asked(&server)?, [vec![b"a", b"b", b"c"], vec![b"b", b"c"]]);
    Ok(())
}

#[tokio::test]
async fn a_failed_request_is_never_reported_as_misses() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    server.inject_with(|_| Some(Fault::Fail(Code::PermissionDenied)))?;
    let results = Reading::load_each(&client, (0..5000).map(|number| ("t", number))).await;
    assert_eq!(
        results
            .iter()
            .filter(
                |result| matches!(result, Err(error) if error.kind() == ErrorKind::PermissionDenied)
            )
            .count(),
        5000
    );
    assert_eq!(server.take_calls()?.len(), 10);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn reaches_half_a_million_keys_a_second_across_20_ms() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    server.set_link(Link::default().delay(millis(20)))?;
    let (arrived, arrivals) = std::sync::mpsc::channel();
    server.inject_with(move |_| {
        arrived.send(Instant::now()).ok()?;
        Some(RawReply::grpc([], &Status::ok("")).into())
    })?;
    Blob::load_many(&client, (0..150_000_u32).map(|key| key.to_be_bytes().to_vec())).await?;
    let took = arrivals.try_iter().nth(500).ok_or("too few requests")?.elapsed();
    assert!(took <= millis(200), "the last 100,000 keys took {took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn keeps_a_small_clusters_queue_short() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.set_capacity(Capacity::rows_per_second(10_000))?;
    let (start, mut longest_queue) = (Instant::now(), millis(0));
    let mut job =
        std::pin::pin!(Reading::load_many(&client, (0..30_000).map(|number| ("t", number))));
    while tokio::time::timeout(millis(7), &mut job).await.is_err() {
        if start.elapsed() > millis(1000) {
            longest_queue = longest_queue.max(server.backlog()?);
        }
    }
    assert!((3000..3500).contains(&start.elapsed().as_millis()), "{:?}", start.elapsed());
    assert!(longest_queue <= millis(70), "{longest_queue:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_stalled_request_or_an_oversized_row_fails_only_its_own_keys() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    let key = |number: usize| format!("key{number:04}").into_bytes();
    let blob =
        |number| Blob { key: key(number), data: vec![0; if number == 150 { 99 } else { 1 }] };
    Blob::save_all(&client, (0..3000).map(blob)).await?;
    server.limit_row_size(50)?;
    server.set_capacity(Capacity::calls_per_second(10))?;
    server.inject_with(|call| mentions(call, "key0000").then_some(Fault::Stall))?;

    let results = Blob::load_each(&client.with_timeout(millis(2000)), (0..3000).map(key)).await;
    for (number, result) in results.into_iter().enumerate() {
        assert_eq!(
            result.ok(),
            (number >= 100 && number != 150).then(|| Some(blob(number))),
            "{number}"
        );
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn waits_out_overload() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    Reading::save_all(&client, readings("t", 0..2000)).await?;
    server.take_calls()?;
    let start = Instant::now();
    server.inject_with(move |_| {
        (start.elapsed() < millis(2000)).then_some(Fault::Fail(Code::ResourceExhausted))
    })?;
    let loaded = Reading::load_many(&client, (0..2000).map(|number| ("t", number))).await?;
    assert_eq!(loaded.into_iter().flatten().count(), 2000);
    assert!(server.take_calls()?.len() <= 20 + 100);
    Ok(())
}
