//! The life of connections.

use std::collections::BTreeMap;

use bigtable_entity_testkit::Gate;
use tokio::net::TcpSocket;

use super::*;

#[tokio::test(start_paused = true)]
async fn load_spreads_and_stays_under_100_streams() -> Outcome {
    let (server, _) = simulated::<User>().await?;
    let client = server.client_builder().connections(3).connect().await?;
    let gate = Gate::default();
    let held = gate.clone();
    server.inject_with(move |_| Some(Fault::Hold(held.clone())))?;
    let (mut loads, mut spread) = (JoinSet::new(), BTreeMap::new());

    for (more, expected) in [(50, vec![50]), (1, vec![51]), (40, vec![51, 40]), (260, vec![100; 3])]
    {
        loads.extend((0..more).map(|_| User::load(&client, "ada")));
        sleep(millis(20)).await;
        for connection in connections_used(&server)? {
            *spread.entry(connection).or_insert(0) += 1;
        }
        assert_eq!(spread.values().copied().collect::<Vec<_>>(), expected);
    }
    gate.open();
    assert_eq!(loads.join_all().await.into_iter().filter(Result::is_ok).count(), 351);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn goaway_and_old_age_replace_a_connection_without_failing_its_calls() -> Outcome {
    for by_age in [false, true] {
        let (server, client) = simulated::<User>().await?;
        let (client, gate) = (client.with_timeout(Duration::from_secs(7200)), Gate::default());
        server.inject(Rpc::CheckAndMutateRow, Fault::Hold(gate.clone()))?;
        // This one is never retried, so it succeeds only if its connection stays open.
        let in_flight = tokio::spawn(user("ada", "a").create(&client));
        eventually("the call arrives", || Ok(server.open_calls()? == 1)).await?;
        let old = connections_used(&server)?;

        if by_age {
            tokio::time::advance(seconds(45 * 60)).await;
        } else {
            server.drain_connections()?;
        }
        // GOAWAY takes a round trip, and until then the old connection may still be used.
        for round in 0.. {
            user(&format!("user-{round}"), "b").create(&client).await?;
            if connections_used(&server)?.last() != old.last() {
                break;
            }
            assert!(round < 100, "the connection was not replaced");
        }
        gate.open();
        in_flight.await??;
        eventually("the old connection closes", || Ok(server.open_connections()? == 1)).await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn dropping_cancels_calls_and_closes_connections() -> Outcome {
    let (server, _) = simulated::<User>().await?;
    let client = server.client_builder().connect().await?;
    server.inject(Rpc::ReadRows, Fault::Stall)?;
    let load = tokio::spawn(User::load(&client, "ada"));
    eventually("the call arrives", || Ok(server.open_calls()? == 1)).await?;
    load.abort();
    eventually("the call is cancelled", || Ok(server.open_calls()? == 0)).await?;

    let clone = client.with_timeout(Duration::from_secs(30));
    drop(client);
    User::ensure_table(&clone).await?;
    assert_eq!(server.open_connections()?, 2);
    drop(clone);
    eventually("the connections close", || Ok(server.open_connections()? == 0)).await
}

#[tokio::test]
async fn a_server_that_never_answers_times_out() -> Outcome {
    let silent = relay::silent().await?;
    let client = Client::builder("p", "i")
        .emulator(silent.address.to_string())
        .connect()
        .await?
        .with_timeout(millis(100));
    fails(User::load(&client, "ada").await, ErrorKind::Timeout, &["deadline"]);
    fails(user("ada", "a").save(&client).await, ErrorKind::Timeout, &[]);
    fails(collect(User::scan(&client)).await, ErrorKind::Timeout, &[]);
    fails(User::ensure_table(&client).await, ErrorKind::Timeout, &[]);
    Ok(())
}

#[tokio::test]
async fn an_unreachable_server_is_named_and_nothing_is_in_doubt() -> Outcome {
    // Bound so that nothing else takes the port, and not listening.
    let closed = TcpSocket::new_v4()?;
    closed.bind("127.0.0.1:0".parse()?)?;
    let address = closed.local_addr()?.to_string();
    let client = Client::builder("p", "i")
        .emulator(&address)
        .connect()
        .await?
        .with_timeout(Duration::from_secs(3600));
    fails(user("ada", "a").create(&client).await, ErrorKind::Unavailable, &[&address, "running"]);
    Ok(())
}

#[tokio::test]
async fn a_stalled_scan_does_not_starve_other_calls() -> Outcome {
    let server = TestServer::start().await?;
    let client = server.client_builder().connections(1).connect().await?;
    Blob::ensure_table(&client).await?;
    Blob::save_all(&client, (1..=12).map(|key| Blob { key: vec![key], data: vec![key; 1 << 20] }))
        .await?;
    let mut stalled = Vec::new();
    for _ in 0..4 {
        let mut stream = Blob::scan(&client).stream();
        stream.next().await.ok_or("no row")??;
        stalled.push(stream);
    }
    assert!(Blob::load(&client, &[12]).await?.is_some());
    Ok(())
}

#[test]
fn one_client_works_on_any_runtime_whatever_became_of_the_others() -> Outcome {
    let home = tokio::runtime::Runtime::new()?;
    let (server, client) = home.block_on(watched::<User>())?;
    let client = client.with_timeout(seconds(20));
    let mut idle = Vec::new();
    for (id, is_kept) in [("a", false), ("b", true), ("c", true), ("d", false)] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            User::check_table(&client).await?;
            // This is never sent twice, so it must not be sent on a connection that nothing drives.
            user(id, "a").create(&client).await?;
            assert_eq!(collect(User::scan(&client)).await?.pop(), Some(user(id, "a")));
            Outcome::Ok(())
        })?;
        idle.extend(is_kept.then_some(runtime));
    }
    assert_eq!(server.take_calls()?.len(), 4 * 3);
    Ok(())
}

#[test]
fn a_connection_that_closed_while_its_runtime_was_idle_is_not_used() -> Outcome {
    let home = tokio::runtime::Runtime::new()?;
    let (server, client) = home.block_on(watched::<User>())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(user("ada", "a").create(&client))?;
    server.drop_connections()?;
    home.block_on(eventually("they close", || Ok(server.connections()?.is_empty())))?;

    runtime.block_on(async {
        // The clock moves on when this is first polled, without letting any other task run.
        tokio::time::pause();
        futures::FutureExt::now_or_never(tokio::time::advance(seconds(60)));
        tokio::time::resume();
        Ok(user("bob", "b").create(&client).await?)
    })
}

#[tokio::test(start_paused = true)]
async fn the_raw_client_shares_the_connections() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    user("ada", "a").save(&client).await?;
    collect(User::scan(&client)).await?;
    let table_name = "projects/test-project/instances/test-instance/tables/users".into();
    let request = bigtable_entity::raw::v2::ReadRowsRequest { table_name, ..Default::default() };
    let mut responses = client.raw().read_rows(request.clone()).await?.into_inner();
    assert_eq!(responses.message().await?.ok_or("no response")?.chunks[0].value, b"a");
    assert_eq!(responses.message().await?, None);
    let calls = server.take_calls()?;
    assert!(
        calls[1].connection == calls[2].connection && header(&calls[2], "grpc-timeout").is_some()
    );

    let mut garbled = RawReply::grpc([], &Status::aborted("no"));
    garbled.headers.insert("grpc-status-details-bin", "!not base64!".parse()?);
    server.inject(Rpc::ReadRows, garbled)?;
    server.inject(Rpc::ReadRows, Fault::Stall)?;
    for (client, code) in
        [(client.clone(), Code::Aborted), (client.with_timeout(millis(50)), Code::DeadlineExceeded)]
    {
        assert_eq!(
            client.raw().read_rows(request.clone()).await.err().map(|status| status.code()),
            Some(code)
        );
    }
    Ok(())
}
