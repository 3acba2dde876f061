//! How each use of a call is sent, and may be repeated.

use std::time::Duration;

use super::{Lane, Rpc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Safe to repeat, and to abandon.
    Read,
    /// Safe to repeat.
    Write,
    /// Repeated only if the server never saw it.
    Once,
}

/// How one operation is sent and retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    pub rpc: Rpc,
    pub effect: Effect,
    pub lane: Lane,
}

impl Policy {
    pub const READ_ROW: Self = Self::new(Rpc::ReadRows, Effect::Read, Lane::Point);
    /// A batch of keys, or a page of a scan.
    pub const READ_BATCH: Self = Self::new(Rpc::ReadRows, Effect::Read, Lane::BulkRead);
    pub const SCAN: Self = Self::new(Rpc::ReadRows, Effect::Read, Lane::Stream);
    pub const SAMPLE: Self = Self::new(Rpc::SampleRowKeys, Effect::Read, Lane::BulkRead);
    pub const WRITE_ROW: Self = Self::new(Rpc::MutateRow, Effect::Write, Lane::Point);
    pub const WRITE_BATCH: Self = Self::new(Rpc::MutateRows, Effect::Write, Lane::Bulk);
    pub const WRITE_IF: Self = Self::new(Rpc::CheckAndMutateRow, Effect::Once, Lane::Point);
    pub const READ_MODIFY_WRITE: Self =
        Self::new(Rpc::ReadModifyWriteRow, Effect::Once, Lane::Point);

    pub const fn new(rpc: Rpc, effect: Effect, lane: Lane) -> Self {
        Self { rpc, effect, lane }
    }

    /// The same, for a request that must not reach the server twice.
    pub const fn once(self) -> Self {
        Self { effect: Effect::Once, ..self }
    }

    /// How long an attempt may be silent, in an operation that has `timeout` in all. A write's
    /// attempt is never cut short, since it could still land later.
    pub fn patience(self, timeout: Duration) -> Option<Duration> {
        let longest = match (self.rpc, self.lane) {
            (Rpc::SampleRowKeys, _) => Duration::MAX,
            (_, Lane::Stream) => Duration::from_secs(60),
            _ => Duration::from_secs(20),
        };
        (self.effect == Effect::Read).then(|| longest.min(timeout / 3))
    }
}
