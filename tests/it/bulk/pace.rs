//! How fast a bulk write goes, in simulated time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bigtable_entity_testkit::{Capacity, Link};
use prost::Message;
use tokio::time::{Instant, sleep};

use super::{endless, simulated};
use crate::support::*;

/// Acknowledges each full batch and stores nothing.
fn discard_writes(server: &TestServer) -> Outcome {
    let entry =
        |index| proto::mutate_rows_response::Entry { index, status: Some(Default::default()) };
    let response =
        proto::MutateRowsResponse { entries: (0..100).map(entry).collect(), rate_limit_info: None };
    let reply = RawReply::grpc([response.encode_to_vec()], &Status::ok(""));
    Ok(server.inject_with(move |_| Some(reply.clone().into()))?)
}

#[tokio::test(start_paused = true)]
async fn reaches_half_a_million_rows_a_second_across_20_ms() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.set_link(Link::default().delay(millis(20)))?;
    discard_writes(&server)?;
    let (mut up_to_speed, mut most_outstanding) = (None, 0);
    let job = Reading::delete_rows(&client, (0..150_000).map(|number| ("t", number))).on_progress(
        |so_far| {
            up_to_speed = up_to_speed.or((so_far.written >= 50_000).then(Instant::now));
            most_outstanding = most_outstanding.max(so_far.consumed - so_far.written);
        },
    );
    job.await?;
    let took = up_to_speed.ok_or("no progress")?.elapsed();
    assert!(took <= millis(200), "the last 100,000 rows took {took:?}");
    assert!(most_outstanding <= 20_100, "{most_outstanding}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn fills_a_small_cluster_and_keeps_its_queue_short() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.set_link(Link::default().delay(millis(10)))?;
    server.set_capacity(Capacity::rows_per_second(10_000))?;
    let (start, mut longest_queue) = (Instant::now(), Duration::ZERO);
    let job = Reading::delete_rows(&client, (0..30_000).map(|number| ("t", number))).on_progress(
        |so_far| {
            if so_far.written > 10_000 {
                longest_queue = longest_queue.max(server.backlog().unwrap_or(Duration::MAX));
            }
        },
    );
    job.await?;
    assert!(start.elapsed() < millis(3500), "{:?}", start.elapsed());
    assert!(longest_queue <= millis(60), "{longest_queue:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn stores_large_rows_across_a_slow_link() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    server.set_link(Link::default().delay(millis(20)).bytes_per_second(500_000))?;
    let blobs =
        (0..1000_u32).map(|key| Blob { key: key.to_be_bytes().into(), data: vec![0; 40_000] });
    Blob::save_all(&client, blobs).await?;
    assert_eq!(server.take_calls()?.iter().map(Call::rows).sum::<usize>(), 1000, "none went twice");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn large_rows_take_bounded_memory() -> Outcome {
    const ROW: usize = 1 << 20;
    let server = TestServer::start_paused().await?;
    let client = ready::<Blob>(&server).await?;
    server.set_link(Link::default().delay(millis(1000)))?;
    let mut most_outstanding = 0;
    let blobs = (0..100).map(|key| Blob { key: vec![key], data: vec![0; ROW] });
    let job = Blob::save_all(&client, blobs).on_progress(|so_far| {
        most_outstanding = most_outstanding.max(so_far.consumed - so_far.written);
    });
    job.await?;
    assert!((8 << 20..32 << 20).contains(&(most_outstanding * ROW)), "{most_outstanding}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn concurrency_caps_the_requests_in_flight() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.set_capacity(Capacity::calls_per_second(1))?;
    tokio::select! {
        ended = Reading::save_all(&client, endless()).concurrency(3) => panic!("{ended:?}"),
        () = sleep(millis(500)) => assert_eq!(server.take_calls()?.len(), 3),
    }

    server.set_capacity(Capacity::UNLIMITED)?;
    server.set_link(Link::default().delay(millis(100)))?;
    let start = Instant::now();
    Reading::save_all(&client, readings("t", 0..3000)).concurrency(3).await?;
    assert!((1000..1400).contains(&start.elapsed().as_millis()), "{:?}", start.elapsed());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn rows_per_second_spreads_the_rows_over_time() -> Outcome {
    for rate in [3, 250, 4000] {
        let (server, client) = simulated::<Reading>().await?;
        let (start, seen) = (Instant::now(), Arc::new(AtomicUsize::new(0)));
        let in_first_second = seen.clone();
        server.inject_with(move |call| {
            if start.elapsed() < millis(1000) {
                in_first_second.fetch_add(call.rows(), Ordering::Relaxed);
            }
            None
        })?;
        Reading::save_all(&client, endless().take(2 * rate)).rows_per_second(rate as u32).await?;
        assert!(seen.load(Ordering::Relaxed) <= rate);
        assert!(
            (1650..2050).contains(&start.elapsed().as_millis()),
            "{rate}: {:?}",
            start.elapsed()
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_cap_of_zero_is_refused() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    let job = || Reading::save_all(&client, endless());
    fails(
        job().concurrency(0).await.map_err(Error::from),
        ErrorKind::InvalidInput,
        &["concurrency(0)"],
    );
    fails(
        job().rows_per_second(0).await.map_err(Error::from),
        ErrorKind::InvalidInput,
        &["at least 1"],
    );
    assert!(server.take_calls()?.is_empty());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn waiting_for_the_rate_uses_none_of_a_batchs_time() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.inject_with(|call| {
        super::mentions(call, "poison").then_some(Fault::Fail(Code::InvalidArgument))
    })?;
    let mut all = readings("t", 0..300);
    all[70].unit = "poison".into();
    let saved =
        Reading::save_all(&client.with_timeout(millis(200)), &all).rows_per_second(100).await;
    assert_eq!(saved.err().ok_or("it succeeded")?.failures().len(), 1);
    Ok(())
}
