//! Bulk writes against a server that refuses, stalls or goes away.

use std::time::Duration;

use bigtable_entity_testkit::{Link, Outage};
use tokio::time::{Instant, sleep};

use super::{endless, failed, mentions, simulated};
use crate::support::*;

#[tokio::test(start_paused = true)]
async fn waits_out_two_seconds_of_refusals_without_a_burst() -> Outcome {
    for fault in [
        Fault::Fail(Code::ResourceExhausted),
        Fault::Fail(Code::Aborted),
        Fault::FailWith(Status::internal(
            "Authentication backend internal server error. Please retry",
        )),
        Fault::FailEntries(vec![Code::ResourceExhausted; 100]),
    ] {
        let ((server, client), start) = (simulated::<Reading>().await?, Instant::now());
        let refusal = fault.clone();
        server.inject_with(move |_| (start.elapsed() < millis(2000)).then(|| refusal.clone()))?;
        Reading::save_all(&client, readings("t", 0..2000)).await?;
        assert!(start.elapsed() < millis(5000), "{fault:?}: {:?}", start.elapsed());

        let sizes: Vec<_> = server.take_calls()?.iter().map(Call::rows).collect();
        assert!(sizes.iter().all(|size| *size == 100), "{fault:?} split a batch");
        assert!(sizes.len() - 20 <= 30, "{fault:?}: {} were refused", sizes.len() - 20);
        assert_eq!(server.rows("readings").await?.len(), 2000);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn lasting_overload_stops_the_job_and_is_named() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.inject_with(|_| Some(Fault::Fail(Code::ResourceExhausted)))?;
    let error = Reading::save_all(&client.with_timeout(millis(5000)), endless()).await.unwrap_err();
    assert_eq!(error.fatal().and_then(Error::code), Some(Code::ResourceExhausted));
    assert_eq!(error.failures().len(), error.consumed());
    assert!(server.take_calls()?.len() <= 40);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_error_that_names_no_cause_is_tried_three_times() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.inject(Rpc::MutateRows, Fault::Fail(Code::Internal))?;
    Reading::save_all(&client, readings("t", 0..100)).await?;

    server.take_calls()?;
    server.inject_with(|call| mentions(call, "cursed").then_some(Fault::Fail(Code::Internal)))?;
    let all = [readings("cursed", 0..100), readings("t", 0..200)].concat();
    let error = Reading::save_all(&client, all).await.unwrap_err();
    assert_eq!((error.failures().len(), error.fatal().is_some()), (100, false));
    assert_eq!(server.take_calls()?.len(), 3 + 2);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_stalled_batch_fails_only_its_own_rows() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.inject_with(|call| mentions(call, "stalled").then_some(Fault::Stall))?;
    let all = [readings("stalled", 0..100), readings("t", 0..3000)].concat();
    let job = Reading::save_all(&client.with_timeout(millis(1000)), all).rows_per_second(1500);
    let error = job.await.unwrap_err();
    assert_eq!(failed(&error), Vec::from_iter((0..100).map(|index| (index, ErrorKind::Timeout))));
    assert!(error.fatal().is_none());
    assert_eq!(server.rows("readings").await?.len(), 3000);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_slow_input_neither_waits_behind_a_stalled_batch_nor_ends_with_it() -> Outcome {
    for gap in [millis(100), Duration::from_secs(3)] {
        let (server, client) = simulated::<Reading>().await?;
        server.inject(Rpc::MutateRows, Fault::Stall)?;
        let input = futures::StreamExt::then(futures::stream::iter(0..3), |number| async move {
            sleep(gap).await;
            reading("t", number)
        });
        let (start, mut first_written) = (Instant::now(), None);
        let job =
            Reading::save_stream(&client.with_timeout(millis(2000)), input).on_progress(|so_far| {
                first_written = first_written.or((so_far.written > 0).then(|| start.elapsed()));
            });
        let error = job.await.unwrap_err();
        assert_eq!((failed(&error), error.consumed()), (vec![(0, ErrorKind::Timeout)], 3));
        assert!(first_written.is_some_and(|time| time < 2 * gap + millis(50)));
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_server_that_was_never_reached_stops_the_job_soon() -> Outcome {
    let server = TestServer::start_paused().await?;
    server.begin_outage(Outage::Refuse)?;
    let (client, start) = (server.client_builder().connect().await?, Instant::now());
    let error = Reading::save_all(&client, endless()).await.unwrap_err();
    assert_eq!(error.fatal().map(Error::kind), Some(ErrorKind::Unavailable));
    assert!(start.elapsed() < millis(5000), "{:?}", start.elapsed());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn outlasts_connections_that_go_dark() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    let job = Reading::save_all(&client, readings("t", 0..5000)).rows_per_second(10_000);
    let darken = async {
        sleep(millis(100)).await;
        server.set_link(Link::black_hole())?;
        server.set_link_of_new(Link::default())
    };
    let (saved, darkened) = tokio::join!(job, darken);
    saved.map_err(Error::from)?;
    darkened?;
    assert_eq!(server.rows("readings").await?.len(), 5000);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn goes_on_after_an_outage() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    let outage = async {
        sleep(millis(100)).await;
        server.begin_outage(Outage::Refuse)?;
        sleep(millis(1500)).await;
        server.end_outage()
    };
    let job = Reading::save_all(&client, readings("t", 0..3000)).rows_per_second(10_000);
    let (saved, ended) = tokio::join!(job, outage);
    saved.map_err(Error::from)?;
    ended?;
    assert_eq!(server.rows("readings").await?.len(), 3000);
    Ok(())
}

#[tokio::test]
async fn a_fatal_error_does_not_wait_for_other_batches() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    server.inject(Rpc::MutateRows, Fault::Stall)?;
    server.inject(Rpc::MutateRows, Fault::Fail(Code::PermissionDenied))?;
    let error = Reading::save_all(&client, readings("t", 0..200)).await.unwrap_err();
    assert_eq!(
        failed(&error),
        Vec::from_iter((0..200).map(|index| (index, ErrorKind::PermissionDenied)))
    );
    eventually("the stalled batch is cancelled", || Ok(server.open_calls()? == 0)).await
}

#[tokio::test(start_paused = true)]
async fn an_outage_stops_the_job_but_one_stubborn_row_does_not() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    let client = client.with_timeout(millis(1000));
    server.inject_with(|call| {
        mentions(call, "stubborn").then(|| Fault::FailEntries(vec![Code::Unavailable]))
    })?;
    let error =
        Reading::save_all(&client, [readings("stubborn", [0]), readings("t", 0..150)].concat())
            .await
            .unwrap_err();
    assert!(
        error.fatal().is_none() && error.failures().iter().map(|failure| failure.index).eq([0])
    );

    server.inject_with(|_| Some(Fault::Fail(Code::Unavailable)))?;
    let error = Reading::save_all(&client, endless()).await.unwrap_err();
    assert!(error.fatal().is_some() && error.failures().len() == error.consumed());
    Ok(())
}
