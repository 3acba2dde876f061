//! One connection goes dark, fails its calls or lags, while others would not.

use super::*;

/// A client that has used one connection, and that connection's number.
async fn in_use() -> Outcome<(TestServer, Client, usize)> {
    let (server, client) = simulated::<User>().await?;
    server.set_link(Link::default().delay(millis(4)))?;
    User::load(&client, "ada").await?;
    let connection = connections_used(&server)?[0];
    Ok((server, client, connection))
}

#[tokio::test(start_paused = true)]
async fn a_dark_connection_fails_no_load_and_is_closed() -> Outcome {
    let (server, client, dark) = in_use().await?;
    server.set_link_of(dark, Link::black_hole())?;
    let client = client.with_timeout(millis(500));
    let loads = offer(2000, 1000, |_| User::load(&client, "ada")).await;
    assert_eq!(loads.iter().filter(|loaded| loaded.is_err()).count(), 0);
    assert!(!server.connections()?.contains(&dark));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_dark_connection_fails_only_the_saves_that_are_on_it() -> Outcome {
    let (server, _, _) = in_use().await?;
    let client = server.client_builder().connections(1).connect().await?.with_timeout(millis(500));
    user("ada", "a").save(&client).await?;
    server.set_link_of(connections_used(&server)?[0], Link::black_hole())?;
    let saves = offer(200, 100, |_| user("ada", "b").save(&client)).await;
    // It takes 50 ms of silence to raise a suspicion.
    assert_eq!(saves.iter().filter(|saved| saved.is_err()).count(), 6);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_lone_save_on_a_dark_connection_is_sent_again_once_that_is_closed() -> Outcome {
    let (server, client, dark) = in_use().await?;
    server.set_link_of(dark, Link::black_hole())?;
    let (saved, took) = timed(user("ada", "a").save(&client)).await;
    saved?;
    assert!((seconds(10)..seconds(22)).contains(&took), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_is_dark_from_the_start_is_not_waited_for() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.set_link_of_new(Link::black_hole())?;
    let accepted = server.accepted_connections()?;
    let load = tokio::spawn(timed(User::load(&client, "ada")));
    eventually("it connects", || Ok(server.accepted_connections()? > accepted)).await?;
    server.set_link_of_new(Link::default())?;
    let (loaded, took) = load.await?;
    assert!(loaded?.is_none() && took < millis(300), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_retry_leaves_a_failing_connection_which_is_then_retired() -> Outcome {
    let (server, client, bad) = in_use().await?;
    server.inject_with(move |call| {
        (call.connection == bad).then_some(Fault::Fail(Code::Unavailable))
    })?;
    let mut attempts = Vec::new();
    for _ in 0..5 {
        user("ada", "a").save(&client).await?;
        attempts.push(server.take_calls()?.len());
    }
    assert_eq!(attempts, [2, 2, 2, 1, 1]);
    assert!(!server.connections()?.contains(&bad));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_slow_connection_is_retired() -> Outcome {
    let (server, client, slow) = in_use().await?;
    server.set_link_of(slow, Link::default().delay(millis(300)))?;
    let mut slow_loads = 0;
    for _ in 0..20 {
        slow_loads += usize::from(timed(User::load(&client, "ada")).await.1 > millis(100));
    }
    sleep(millis(300)).await;
    assert!(slow_loads <= 4 && !server.connections()?.contains(&slow), "{slow_loads}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn connections_to_a_slow_server_are_kept() -> Outcome {
    let (server, client, _) = in_use().await?;
    server.set_link(Link::default().delay(millis(300)))?;
    let loads = offer(200, 10, |_| User::load(&client, "ada")).await;
    assert!(loads.iter().all(Result::is_ok));
    assert!(server.accepted_connections()? <= 8, "{}", server.accepted_connections()?);
    Ok(())
}
