//! More calls than the server can serve.

use bigtable_entity_testkit::Capacity;

use super::*;

#[tokio::test(start_paused = true)]
async fn the_server_stays_near_capacity_and_the_rest_fail_unsent() -> Outcome {
    for (per_second, timeout) in [(1100, millis(500)), (1500, millis(100))] {
        let (server, client) = simulated::<User>().await?;
        server.set_capacity(Capacity::calls_per_second(800))?;
        let (client, count) = (client.with_timeout(timeout), 4 * per_second);
        let call = |number| -> futures::future::BoxFuture<'static, _> {
            match number % 2 {
                0 => Box::pin(user("ada", "a").save(&client)),
                _ => Box::pin(futures::TryFutureExt::map_ok(User::load(&client, "ada"), drop)),
            }
        };
        let results = offer(count, per_second, call).await;

        let of_kind = |kind| {
            results.iter().filter(|result| result.as_ref().err().map(Error::kind) == kind).count()
        };
        let (served, shed, sent) =
            (of_kind(None), of_kind(Some(ErrorKind::Overloaded)), server.take_calls()?.len());
        let facts = format!("{served} served, {shed} shed and {sent} sent within {timeout:?}");
        assert!(served >= 4 * 760 && sent <= served + served / 50, "{facts}");
        assert!(served + shed >= results.len() * 99 / 100, "{facts}");

        // Nothing is held back once the overload is over.
        server.set_capacity(Capacity::UNLIMITED)?;
        assert!(offer(500, 5000, call).await.iter().all(Result::is_ok));
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn time_in_the_queue_is_not_charged_to_an_attempt() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.set_capacity(Capacity::calls_per_second(400))?;
    let loads: JoinSet<_> = (0..12_000).map(|_| User::load(&client, "ada")).collect();
    let (loads, took) = timed(loads.join_all()).await;
    assert!(loads.iter().all(Result::is_ok) && took < seconds(31), "{took:?}");
    assert_eq!(server.take_calls()?.len(), 12_000);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_distant_server_is_not_taken_for_a_busy_one() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.set_link(Link::default().delay(millis(300)))?;
    User::load(&client, "ada").await?;
    let client = client.with_timeout(millis(500));
    let saves = offer(1500, 300, |_| user("ada", "a").save(&client)).await;
    assert_eq!(saves.iter().filter(|saved| saved.is_err()).count(), 0);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn rows_that_always_stall_do_not_crowd_out_the_rest() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.inject_with(|call| {
        call.message.windows(5).any(|key| key == b"stuck").then_some(Fault::Stall)
    })?;
    let client = client.with_timeout(millis(500));
    let id = |number| if number % 10 == 0 { "stuck" } else { "ada" };
    let saves = offer(3000, 1000, |number| user(id(number), "a").save(&client)).await;
    assert_eq!(saves.iter().filter(|saved| saved.is_ok()).count(), 2700);
    Ok(())
}

#[tokio::test]
async fn a_refusal_is_overloaded_and_only_background_reads_wait_it_out() -> Outcome {
    let (server, client) = watched::<User>().await?;
    server.inject(Rpc::ReadRows, Fault::Fail(Code::ResourceExhausted))?;
    let error = fails(User::load(&client, "ada").await, ErrorKind::Overloaded, &["add nodes"]);
    assert_eq!(error.code(), Some(Code::ResourceExhausted));
    server.inject(Rpc::ReadRows, Fault::Fail(Code::ResourceExhausted))?;
    assert_eq!(collect(User::scan(&client)).await?, []);
    Ok(())
}
