//! The server goes away, and comes back.

use bigtable_entity_testkit::Outage;

use super::*;

/// Starts 5,000 saves when the outage has begun, ends it after a second, and gives how long they
/// then take.
async fn recovery(client: &Client, end_outage: impl FnOnce() -> Outcome) -> Outcome<Duration> {
    let saves: JoinSet<_> = (0..5000).map(|id| user(&id.to_string(), "a").save(client)).collect();
    sleep(seconds(1)).await;
    end_outage()?;
    let (saves, took) = timed(saves.join_all()).await;
    saves.into_iter().collect::<Result<(), _>>()?;
    Ok(took)
}

async fn connected() -> Outcome<(TestServer, Client)> {
    let (server, client) = simulated::<User>().await?;
    server.set_link(Link::default().delay(millis(20)))?;
    User::load(&client, "ada").await?;
    server.take_calls()?;
    Ok((server, client))
}

#[tokio::test(start_paused = true)]
async fn saves_wait_for_a_connection_and_go_when_there_is_one() -> Outcome {
    for outage in [Outage::Refuse, Outage::Drop] {
        let (server, client) = connected().await?;
        server.begin_outage(outage)?;
        let took = recovery(&client, || {
            assert!(server.accepted_connections()? <= 20, "a storm of connections");
            Ok(server.end_outage()?)
        });
        let took = took.await?;
        assert!(took < seconds(3), "{took:?} after {outage:?}");
        assert_eq!(server.take_calls()?.len(), 5000);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn saves_that_are_answered_unavailable_trickle_until_one_succeeds() -> Outcome {
    let (server, client) = connected().await?;
    server.inject_with(|_| Some(Fault::Fail(Code::Unavailable)))?;
    let took = recovery(&client, || {
        let (attempts, connections) = (server.take_calls()?.len(), server.accepted_connections()?);
        assert!(attempts <= 5000 + 100 + 11 && connections <= 20, "{attempts}, {connections}");
        Ok(server.inject_with(|_| None)?)
    });
    let took = took.await?;
    assert!(took < seconds(3), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_network_that_was_dark_is_used_soon_after_it_is_back() -> Outcome {
    let (server, client) = connected().await?;
    server.set_link(Link::black_hole())?;
    // The connections that went dark stay dark.
    let took = recovery(&client, || Ok(server.set_link_of_new(Link::default())?)).await?;
    assert!(took < seconds(13), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_outage_that_outlasts_the_deadline_is_unavailable_and_leaves_no_doubt() -> Outcome {
    let (server, client) = connected().await?;
    server.begin_outage(Outage::Refuse)?;
    sleep(millis(100)).await;
    let client = client.with_timeout(seconds(10));
    let (created, took) = timed(user("ada", "a").create(&client)).await;
    fails(created, ErrorKind::Unavailable, &["refused"]);
    assert!(took >= seconds(10));

    server.end_outage()?;
    let (loaded, took) = timed(User::load(&client, "ada")).await;
    assert!(loaded?.is_none() && took < millis(1200), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn one_failing_tablet_neither_doubles_the_load_nor_holds_up_other_rows() -> Outcome {
    let (server, client) = connected().await?;
    server.inject_with(|call| {
        let is_bad = call.message.windows(4).any(|key| key == b"bad#");
        is_bad.then_some(Fault::Fail(Code::Unavailable))
    })?;
    let client = client.with_timeout(seconds(1));
    let key = |number| if number % 3 == 0 { "bad#1" } else { "good#1" };
    let loads = offer(3000, 1000, |number| timed(User::load(&client, key(number)))).await;
    let good: Vec<_> = loads.iter().filter(|(loaded, _)| loaded.is_ok()).collect();
    assert!(good.len() == 2000 && good.iter().all(|(_, took)| *took < millis(100)));
    assert!(server.take_calls()?.len() < 2 * 3000 && server.accepted_connections()? < 20);
    Ok(())
}
