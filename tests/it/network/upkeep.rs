//! Warming, pinging and closing connections that nothing is wrong with.

use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_connection_is_warmed_before_it_takes_calls() -> Outcome {
    let (server, _) = simulated::<User>().await?;
    server.watch_pings()?;
    for fault in [
        None,
        Some(Fault::Fail(Code::PermissionDenied)),
        Some(Fault::ResetStream),
        Some(Fault::Stall),
    ] {
        fault.into_iter().try_for_each(|fault| server.inject(Rpc::PingAndWarm, fault))?;
        let client = server.client_builder().app_profile("serving").connect().await?;
        User::load(&client, "ada").await?;
        let mut calls = server.take_calls()?;
        let used = calls.iter().find(|call| call.rpc == Rpc::ReadRows).map(|call| call.connection);
        calls.retain(|call| Some(call.connection) == used);
        assert_eq!(
            calls.iter().map(|call| call.rpc).collect::<Vec<_>>(),
            [Rpc::PingAndWarm, Rpc::ReadRows]
        );

        let request = proto::PingAndWarmRequest::decode(calls[0].message.clone())?;
        assert_eq!(request.name, "projects/test-project/instances/test-instance");
        assert_eq!(request.app_profile_id, "serving");
        let routing =
            "name=projects%2Ftest-project%2Finstances%2Ftest-instance&app_profile_id=serving";
        assert_eq!(header(&calls[0], "x-goog-request-params"), Some(routing));
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn pings_are_sent_only_while_a_call_waits_and_an_idle_connection_is_closed() -> Outcome {
    let (server, _) = simulated::<User>().await?;
    let pings = Arc::new(AtomicUsize::new(0));
    let relay = ping_counting_relay(&server, pings.clone()).await?;
    let client = server.client_builder().emulator(relay.address.to_string()).connect().await?;
    let pings = || pings.swap(0, Ordering::Relaxed);

    server.inject(Rpc::MutateRow, Fault::Stall)?;
    fails(user("ada", "a").save(&client.with_timeout(seconds(70))).await, ErrorKind::Timeout, &[]);
    assert_eq!(pings(), 2);

    user("ada", "a").save(&client).await?;
    let mut unread = User::scan(&client).stream();
    unread.next().await.ok_or("no row")??;
    sleep(seconds(230)).await;
    assert_eq!((pings(), server.open_connections()?), (0, 2));
    drop(unread);
    sleep(seconds(20)).await;
    assert_eq!((pings(), server.open_connections()?), (0, 0));
    Ok(())
}

async fn ping_counting_relay(
    server: &TestServer,
    pings: Arc<AtomicUsize>,
) -> Outcome<relay::Relay> {
    const PREFACE: usize = 24;
    const PING: u8 = 6;
    let target = server.address();
    relay::listen(move |near| {
        let pings = pings.clone();
        async move {
            let [(mut from_near, mut to_near), (mut from_far, mut to_far)] =
                relay::bridge(near, target).await?;
            let upload = async {
                let mut rest = PREFACE;
                loop {
                    tokio::io::copy(&mut (&mut from_near).take(rest as u64), &mut to_far).await?;
                    let mut head = [0; 9];
                    from_near.read_exact(&mut head).await?;
                    to_far.write_all(&head).await?;
                    pings.fetch_add(usize::from(head[3] == PING), Ordering::Relaxed);
                    rest = u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize;
                }
            };
            tokio::select! {
                ended = upload => ended,
                ended = tokio::io::copy(&mut from_far, &mut to_near) => Ok(ended.map(drop)?),
            }
        }
    })
    .await
}
