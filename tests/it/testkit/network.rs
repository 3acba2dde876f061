//! Links, outages and capacity, in simulated time.

use std::time::Duration;

use bigtable_entity_testkit::{Capacity, Link, Outage};
use futures::future::join_all;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};

use super::{Generated, code, generated, set, write};
use crate::support::*;

async fn save(generated: &Generated, key: &str, bytes: usize) -> Result<Duration, Status> {
    let started = Instant::now();
    generated.clone().mutate_row(write(key, vec![set("profile", &vec![0; bytes])])).await?;
    Ok(started.elapsed())
}

#[tokio::test(start_paused = true)]
async fn a_link_has_a_delay_and_a_rate() -> Outcome {
    let server = TestServer::start_paused().await?;
    let generated = generated(&server).await?;
    assert!(save(&generated, "k", 1).await? < millis(20));

    server.set_link(Link::default().delay(millis(200)))?;
    let took = join_all((0..50).map(|_| save(&generated, "k", 1))).await;
    assert!(
        took.into_iter().flatten().filter(|took| (200..220).contains(&took.as_millis())).count()
            == 50
    );

    server.set_link(Link::default().bytes_per_second(100_000))?;
    let took = save(&generated, "k", 50_000).await?;
    assert!((490..550).contains(&took.as_millis()), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_black_hole_holds_one_connection_until_it_is_mended() -> Outcome {
    let server = TestServer::start_paused().await?;
    let (dark, other) = (generated(&server).await?, generated(&server).await?);
    server.record_calls()?;
    save(&dark, "first", 1).await?;
    let connection = server.take_calls()?[0].connection;

    server.set_link_of(connection, Link::black_hole())?;
    let mut held = std::pin::pin!(save(&dark, "held", 1));
    assert!(timeout(millis(500), &mut held).await.is_err());
    save(&other, "other", 1).await?;
    assert_eq!(row_keys(&server, "users").await?, ["first", "other"]);

    server.set_link_of(connection, Link::default())?;
    held.await?;
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_client_can_close_a_dark_connection() -> Outcome {
    let server = TestServer::start_paused().await?;
    server.set_link_of_new(Link::black_hole())?;
    let before = server.connections()?;
    let mut socket = TcpStream::connect(server.address()).await?;
    assert!(timeout(millis(100), socket.read_u8()).await.is_err());
    let newest = server
        .connections()?
        .pop()
        .filter(|newest| !before.contains(newest))
        .ok_or("not accepted")?;
    drop(socket);
    eventually("it closes", || Ok(!server.connections()?.contains(&newest))).await
}

#[tokio::test]
async fn the_server_comes_back_from_an_outage_with_its_data() -> Outcome {
    let server = TestServer::start().await?;
    save(&generated(&server).await?, "k", 1).await?;

    server.begin_outage(Outage::Refuse)?;
    eventually("connections are refused", || {
        Ok(std::net::TcpStream::connect(server.address()).is_err())
    })
    .await?;
    eventually("all are closed", || Ok(server.connections()?.is_empty())).await?;
    assert_eq!(row_keys(&server, "users").await?, ["k"]);

    server.begin_outage(Outage::Drop)?;
    let accepted = server.accepted_connections()?;
    assert!(TcpStream::connect(server.address()).await?.read_u8().await.is_err());
    assert!(server.accepted_connections()? > accepted);

    server.end_outage()?;
    save(&generated(&server).await?, "l", 1).await?;
    assert_eq!(row_keys(&server, "users").await?, ["k", "l"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn calls_queue_for_capacity_and_keep_their_turn_when_abandoned() -> Outcome {
    let server = TestServer::start_paused().await?;
    let generated = generated(&server).await?;
    server.set_capacity(Capacity::calls_per_second(50))?;
    let impatient = (0..50).map(|_| timeout(millis(215), save(&generated, "k", 1)));
    assert_eq!(join_all(impatient).await.into_iter().flatten().count(), 10);
    assert!(server.backlog()? > millis(750));
    assert!(save(&generated, "k", 1).await? > millis(750));

    server.set_capacity(Capacity::rows_per_second(50).refuse_beyond(millis(90)))?;
    let codes: Vec<_> =
        join_all((0..20).map(|_| save(&generated, "k", 1))).await.into_iter().map(code).collect();
    assert_eq!(codes.iter().filter(|code| **code == Code::Ok).count(), 5);
    assert_eq!(codes.iter().filter(|code| **code == Code::ResourceExhausted).count(), 15);
    Ok(())
}

#[cfg(unix)]
#[tokio::test]
async fn listens_on_a_unix_socket() -> Outcome {
    const SETTINGS_FRAME: u8 = 4;
    let server = TestServer::start().await?;
    let path = std::env::temp_dir().join(format!("testkit-{}.sock", std::process::id()));
    server.listen_on_unix_socket(&path)?;
    let mut socket = tokio::net::UnixStream::connect(&path).await?;
    std::fs::remove_file(path)?;
    assert_eq!(socket.read_u32().await?.to_be_bytes()[3], SETTINGS_FRAME);
    Ok(())
}
