//! Gathers an operation's stats.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use http::HeaderMap;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::Rpc;
use crate::client::Table;
use crate::error::ErrorKind;
use crate::stats::CallStats;
use crate::transport::Call;
use crate::wire::{self, data::ResponseParams};

/// It is empty, and costs nothing, unless something listens.
pub struct Tally(Option<Box<(Instant, Mutex<CallStats>)>>);

/// Counts the time until it is dropped as time in the queue.
pub struct Queued<'a>(&'a Tally, Instant);

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.0.update(|stats| stats.queued += self.1.elapsed());
    }
}

impl Tally {
    pub fn start(table: &Table, rpc: Rpc, now: Instant) -> Self {
        let is_observed = cfg!(feature = "metrics") || table.shared.observer.is_some();
        Self(is_observed.then(|| {
            let (name, table) = (rpc.name(), table.id().into());
            Box::new((
                now,
                Mutex::new(CallStats { name, table, cancelled: true, ..Default::default() }),
            ))
        }))
    }

    #[inline]
    fn update(&self, change: impl FnOnce(&mut CallStats)) {
        if let Some(observed) = &self.0 {
            change(&mut observed.1.lock());
        }
    }

    pub fn queue(&self, now: Instant) -> Queued<'_> {
        Queued(self, now)
    }

    #[inline]
    pub fn count_rows(&self, rows: usize) {
        self.update(|stats| stats.rows += rows);
    }

    pub fn count_attempt(&self, bytes: usize) {
        self.update(|stats| {
            stats.attempts += 1;
            stats.bytes_sent += bytes;
            stats.cancelled = stats.error_kind.is_none();
        });
    }

    pub fn end_attempt(&self, call: &Call) {
        self.update(|stats| {
            stats.bytes_received += call.received();
            stats.server_time = call.metadata().find_map(server_time);
            let place = call.metadata().find_map(place).unwrap_or_default();
            (stats.cluster, stats.zone) = (place.cluster_id, place.zone_id);
        });
    }

    pub fn succeed(&self) {
        self.update(|stats| stats.cancelled = false);
    }

    pub fn fail(&self, kind: ErrorKind) {
        self.update(|stats| (stats.cancelled, stats.error_kind) = (false, Some(kind)));
    }

    pub fn report(&mut self, table: &Table) {
        let Some((started, stats)) = self.0.take().map(|observed| *observed) else { return };
        let stats = CallStats { elapsed: started.elapsed(), ..stats.into_inner() };
        #[cfg(feature = "metrics")]
        crate::stats::record_metrics(&stats);
        if let Some(observer) = &table.shared.observer {
            observer(&stats);
        }
    }
}

/// Reads `server-timing: gfet4t7; dur=12`, which is in milliseconds.
fn server_time(metadata: &HeaderMap) -> Option<Duration> {
    let timings = metadata.get("server-timing")?.to_str().ok()?;
    let timing = timings.split(',').find(|timing| timing.trim_start().starts_with("gfet4t7"))?;
    let millis = timing.split(';').find_map(|part| part.trim().strip_prefix("dur="))?;
    Duration::try_from_secs_f64(millis.parse::<f64>().ok()? / 1000.0).ok()
}

fn place(metadata: &HeaderMap) -> Option<ResponseParams> {
    let encoded = metadata.get("x-goog-ext-425905942-bin")?;
    wire::decode(&STANDARD_PAD_INDIFFERENT.decode(encoded).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_time_is_read_or_left_out() {
        for (text, micros) in [
            ("gfet4t7; dur=12", Some(12_000)),
            ("other;dur=1, gfet4t7;dur=0.5", Some(500)),
            ("gfet4t7; dur=-1", None),
            ("gfet4t7; dur=1e99", None),
            ("other; dur=3", None),
        ] {
            let metadata =
                HeaderMap::from_iter([("server-timing".parse().unwrap(), text.parse().unwrap())]);
            assert_eq!(server_time(&metadata), micros.map(Duration::from_micros), "{text}");
        }
    }
}
