//! What `on_call` and the `metrics` crate hear.

use std::sync::Arc;

use bigtable_entity::CallStats;
use bigtable_entity_testkit::{Capacity, Link};
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};
use parking_lot::Mutex;

use crate::network::simulated;
use crate::support::*;

/// A client, and a way to take what it has reported.
async fn observed(server: &TestServer) -> Outcome<(Client, impl Fn() -> Vec<CallStats> + use<>)> {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let builder = server.client_builder().on_call(move |stats| log.lock().push(stats.clone()));
    Ok((builder.connect().await?, move || std::mem::take(&mut *heard.lock())))
}

#[tokio::test(start_paused = true)]
async fn a_call_reports_its_attempts_times_and_place() -> Outcome {
    let (server, _) = simulated::<User>().await?;
    let (client, heard) = observed(&server).await?;
    server.set_link(Link::default().delay(millis(20)))?;
    server.set_capacity(Capacity::calls_per_second(10))?;
    server.inject(Rpc::MutateRow, Fault::Fail(Code::Unavailable))?;
    user("ada", "a").save(&client).await?;

    let [stats] = &heard()[..] else { panic!("not one report") };
    assert_eq!((stats.name, &stats.table[..]), ("MutateRow", "users"));
    assert_eq!(
        (stats.error_kind, stats.cancelled, stats.attempts, stats.rows),
        (None, false, 2, 1)
    );
    let sent: usize = server.take_calls()?.iter().map(|call| 5 + call.message.len()).sum();
    assert_eq!((stats.bytes_sent, stats.bytes_received), (sent, 5));
    assert!(stats.server_time.is_some_and(|time| (millis(100)..millis(105)).contains(&time)));
    assert!(stats.queued >= millis(20) && stats.elapsed >= stats.queued + millis(140), "{stats:?}");
    assert_eq!(stats.cluster.as_deref(), Some(TestServer::CLUSTER));
    assert_eq!(stats.zone.as_deref(), Some(TestServer::ZONE));
    Ok(())
}

#[tokio::test]
async fn every_ending_is_reported_once() -> Outcome {
    let (server, _) = watched::<Reading>().await?;
    let (client, heard) = observed(&server).await?;
    let heard = || -> Vec<_> {
        heard()
            .iter()
            .map(|stats| (stats.name, stats.rows, stats.error_kind, stats.cancelled))
            .collect()
    };

    Reading::save_all(&client, readings("a", 0..5)).await?;
    assert_eq!(heard(), [("MutateRows", 5, None, false)]);
    collect(Reading::scan(&client)).await?;
    Reading::scan(&client).page(2).await?;
    Reading::load(&client, ("a", 9)).await?;
    assert_eq!(heard(), [5, 3, 0].map(|rows| ("ReadRows", rows, None, false)));

    Reading::scan(&client).stream().next().await.ok_or("no row")??;
    server.inject(Rpc::ReadRows, Fault::Stall)?;
    tokio::select! {
        _ = Reading::load(&client, ("a", 0)) => panic!("the call is stalled"),
        arrived = eventually("the call arrives", || Ok(server.open_calls()? == 1)) => arrived?,
    }
    assert_eq!(heard(), [1, 0].map(|rows| ("ReadRows", rows, None, true)));

    assert!(User::load(&client, "ada").await.is_err());
    assert_eq!(heard(), [("ReadRows", 0, Some(ErrorKind::MissingTable), false)]);
    Ok(())
}

/// Writes down each change as `name{labels} value`.
#[derive(Clone, Default)]
struct Ledger {
    lines: Arc<Mutex<Vec<String>>>,
    name: String,
}

impl Ledger {
    fn of(&self, key: &Key) -> Arc<Self> {
        let labels: Vec<_> =
            key.labels().map(|label| format!("{}={}", label.key(), label.value())).collect();
        Arc::new(Self { name: format!("{}{{{}}}", key.name(), labels.join(",")), ..self.clone() })
    }
}

impl metrics::CounterFn for Ledger {
    fn increment(&self, value: u64) {
        self.lines.lock().push(format!("{} {value}", self.name));
    }
    fn absolute(&self, _: u64) {}
}

impl metrics::HistogramFn for Ledger {
    fn record(&self, _: f64) {
        self.lines.lock().push(self.name.clone());
    }
}

impl metrics::Recorder for Ledger {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.of(key))
    }
    fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::noop()
    }
    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::from_arc(self.of(key))
    }
}

#[tokio::test]
async fn the_metrics_crate_is_fed() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let ledger = Ledger::default();
    let _recording = metrics::set_default_local_recorder(&ledger);
    server.inject(Rpc::MutateRow, Fault::ResetStream)?;
    user("ada", "a").save(&client).await?;
    assert!(Blob::load(&client, "k").await.is_err());

    let saved =
        format!("{{call=MutateRow,table=users,outcome=Ok,cluster={}}}", TestServer::CLUSTER);
    let lines = ledger.lines.lock();
    for line in [
        format!("bigtable_calls_total{saved} 1"),
        format!("bigtable_attempts_total{saved} 2"),
        format!("bigtable_call_seconds{saved}"),
        format!("bigtable_server_seconds{saved}"),
        "bigtable_calls_total{call=ReadRows,table=blobs,outcome=MissingTable".into(),
    ] {
        assert!(lines.iter().any(|found| found.starts_with(&line)), "no {line} in {lines:#?}");
    }
    Ok(())
}
