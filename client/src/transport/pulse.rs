//! Whether a connection's peer is still there, and when the connection has served its time.
//!
//! A gRPC server hangs up on a client that pings too often, or with no call open, but forgives a
//! ping whenever it has sent a reply since the last. So a silence gets one ping at once, and then
//! one every 30 s.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::time::Duration;

use h2::{Ping, PingPong};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::connection::OnChange;

const LOOK_EVERY: Duration = Duration::from_secs(5);
const PING_EVERY: Duration = Duration::from_secs(30);
/// With a ping unanswered for this long a connection is retired, and for this long closed.
const RETIRE_AFTER: Duration = Duration::from_secs(1);
const CLOSE_AFTER: Duration = Duration::from_secs(10);
/// A ping waits behind the requests that are still leaving, on a link that may be this slow.
const SLOWEST_BYTES_PER_SECOND: usize = 32 * 1024;
/// Bigtable closes a connection after 5 idle minutes, and any after an hour, failing its calls.
const LONGEST_IDLE: Duration = Duration::from_secs(4 * 60);
const LIFETIME_SECONDS: std::ops::Range<u64> = 35 * 60..45 * 60;

/// The states of the ping that a silence gets.
const ALLOWED: u8 = 0;
const UNANSWERED: u8 = 1;
const SPENT: u8 = 2;

/// What a connection's calls, socket and watch tell each other.
pub struct Pulse {
    opened: Instant,
    /// Since when bytes have been expected and none has come: nanoseconds after `opened`, or 0.
    silent_since: AtomicU64,
    /// When the watch last ran, likewise.
    watched_at: AtomicU64,
    bytes_read: AtomicU64,
    /// The size of the requests of the calls in flight.
    pub request_bytes: AtomicUsize,
    /// The calls whose readers are waiting for bytes. The server may have finished any other.
    pub waiting_calls: AtomicUsize,
    ping: AtomicU8,
    ping_wanted: Notify,
    is_aged: AtomicBool,
    is_retired: AtomicBool,
}

impl Pulse {
    pub fn new(opened: Instant) -> Self {
        Self {
            opened,
            silent_since: 0.into(),
            watched_at: 0.into(),
            bytes_read: 0.into(),
            request_bytes: 0.into(),
            waiting_calls: 0.into(),
            ping: ALLOWED.into(),
            ping_wanted: Notify::new(),
            is_aged: false.into(),
            is_retired: false.into(),
        }
    }

    fn nanos_at(&self, now: Instant) -> u64 {
        (now - self.opened).as_nanos() as u64
    }

    /// How long its tasks have not run.
    fn unwatched_for(&self, now: Instant) -> Duration {
        Duration::from_nanos(self.nanos_at(now).saturating_sub(self.watched_at.load(Relaxed)))
    }

    /// Whether its runtime has been idle or its process frozen, so that the socket may have closed
    /// unnoticed. That is known as soon as its tasks have run again.
    pub fn has_slept(&self, now: Instant) -> bool {
        self.unwatched_for(now) > 2 * LOOK_EVERY
    }

    pub fn expect_bytes(&self, now: Instant) {
        if self.silent_since.load(Relaxed) == 0 {
            self.silent_since.store(self.nanos_at(now).max(1), Relaxed);
        }
    }

    pub fn note_bytes(&self, count: usize) {
        self.bytes_read.fetch_add(count as u64, Relaxed);
        self.silent_since.store(0, Relaxed);
    }

    pub fn note_reply(&self) {
        if self.ping.load(Relaxed) == SPENT {
            self.ping.store(ALLOWED, Relaxed);
        }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    /// How long bytes have been expected in vain.
    pub fn silence(&self, now: Instant) -> Duration {
        match self.silent_since.load(Relaxed) {
            0 => Duration::ZERO,
            nanos => now - (self.opened + Duration::from_nanos(nanos)),
        }
    }

    /// Whether it has been silent for longer than `patience`, and has yet to answer the ping that
    /// this asks for.
    pub fn is_suspect(&self, now: Instant, patience: Duration) -> bool {
        if self.silence(now) <= patience {
            return false;
        }
        if self.ping.compare_exchange(ALLOWED, UNANSWERED, Relaxed, Relaxed).is_ok() {
            self.ping_wanted.notify_one();
        }
        self.ping.load(Relaxed) == UNANSWERED
    }

    pub fn is_aged(&self) -> bool {
        self.is_aged.load(Relaxed)
    }

    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Relaxed)
    }
}

pub struct Watch {
    pub pulse: Arc<Pulse>,
    pub pings: PingPong,
    pub round_trip: Duration,
    pub on_change: OnChange,
}

impl Watch {
    /// Pings, ages and retires the connection, and returns when its peer has gone.
    pub async fn run(mut self) {
        let pulse = self.pulse.clone();
        // At random, so that the connections of a fleet that started together do not end together.
        let aged_at = pulse.opened + Duration::from_secs(fastrand::u64(LIFETIME_SECONDS));
        let (mut busy_at, mut bytes_read) = (pulse.opened, 0);
        loop {
            let _ = timeout(LOOK_EVERY, pulse.ping_wanted.notified()).await;
            let (now, has_calls) = (Instant::now(), pulse.waiting_calls.load(Relaxed) > 0);
            if has_calls {
                busy_at = now;
            } else if std::mem::replace(&mut bytes_read, pulse.bytes_read()) != bytes_read {
                busy_at = now - pulse.unwatched_for(now);
            }
            let has_slept = pulse.has_slept(now);
            pulse.watched_at.store(pulse.nanos_at(now), Relaxed);
            if now >= busy_at + LONGEST_IDLE && !pulse.is_retired() {
                pulse.retire();
                (self.on_change)();
            } else if (now >= aged_at && !pulse.is_aged.swap(true, Relaxed)) || has_slept {
                (self.on_change)();
            }

            if has_calls {
                pulse.expect_bytes(now);
            }
            let is_due = match pulse.ping.load(Relaxed) {
                UNANSWERED => true,
                ALLOWED => has_calls && pulse.silence(now) >= LOOK_EVERY,
                _ => has_calls && pulse.silence(now) >= PING_EVERY,
            };
            if is_due && !self.answers_ping().await {
                return;
            }
        }
    }

    async fn answers_ping(&mut self) -> bool {
        let pulse = &self.pulse;
        pulse.ping.store(UNANSWERED, Relaxed);
        let upload = pulse.request_bytes.load(Relaxed) / SLOWEST_BYTES_PER_SECOND;
        let allowance = Duration::from_secs(upload as u64) + 4 * self.round_trip;
        let mut pong = std::pin::pin!(self.pings.ping(Ping::opaque()));
        let (mut quiet_since, mut bytes_read) = (Instant::now(), pulse.bytes_read());
        loop {
            let answer = timeout(RETIRE_AFTER, &mut pong).await;
            pulse.watched_at.store(pulse.nanos_at(Instant::now()), Relaxed);
            if let Ok(answer) = answer {
                pulse.ping.store(SPENT, Relaxed);
                (self.on_change)();
                return answer.is_ok();
            }
            // The answer also waits behind the replies that are still arriving.
            if std::mem::replace(&mut bytes_read, pulse.bytes_read()) != bytes_read {
                quiet_since = Instant::now();
            }
            if quiet_since.elapsed() >= CLOSE_AFTER + allowance {
                return false;
            }
            if quiet_since.elapsed() >= RETIRE_AFTER + allowance && !pulse.is_retired() {
                pulse.retire();
                (self.on_change)();
            }
        }
    }
}
