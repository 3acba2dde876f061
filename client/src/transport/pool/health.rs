//! Judges connections by their calls. One can answer pings and still lead to a server that fails
//! or lags, where a new one would not.

use std::time::Duration;

use tokio::time::Instant;

/// This many failed or slow calls in a row condemn a connection.
const STRIKES: u8 = 3;
/// A call is slow if it takes this much longer than three times the usual.
const SLOW_MARGIN: Duration = Duration::from_millis(100);
/// The fault may be the server's, so after a few at once, connections are replaced at this pace.
const REPLACE_EVERY: Duration = Duration::from_secs(1);
const REPLACED_AT_ONCE: u32 = 4;

#[derive(Default)]
pub struct Health {
    strikes: u8,
    has_served: bool,
    is_condemned: bool,
}

impl Health {
    pub fn has_served(&self) -> bool {
        self.has_served
    }

    pub fn is_condemned(&self) -> bool {
        self.is_condemned
    }
}

pub struct Judge {
    /// The fastest call since a connection was last condemned for being slow.
    usual: Duration,
    /// When the pace of replacements will have caught up with those so far.
    paid_off_at: Instant,
}

impl Judge {
    /// With nothing to compare it with, a first connection that is slow is replaced once.
    pub fn new(now: Instant) -> Self {
        Self { usual: Duration::ZERO, paid_off_at: now }
    }

    /// Notes an answer, with its latency if that is comparable with the lane's other calls.
    pub fn answered(&mut self, health: &mut Health, latency: Option<Duration>, now: Instant) {
        health.has_served = true;
        let Some(latency) = latency.filter(|_| !health.is_condemned) else {
            health.strikes = 0;
            return;
        };
        self.usual = self.usual.min(latency);
        if latency <= 3 * self.usual + SLOW_MARGIN {
            health.strikes = 0;
        } else if self.strike(health, now) {
            // If its replacement is as slow, that is how the server is now.
            self.usual = latency;
        }
    }

    /// Counts a call against its connection, and returns whether that condemns it.
    pub fn strike(&mut self, health: &mut Health, now: Instant) -> bool {
        health.strikes = health.strikes.saturating_add(1);
        let may_replace = self.paid_off_at < now + REPLACE_EVERY * REPLACED_AT_ONCE;
        let condemns = health.strikes >= STRIKES && may_replace && !health.is_condemned;
        if condemns {
            health.is_condemned = true;
            self.paid_off_at = self.paid_off_at.max(now) + REPLACE_EVERY;
        }
        condemns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether calls of these latencies condemn a new connection.
    fn condemns(judge: &mut Judge, millis: &[u64], now: Instant) -> bool {
        let mut health = Health::default();
        for &millis in millis {
            judge.answered(&mut health, Some(Duration::from_millis(millis)), now);
        }
        health.is_condemned()
    }

    #[test]
    fn a_slow_connection_is_replaced_and_a_slow_server_is_accepted() {
        let now = Instant::now();
        let judge = &mut Judge::new(now);
        assert!(!condemns(judge, &[5, 300, 300, 5, 300], now));
        assert!(condemns(judge, &[300, 300, 300], now));
        assert!(!condemns(judge, &[300; 10], now));
        assert!(condemns(judge, &[5, 300, 300, 300], now));
    }

    #[test]
    fn failures_replace_a_few_connections_and_then_one_a_second() {
        let start = Instant::now();
        let mut judge = Judge::new(start);
        let mut replaced = |now| {
            let mut fails = |mut health| (0..STRIKES).any(|_| judge.strike(&mut health, now));
            (0..100).filter(|_| fails(Health::default())).count()
        };
        assert_eq!(replaced(start), 4);
        assert_eq!(replaced(start + Duration::from_secs(1)), 1);
    }
}
