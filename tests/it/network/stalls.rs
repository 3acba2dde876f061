//! Replies that stop, told apart from replies that are only slow.

use bigtable_entity_testkit::Gate;
use futures::StreamExt;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_stalled_load_is_answered_by_another_attempt() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    for stalls in [1, 2] {
        (0..stalls).try_for_each(|_| server.inject(Rpc::ReadRows, Fault::Stall))?;
        let (loaded, took) = timed(User::load(&client.with_timeout(seconds(3)), "ada")).await;
        assert!(loaded?.is_none() && took < seconds(stalls) + millis(100), "{took:?}");
        assert_eq!(server.take_calls()?.len() as u64, stalls + 1);
        eventually("the stalled attempts are cancelled", || Ok(server.open_calls()? == 0)).await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_load_that_needs_most_of_its_timeout_gets_it() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let gate = Gate::default();
    server.inject(Rpc::ReadRows, Fault::Hold(gate.clone()))?;
    server.inject_with(|_| Some(Fault::Stall))?;
    let load = tokio::spawn(User::load(&client.with_timeout(seconds(3)), "ada"));
    sleep(millis(2800)).await;
    gate.open();
    assert_eq!(load.await??, None);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_large_slow_reply_gets_through_in_one_attempt() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    let blob = Blob { key: b"k".into(), data: vec![7; 2 << 20] };
    blob.save(&client).await?;
    server.take_calls()?;
    server.set_link(Link::default().bytes_per_second(800_000))?;
    assert!(Blob::load(&client.with_timeout(seconds(3)), "k").await? == Some(blob.clone()));
    // For a scan, the timeout is only for progress.
    assert!(collect(Blob::scan(&client.with_timeout(seconds(1)))).await? == [blob]);
    assert_eq!(server.take_calls()?.len(), 2);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_write_is_never_cut_short() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.inject(Rpc::MutateRow, Fault::Stall)?;
    let (saved, took) = timed(user("ada", "a").save(&client)).await;
    fails(saved, ErrorKind::Timeout, &["with_timeout"]);
    assert!(took >= seconds(60) && server.take_calls()?.len() == 1);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_scan_resumes_after_a_stall_and_its_last_error_has_a_cursor() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    Blob::save_all(&client, large_blobs(16)).await?;
    server.take_calls()?;
    let client = client.with_timeout(seconds(3));
    let mut scan = Blob::scan(&client).limit(15).stream().map(|blob| blob.map(|blob| blob.key[0]));
    let mut keys = vec![scan.next().await.ok_or("no row")??];

    server.set_link_of(connections_used(&server)?[0], Link::black_hole())?;
    while keys.len() < 7 {
        keys.push(scan.next().await.ok_or("no row")??);
    }
    server.set_link_of(connections_used(&server)?[0], Link::black_hole())?;
    server.inject_with(|_| Some(Fault::Stall))?;
    let began = Instant::now();
    let error = loop {
        match scan.next().await.ok_or("no error")? {
            Ok(key) => keys.push(key),
            Err(error) => break error,
        }
    };
    assert!(error.kind() == ErrorKind::Timeout && began.elapsed() < millis(3100), "{error}");
    assert!(scan.next().await.is_none());

    server.inject_with(|_| None)?;
    let rest = collect(Blob::scan(&client).after(error.cursor().cloned())).await?;
    keys.extend(rest.iter().map(|blob| blob.key[0]));
    assert_eq!(keys, Vec::from_iter(1..=15));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_scan_waits_five_minutes_for_progress() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.inject_with(|_| Some(Fault::Stall))?;
    let (scanned, took) = timed(collect(User::scan(&client))).await;
    assert_eq!(fails(scanned, ErrorKind::Timeout, &[]).cursor(), None);
    assert_eq!((took.as_secs(), server.take_calls()?.len()), (300, 4));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn sampling_keys_may_take_longer_than_other_calls() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let gate = Gate::default();
    server.inject(Rpc::SampleRowKeys, Fault::Hold(gate.clone()))?;
    let shards = tokio::spawn(User::scan(&client).shards());
    sleep(seconds(75)).await;
    gate.open();
    assert_eq!((shards.await??.len(), server.take_calls()?.len()), (1, 1));
    Ok(())
}
