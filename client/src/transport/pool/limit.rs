//! How many point calls may be in flight, so that the server's queue stays well within their
//! timeout.
//!
//! A server works on a call even after its client has given up. Once its queue is longer than the
//! timeout, it does nothing else. So the surplus waits here, where a call that can no longer make
//! it costs the server nothing.
//!
//! There is no limit until calls come back late. In a queue, latency grows with the calls in
//! flight, so each call then tells how many would have come back just in time.

use std::time::Duration;

use tokio::time::Instant;

const LEAST: usize = 8;

/// A point call that has ended.
#[derive(Clone, Copy)]
pub struct Sample {
    pub sent_at: Instant,
    pub latency: Duration,
    /// The calls in flight when it was sent, with itself.
    pub in_flight: usize,
    pub timeout: Duration,
}

pub struct Limit {
    most: usize,
    /// The latency that is not due to our own calls.
    base: Duration,
    /// A moving average.
    latency: Duration,
    /// When the latest call that came back in time was sent.
    timely_sent_at: Instant,
    /// The first late call since one came back in time.
    first_late: Option<Sample>,
}

impl Limit {
    pub fn new(now: Instant) -> Self {
        Self {
            most: usize::MAX,
            base: Duration::ZERO,
            latency: Duration::ZERO,
            timely_sent_at: now,
            first_late: None,
        }
    }

    pub fn allows(&self, in_flight: usize) -> bool {
        in_flight < self.most
    }

    pub fn latency(&self) -> Duration {
        self.latency
    }

    /// Whether enough is in flight for a wait to be put down to load.
    pub fn is_busy(in_flight: usize) -> bool {
        in_flight >= LEAST / 2
    }

    /// The time that a call which has queued must have left to be worth sending.
    pub fn time_needed(&self, in_flight: usize, timeout: Duration) -> Duration {
        let margin = self.latency.min(timeout.saturating_sub(self.latency)) / 2;
        if Self::is_busy(in_flight) { self.latency + margin } else { Duration::ZERO }
    }

    pub fn answered(&mut self, sample: Sample) {
        self.base = self.base.min(sample.latency);
        if sample.latency <= self.target(sample) {
            self.timely_sent_at = self.timely_sent_at.max(sample.sent_at);
            self.first_late = None;
            self.most = self.most.max(self.just_in_time(sample));
        } else if self.was_overtaken(sample) {
            return;
        } else if self.is_late_whatever_we_send(sample) {
            (self.base, self.most, self.first_late) = (sample.latency, usize::MAX, None);
        } else {
            self.first_late.get_or_insert(sample);
            self.most = self.most.min(self.just_in_time(sample)).max(LEAST);
        }
        let earlier = if self.latency.is_zero() { sample.latency } else { self.latency };
        self.latency = (earlier * 7 + sample.latency) / 8;
    }

    pub fn timed_out(&mut self, sample: Sample) {
        let is_telling = sample.latency > sample.timeout / 2 && sample.in_flight > LEAST;
        if is_telling && !self.was_overtaken(sample) {
            self.base = Duration::ZERO;
            self.most = self.most.min(self.just_in_time(sample)).max(LEAST);
        }
    }

    /// The queue may take a third of the time that the base leaves.
    fn target(&self, sample: Sample) -> Duration {
        self.base + sample.timeout.saturating_sub(self.base) / 3
    }

    fn just_in_time(&self, sample: Sample) -> usize {
        (sample.in_flight as f64 * self.target(sample).div_duration_f64(sample.latency)) as usize
    }

    /// A queue is served in order, so this call was slow for a reason of its own.
    fn was_overtaken(&self, sample: Sample) -> bool {
        sample.sent_at < self.timely_sent_at
    }

    fn is_late_whatever_we_send(&self, sample: Sample) -> bool {
        let fewer_were_no_faster = self.first_late.is_some_and(|first| {
            sample.in_flight * 10 <= first.in_flight * 7 && sample.latency * 10 >= first.latency * 9
        });
        sample.in_flight <= LEAST || fewer_were_no_faster
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_millis(600);

    fn sample(start: Instant, sent_at: u64, latency: u64, in_flight: usize) -> Sample {
        let (sent_at, latency) =
            (start + Duration::from_millis(sent_at), Duration::from_millis(latency));
        Sample { sent_at, latency, in_flight, timeout: TIMEOUT }
    }

    #[test]
    fn a_queue_sets_the_limit_and_its_end_lifts_it() {
        let start = Instant::now();
        let mut limit = Limit::new(start);
        limit.answered(sample(start, 0, 150, 150));
        assert!(limit.allows(800));
        limit.answered(sample(start, 1, 400, 400));
        assert!(limit.allows(199) && !limit.allows(200));
        limit.timed_out(sample(start, 2, 600, 300));
        assert!(limit.allows(98) && !limit.allows(100));
        limit.answered(sample(start, 3, 2, 10));
        assert!(limit.allows(800));
    }

    #[test]
    fn one_slow_call_and_a_distant_server_set_no_limit() {
        let start = Instant::now();
        let mut limit = Limit::new(start);
        limit.answered(sample(start, 10, 5, 100));
        limit.timed_out(sample(start, 0, 600, 100));
        assert!(limit.allows(800));

        limit.answered(sample(start, 20, 400, 100));
        limit.answered(sample(start, 30, 400, 50));
        limit.answered(sample(start, 40, 400, 700));
        assert!(limit.allows(800));
    }
}
