//! What production has and loopback lacks: outages, dark and slow connections, and overload.
//!
//! Most tests run in simulated time, so their durations do not depend on the machine.

mod bad_connections;
mod connections;
mod credentials;
mod lanes;
mod outages;
mod overload;
mod oversized;
mod routes;
mod stalls;
mod tables;
mod upkeep;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bigtable_entity_testkit::Link;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::support::*;

/// A server in simulated time that has `E`'s table and records calls, and a client that has yet to
/// open a connection.
pub async fn simulated<E: BigtableEntity>() -> Outcome<(TestServer, Client)> {
    let server = TestServer::start_paused().await?;
    E::ensure_table(&server.client_builder().connect().await?).await?;
    eventually("the first client has gone", || Ok(server.open_connections()? == 0)).await?;
    server.record_calls()?;
    let client = server.client();
    Ok((server, client))
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

async fn timed<T>(call: impl Future<Output = T>) -> (T, Duration) {
    let began = Instant::now();
    (call.await, began.elapsed())
}

/// The connections of the calls since they were last taken.
fn connections_used(server: &TestServer) -> Outcome<Vec<usize>> {
    Ok(server.take_calls()?.iter().map(|call| call.connection).collect())
}

/// Makes `count` calls at a steady rate, whether or not the earlier ones have ended.
async fn offer<T: Send + 'static, F>(count: u32, per_second: u32, call: impl Fn(u32) -> F) -> Vec<T>
where
    F: Future<Output = T> + Send + 'static,
{
    let (began, mut calls) = (Instant::now(), JoinSet::new());
    for number in 0..count {
        sleep_until(began + seconds(1) * number / per_second).await;
        calls.spawn(call(number));
    }
    calls.join_all().await
}

/// Rows of 1 MiB.
fn large_blobs(count: u8) -> impl Iterator<Item = Blob> + Send {
    (1..=count).map(|key| Blob { key: vec![key], data: vec![key; 1 << 20] })
}
