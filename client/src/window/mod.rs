//! How many requests a bulk write or a multi-get keeps in flight. Nothing here does I/O.
//!
//! The limit starts low and grows while replies come as fast as they do when little is in flight.
//! Slower replies mean that requests are waiting in a queue, where more of them would only delay
//! the server's other callers, so the limit shrinks. It also shrinks when requests fail.

#[cfg(test)]
mod tests;

use std::time::Duration;

use tokio::time::Instant;

/// Two, so that a request can overtake one that has stalled.
const SMALLEST: usize = 2;
const FIRST: usize = 10;
/// With 100 rows a request, this is what Google's Java client keeps outstanding.
const LARGEST: usize = 200;

/// After a cut the limit grows by this share in each round trip. At first it doubles.
const CAREFUL_GROWTH: f64 = 1.0 / 8.0;
/// A reply is slow if it takes half as long again as usual, and this much more.
const JITTER: Duration = Duration::from_millis(5);
/// The fewest replies that are judged together.
const SMALLEST_SAMPLE: usize = 8;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// What the end of a request says about the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A full request was served in this time.
    Served(Duration),
    /// A request was served, but its time cannot be compared with that of others.
    ServedUntimed,
    /// It failed in a way that happens now and then on a healthy server.
    Failed,
    /// The server has too much work.
    Refused,
    /// It says nothing about load.
    Nothing,
}

/// What the window needs to remember about a request in flight.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    number: u64,
    weight: usize,
    load_before: usize,
    cuts_before: u64,
}

pub struct Window {
    limit: f64,
    begun: u64,
    /// Whether the latest request to begin has been served.
    is_latest_served: bool,
    /// How many times the limit has been cut or sending paused. A request from before the latest
    /// time says nothing about the present limit.
    cuts: u64,
    growth: f64,
    /// A server that refuses work gives no warning before it does, so growth then stays careful.
    has_been_refused: bool,
    /// What a request takes when it does not queue.
    usual: Option<Duration>,
    /// A reply is always slow if it comes this near to the timeout.
    longest: Duration,
    sample: Vec<Duration>,
    sample_weight: usize,
    next_pause: Duration,
    paused_until: Option<Instant>,
}

impl Window {
    pub fn new(timeout: Duration) -> Self {
        Self {
            limit: FIRST as f64,
            begun: 0,
            is_latest_served: false,
            cuts: 0,
            growth: 1.0,
            has_been_refused: false,
            usual: None,
            longest: timeout / 2,
            sample: Vec::new(),
            sample_weight: 0,
            next_pause: FIRST_PAUSE,
            paused_until: None,
        }
    }

    /// Whether a request may join others whose weights add up to `load`. A request of ordinary size
    /// weighs 1.
    pub fn has_room(&self, load: usize) -> bool {
        // Requests that have been overtaken may have stalled, and must not stop the job.
        load < self.limit as usize || (self.is_latest_served && load < LARGEST)
    }

    /// When sending may go on, if requests have kept failing at the smallest limit.
    pub fn paused_until(&self) -> Option<Instant> {
        self.paused_until
    }

    pub fn begin(&mut self, weight: usize, load: usize) -> Ticket {
        self.begun += 1;
        self.is_latest_served = false;
        Ticket { number: self.begun, weight, load_before: load, cuts_before: self.cuts }
    }

    pub fn end(&mut self, ticket: Ticket, signal: Signal, now: Instant) {
        let is_current = ticket.cuts_before == self.cuts;
        self.has_been_refused |= signal == Signal::Refused;
        match signal {
            Signal::Served(_) | Signal::ServedUntimed => {
                (self.next_pause, self.paused_until) = (FIRST_PAUSE, None);
                self.is_latest_served |= ticket.number == self.begun;
                if let (Signal::Served(took), true) = (signal, is_current) {
                    self.time(ticket, took);
                }
            }
            Signal::Failed | Signal::Refused if is_current && self.limit as usize == SMALLEST => {
                self.paused_until = Some(now + self.next_pause);
                self.next_pause = (self.next_pause * 2).min(LONGEST_PAUSE);
                self.cut(1.0);
            }
            Signal::Refused if is_current => self.cut(0.5),
            Signal::Failed | Signal::Refused => {
                self.set_limit(self.limit - 2.0 * ticket.weight as f64);
                self.growth = CAREFUL_GROWTH;
            }
            Signal::Nothing => {}
        }
    }

    fn time(&mut self, ticket: Ticket, took: Duration) {
        let mut usual = self.usual.unwrap_or(took);
        // Only a request that had nothing of ours to queue behind can show that the way is longer.
        if ticket.load_before < SMALLEST {
            usual = (usual * 3 + took) / 4;
        }
        let slow = (usual * 3 / 2 + JITTER).min(self.longest);
        let was_in_use = 2 * (ticket.load_before + ticket.weight) >= self.limit as usize;
        if took <= slow && was_in_use {
            self.set_limit(self.limit + self.growth * ticket.weight as f64);
        }

        self.sample.push(took);
        self.sample_weight += ticket.weight;
        if let Some([quick, median]) = self.take_sample() {
            usual = usual.min((usual + median) / 2);
            // A queue delays every request, and noise only some.
            if quick > slow {
                self.cut(slow.div_duration_f64(median).clamp(0.5, 0.85));
            } else if median <= usual * 9 / 8 + JITTER / 2 && !self.has_been_refused {
                // There is no queue at all, so the last cut was for a passing delay.
                self.growth = (self.growth * 2.0).min(1.0);
            }
        }
        self.usual = Some(usual);
    }

    /// The lower quartile and the median of the latest replies' times, once about half a round
    /// trip's worth have come.
    fn take_sample(&mut self) -> Option<[Duration; 2]> {
        if self.sample.len() < SMALLEST_SAMPLE || 2 * self.sample_weight < self.limit as usize {
            return None;
        }
        self.sample.sort_unstable();
        let times = [4, 2].map(|part| self.sample[self.sample.len() / part]);
        self.clear_sample();
        Some(times)
    }

    fn cut(&mut self, factor: f64) {
        self.set_limit(self.limit * factor);
        self.cuts += 1;
        self.growth = CAREFUL_GROWTH;
        self.clear_sample();
    }

    fn clear_sample(&mut self) {
        self.sample.clear();
        self.sample_weight = 0;
    }

    fn set_limit(&mut self, limit: f64) {
        self.limit = limit.clamp(SMALLEST as f64, LARGEST as f64);
    }
}
