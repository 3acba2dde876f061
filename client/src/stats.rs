//! What a client tells `on_call` and the `metrics` crate.

use std::time::Duration;

use crate::error::ErrorKind;

pub type Observer = Box<dyn Fn(&CallStats) + Send + Sync>;

/// One finished call to Bigtable with all its attempts, for
/// [`ClientBuilder::on_call`](crate::ClientBuilder::on_call). It holds no keys or values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallStats {
    /// Bigtable's name for the call, such as `ReadRows`.
    pub name: &'static str,
    /// The table's name with its prefix, or empty for `ListTables`.
    pub table: String,
    /// How the call failed, or for a batch how one of its rows did.
    pub error_kind: Option<ErrorKind>,
    /// Whether it was dropped before it ended.
    pub cancelled: bool,
    /// The requests that were sent.
    pub attempts: u32,
    /// The time from its start to its end. For a scan, that includes the reader's own.
    pub elapsed: Duration,
    /// The part of that spent waiting for a connection, a token or its turn.
    pub queued: Duration,
    /// The rows that it read, or that it was to write.
    pub rows: usize,
    /// The bytes of its requests' messages.
    pub bytes_sent: usize,
    /// The bytes of its replies' messages.
    pub bytes_received: usize,
    /// The time that the server reported for the last attempt.
    pub server_time: Option<Duration>,
    /// The cluster that served the last attempt.
    pub cluster: Option<String>,
    /// That cluster's zone.
    pub zone: Option<String>,
}

#[cfg(feature = "metrics")]
pub fn record_metrics(stats: &CallStats) {
    use metrics::{Label, SharedString, counter, histogram};

    let outcome: SharedString = match stats.error_kind {
        Some(kind) => format!("{kind:?}").into(),
        None if stats.cancelled => "Cancelled".into(),
        None => "Ok".into(),
    };
    let labels = [
        Label::new("call", stats.name),
        Label::new("table", stats.table.clone()),
        Label::new("outcome", outcome),
        Label::new("cluster", stats.cluster.clone().unwrap_or_default()),
    ];
    counter!("bigtable_calls_total", labels.iter()).increment(1);
    counter!("bigtable_attempts_total", labels.iter()).increment(stats.attempts.into());
    counter!("bigtable_rows_total", labels.iter()).increment(stats.rows as u64);
    counter!("bigtable_sent_bytes_total", labels.iter()).increment(stats.bytes_sent as u64);
    counter!("bigtable_received_bytes_total", labels.iter()).increment(stats.bytes_received as u64);
    histogram!("bigtable_call_seconds", labels.iter()).record(stats.elapsed);
    histogram!("bigtable_queue_seconds", labels.iter()).record(stats.queued);
    if let Some(server_time) = stats.server_time {
        histogram!("bigtable_server_seconds", labels.iter()).record(server_time);
    }
}
