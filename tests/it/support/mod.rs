//! What the tests share.

mod entities;
mod meter;
pub mod process;
mod property;
pub mod relay;
mod tables;
pub mod tls;

use std::fmt::Debug;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use bigtable_entity::{BigtableEntity, Client, Error, ErrorKind};
pub use bigtable_entity_testkit::{
    Call, Cell, Code, Fault, Gate, RawReply, Rpc, Status, TestServer,
};
pub use bigtable_proto::google::bigtable::v2 as proto;
pub use entities::*;
pub use meter::*;
pub use property::*;
pub use tables::*;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Runs each test against the embedded server, and against Google's emulator where it is installed.
macro_rules! on_both_servers {
    ($($test:ident),* $(,)?) => {
        mod embedded {$(
            #[tokio::test]
            async fn $test() -> crate::support::Outcome {
                super::$test(&crate::support::TestServer::start().await?).await
            }
        )*}

        mod emulator {$(
            #[tokio::test]
            async fn $test() -> crate::support::Outcome {
                let Some(server) = crate::support::emulator().await? else { return Ok(()) };
                super::$test(&server).await
            }
        )*}
    };
}

/// Google's emulator. Where it is not installed its tests are skipped, unless `REQUIRE_EMULATOR`
/// is set.
pub async fn emulator() -> Outcome<Option<TestServer>> {
    match TestServer::emulator().await {
        Err(bigtable_entity_testkit::Error::EmulatorNotInstalled)
            if std::env::var_os("REQUIRE_EMULATOR").is_none() =>
        {
            eprintln!("skipped: Google's emulator is not installed");
            Ok(None)
        }
        started => Ok(Some(started?)),
    }
}

/// The server's client, once `E` has its table.
pub async fn ready<E: BigtableEntity>(server: &TestServer) -> Outcome<Client> {
    E::ensure_table(&server.client()).await?;
    Ok(server.client())
}

/// An embedded server that has `E`'s table and records calls from here on.
pub async fn watched<E: BigtableEntity>() -> Outcome<(TestServer, Client)> {
    let server = TestServer::start().await?;
    let client = ready::<E>(&server).await?;
    server.record_calls()?;
    Ok((server, client))
}

/// A channel for Google's generated clients.
pub async fn channel(server: &TestServer) -> Outcome<tonic::transport::Channel> {
    Ok(tonic::transport::Endpoint::from_shared(format!("http://{}", server.address()))?
        .connect()
        .await?)
}

/// The requests of the calls since they were last taken.
pub fn requests<M: prost::Message + Default>(server: &TestServer) -> Outcome<Vec<M>> {
    server.take_calls()?.into_iter().map(|call| Ok(M::decode(call.message)?)).collect()
}

pub fn header<'a>(call: &'a Call, name: &str) -> Option<&'a str> {
    call.headers.get(name).and_then(|value| value.to_str().ok())
}

/// A row's cells as `family:qualifier=value`.
pub async fn stored(
    server: &TestServer,
    table: &str,
    key: impl AsRef<[u8]>,
) -> Outcome<Vec<String>> {
    let show = |cell: &Cell| {
        format!("{}:{}={}", cell.family, cell.qualifier.escape_ascii(), cell.value.escape_ascii())
    };
    Ok(server.cells(table, key).await?.iter().map(show).collect())
}

pub async fn row_keys(server: &TestServer, table: &str) -> Outcome<Vec<String>> {
    Ok(server.rows(table).await?.iter().map(|(key, _)| key.escape_ascii().to_string()).collect())
}

pub async fn keys_of<K>(keys: bigtable_entity::ScanStream<K>) -> Result<Vec<K>, Error> {
    futures::TryStreamExt::try_collect(keys).await
}

pub async fn collect<E: BigtableEntity>(scan: bigtable_entity::Scan<E>) -> Result<Vec<E>, Error> {
    futures::TryStreamExt::try_collect(scan.stream()).await
}

/// Asserts that a result is an error of this kind whose message has all these words.
#[track_caller]
pub fn fails<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = result.expect_err("this should have failed");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
    error
}

/// An error and its sources, in both their forms.
pub fn full_text(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .map(|error| format!("{error} {error:?} "))
        .collect()
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn time(unix_millis: u64) -> SystemTime {
    UNIX_EPOCH + millis(unix_millis)
}

/// Waits for something that another task brings about.
pub async fn eventually(what: &str, mut holds: impl FnMut() -> Outcome<bool>) -> Outcome {
    for _ in 0..4000 {
        if holds()? {
            return Ok(());
        }
        tokio::time::sleep(millis(5)).await;
    }
    Err(format!("never happened: {what}").into())
}

/// Moves Tokio's clock on. It runs again afterwards, or it would skip ahead while sockets wait.
pub async fn skip_time(by: Duration) {
    tokio::time::pause();
    tokio::time::advance(by).await;
    tokio::time::resume();
}

/// Has `other` land between a write and its retry. `first` and `again` are that one write: on the
/// embedded server `again` really is retried, and on the emulator, which has no faults, it is
/// simply sent after the others.
pub async fn save_around(
    server: &TestServer,
    first: impl Future<Output = Result<(), Error>>,
    again: impl Future<Output = Result<(), Error>>,
    other: impl Future<Output = Result<(), Error>>,
) -> Result<(), Error> {
    let (gate, (arrived, retry)) = (Gate::default(), tokio::sync::oneshot::channel());
    let (mut faults, mut arrived) =
        (vec![Fault::Hold(gate.clone()), Fault::LoseReply], Some(arrived));
    let scripted = server.inject_with(move |call| {
        let fault = faults.pop_if(|_| call.rpc == Rpc::MutateRow)?;
        if let Some(arrived) = arrived.take_if(|_| faults.is_empty()) {
            let _ = arrived.send(());
        }
        Some(fault)
    });
    if scripted.is_err() {
        first.await?;
        other.await?;
        return again.await;
    }
    let between = async {
        let _ = retry.await;
        let outcome = other.await;
        gate.open();
        outcome
    };
    let (retried, other) = tokio::join!(again, between);
    retried.and(other)
}

/// A time as a cell's timestamp.
pub fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64 * 1000)
}

/// Stops the server's clock a day ahead, where the emulator's own collection finds nothing old.
pub fn stop_clock(server: &TestServer) -> SystemTime {
    server.set_time(time(micros(SystemTime::now()) as u64 / 1000) + Duration::from_hours(24));
    server.now()
}
