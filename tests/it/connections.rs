//! The life of connections.

use std::collections::BTreeMap;
use std::time::Duration;

use bigtable_entity_testkit::Gate;
use tokio::net::{TcpSocket, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::support::*;

fn connections_used(server: &TestServer) -> Outcome<Vec<usize>> {
    Ok(server.take_calls()?.iter().map(|call| call.connection).collect())
}

/// A client with connections of its own, so that counting them leaves out the admin's.
async fn fresh() -> Outcome<(TestServer, Client)> {
    let server = TestServer::start().await?;
    User::ensure_table(&server.client_builder().connect().await?).await?;
    eventually("the first client has gone", || Ok(server.open_connections()? == 0)).await?;
    server.record_calls()?;
    let client = server.client_builder().connections(3).connect().await?;
    Ok((server, client))
}

#[tokio::test]
async fn load_spreads_and_stays_under_100_streams() -> Outcome {
    let (server, client) = fresh().await?;
    let gate = Gate::default();
    let held = gate.clone();
    server.inject_with(move |_| Some(Fault::Hold(held.clone())))?;
    let mut loads = tokio::task::JoinSet::new();
    let mut spread = BTreeMap::new();

    for (more, expected) in [(10, vec![10]), (80, vec![30, 30, 30]), (260, vec![100, 100, 100])] {
        (0..more).for_each(|_| drop(loads.spawn(User::load(&client, "ada"))));
        eventually("the calls arrive", || {
            Ok(server.open_calls()? == expected.iter().sum::<usize>())
        })
        .await?;
        connections_used(&server)?
            .into_iter()
            .for_each(|connection| *spread.entry(connection).or_insert(0) += 1);
        assert_eq!(spread.values().copied().collect::<Vec<_>>(), expected);
    }
    gate.open();
    assert_eq!(loads.join_all().await.into_iter().filter(Result::is_ok).count(), 350);
    Ok(())
}

#[tokio::test]
async fn goaway_and_old_age_replace_a_connection_without_failing_its_calls() -> Outcome {
    for by_age in [false, true] {
        let (server, client) = fresh().await?;
        let (client, gate) = (client.with_timeout(Duration::from_secs(7200)), Gate::default());
        server.inject(Rpc::CheckAndMutateRow, Fault::Hold(gate.clone()))?;
        // This one is never retried, so it succeeds only if its connection stays open.
        let in_flight = tokio::spawn(user("ada", "a").create(&client));
        eventually("the call arrives", || Ok(server.open_calls()? == 1)).await?;
        let old = connections_used(&server)?;

        if by_age {
            skip_time(Duration::from_secs(50 * 60)).await;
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

#[tokio::test]
async fn a_dead_peer_is_detected() -> Outcome {
    let (server, _) = fresh().await?;
    let (target, cut) = (server.address(), CancellationToken::new());
    let mut first = Some(cut.clone());
    let relay = relay::listen(move |mut near| {
        let cut = first.take().unwrap_or_default();
        async move {
            let mut far = TcpStream::connect(target).await?;
            cut.run_until_cancelled(tokio::io::copy_bidirectional(&mut near, &mut far)).await;
            std::future::pending().await
        }
    })
    .await?;
    let client = server.client_builder().emulator(relay.address.to_string()).connect().await?;
    user("ada", "a").save(&client).await?;

    cut.cancel();
    let save = tokio::spawn(user("ada", "b").save(&client));
    // A ping after 30 s, and 10 s for its answer, all within the write's one deadline.
    for wait in [30, 10] {
        tokio::time::sleep(millis(20)).await;
        assert!(!save.is_finished());
        skip_time(Duration::from_secs(wait)).await;
    }
    save.await??;
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "b")));
    Ok(())
}

#[tokio::test]
async fn dropping_cancels_calls_and_closes_connections() -> Outcome {
    let (server, client) = fresh().await?;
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
fn a_client_outlives_the_runtime_that_first_used_it() -> Outcome {
    let home = tokio::runtime::Runtime::new()?;
    let (_server, client) = home.block_on(fresh())?;
    for email in ["a", "b"] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(user("ada", email).save(&client))?;
        assert_eq!(runtime.block_on(User::load(&client, "ada"))?, Some(user("ada", email)));
    }
    Ok(())
}

#[tokio::test]
async fn the_raw_client_shares_the_connections() -> Outcome {
    let (server, client) = fresh().await?;
    user("ada", "a").save(&client).await?;
    let table_name = "projects/test-project/instances/test-instance/tables/users".into();
    let request = bigtable_entity::raw::v2::ReadRowsRequest { table_name, ..Default::default() };
    let mut responses = client.raw().read_rows(request.clone()).await?.into_inner();
    assert_eq!(responses.message().await?.ok_or("no response")?.chunks[0].value, b"a");
    assert_eq!(responses.message().await?, None);
    let calls = server.take_calls()?;
    assert!(
        calls[0].connection == calls[1].connection && header(&calls[1], "grpc-timeout").is_some()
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
