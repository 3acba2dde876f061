//! What a busy program does, with a check of every result.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_util::sync::CancellationToken;

use crate::support::*;

/// Each makes a call a second.
const CALLERS: i64 = 600;
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
const SCANS: usize = 5;
pub const SCANNED_ROWS: i64 = 60;
const BULK_KEYS: i64 = 700;

#[derive(Clone)]
pub struct Workload {
    client: Client,
    stop: CancellationToken,
    /// The requests that the work would take on a healthy server.
    pub offered: Arc<AtomicUsize>,
    pub failed: Arc<AtomicUsize>,
}

impl Workload {
    pub fn new(client: &Client) -> Self {
        let (offered, failed) = Default::default();
        Self { client: client.clone(), stop: CancellationToken::new(), offered, failed }
    }

    pub fn start(&self) -> JoinSet<Outcome> {
        let mut tasks = JoinSet::new();
        for row in 0..CALLERS {
            tasks.spawn(self.clone().save_and_load(row));
        }
        for _ in 0..SCANS {
            tasks.spawn(self.clone().scan_slowly());
        }
        tasks.spawn(self.clone().write_in_bulk());
        tasks
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    fn offer(&self) {
        self.offered.fetch_add(1, Ordering::Relaxed);
    }

    /// A call may fail for the trouble that it met, and for nothing else.
    fn tolerate<T>(&self, result: Result<T, Error>) -> Outcome<Option<T>> {
        use ErrorKind::{Overloaded, Timeout, Unavailable};
        self.offer();
        match result {
            Err(error) if matches!(error.kind(), Overloaded | Timeout | Unavailable) => {
                self.failed.fetch_add(1, Ordering::Relaxed);
                Ok(None)
            }
            result => Ok(Some(result?)),
        }
    }

    /// A load must give the last save that was acknowledged, or a later one.
    async fn save_and_load(self, row: i64) -> Outcome {
        let client = if row % 4 == 0 { self.client.batched() } else { self.client.clone() };
        let hasty = client.with_timeout(CALL_TIMEOUT);
        let version =
            |value: i64| Reading { value, unit: value.to_string(), ..reading("own", row) };
        sleep(millis((row * 1000 / CALLERS) as u64)).await;
        let mut ticks = interval(millis(1000));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);

        let (mut attempted, mut acknowledged) = (0, None);
        let check = |loaded: Option<Reading>, acknowledged: Option<i64>| {
            let Some(acknowledged) = acknowledged else { return };
            let is_right = |row: &Reading| row.value >= acknowledged && *row == version(row.value);
            assert!(loaded.as_ref().is_some_and(is_right), "{loaded:?} after {acknowledged}");
        };
        while self.stop.run_until_cancelled(ticks.tick()).await.is_some() {
            attempted += 1;
            if (attempted + row / 4) % 2 == 0 {
                let saved = self.tolerate(version(attempted).save(&hasty).await)?;
                acknowledged = saved.map(|()| attempted).or(acknowledged);
            } else if let Some(loaded) = self.tolerate(Reading::load(&hasty, ("own", row)).await)? {
                check(loaded, acknowledged);
            }
        }
        self.offer();
        check(Reading::load(&client, ("own", row)).await?, acknowledged);
        Ok(())
    }

    /// Keeps a scan open, which must give each row once and in order.
    async fn scan_slowly(self) -> Outcome {
        while !self.stop.is_cancelled() {
            self.offer();
            let (mut rows, mut next) = (Blob::scan(&self.client).stream(), 0);
            while let Some(row) = rows.next().await {
                assert!(row? == scanned_row(next), "row {next}");
                next += 1;
                sleep(millis(100)).await;
            }
            assert_eq!(next, SCANNED_ROWS);
        }
        Ok(())
    }

    /// Writes the same rows over and over. The last item of each must win.
    async fn write_in_bulk(self) -> Outcome {
        let version = |value| Reading { value, ..reading("bulk", value % BULK_KEYS) };
        let mut count = 0;
        let items = (0..).take_while(|_| !self.stop.is_cancelled()).map(|value| {
            count += 1;
            if value % 100 == 0 {
                self.offer();
            }
            version(value)
        });
        Reading::save_all(&self.client, items).rows_per_second(1000).await?;

        let last = Vec::from_iter((count - BULK_KEYS..count).map(version));
        let keys = last.iter().map(|reading| ("bulk", reading.number));
        let stored = Reading::load_many(&self.client, keys).await?;
        assert_eq!(Vec::from_iter(stored.into_iter().flatten()), last);
        Ok(())
    }
}

/// A scan of these is larger than a stream's first window, so it stays open on the server.
pub fn scanned_row(number: i64) -> Blob {
    Blob { key: vec![number as u8], data: vec![number as u8; 64 << 10] }
}
