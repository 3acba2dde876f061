//! What a test can say about the network and the server's capacity.

use std::time::Duration;

/// The path between a client and the embedded server. The default is a perfect one.
///
/// ```
/// use std::time::Duration;
///
/// use bigtable_entity_testkit::Link;
///
/// let slow = Link::default().delay(Duration::from_millis(20)).bytes_per_second(500_000);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Link {
    pub(crate) round_trip: Duration,
    pub(crate) bytes_per_second: Option<u64>,
    pub(crate) is_black_hole: bool,
}

impl Link {
    /// A link that stays open and delivers nothing.
    ///
    /// What was sent meanwhile arrives if the link is mended, and is lost if the client closes the
    /// connection first.
    pub fn black_hole() -> Self {
        Self { is_black_hole: true, ..Self::default() }
    }

    /// Adds this much to each round trip, half in each direction.
    pub fn delay(self, round_trip: Duration) -> Self {
        Self { round_trip, ..self }
    }

    /// Limits each direction of each connection to this rate, which is at least 1.
    pub fn bytes_per_second(self, rate: u64) -> Self {
        Self { bytes_per_second: Some(rate.max(1)), ..self }
    }
}

/// What happens to new connections while the server is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outage {
    /// Nothing listens at the address.
    Refuse,
    /// They are accepted and closed at once, as by a proxy with nothing behind it.
    Drop,
}

/// How fast the embedded server works. Calls wait their turn in one queue.
///
/// A call keeps its turn when its client gives up, as it does once a real server has passed it on,
/// so a client that times out and retries makes the queue longer. Such a call is not applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Capacity {
    pub(crate) rate: Rate,
    pub(crate) longest_wait: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rate {
    Unlimited,
    Calls(u32),
    Rows(u32),
}

impl Capacity {
    /// No call waits. A server starts with this.
    pub const UNLIMITED: Self = Self { rate: Rate::Unlimited, longest_wait: Duration::MAX };

    /// Serves this many calls a second, whatever their size.
    pub fn calls_per_second(rate: u32) -> Self {
        Self { rate: Rate::Calls(rate.max(1)), ..Self::UNLIMITED }
    }

    /// Serves this many rows a second, as [`Call::rows`](crate::Call::rows) counts them.
    pub fn rows_per_second(rate: u32) -> Self {
        Self { rate: Rate::Rows(rate.max(1)), ..Self::UNLIMITED }
    }

    /// Answers `RESOURCE_EXHAUSTED` to a call that would wait longer than this. Otherwise the queue
    /// has no limit.
    pub fn refuse_beyond(self, longest_wait: Duration) -> Self {
        Self { longest_wait, ..self }
    }
}
