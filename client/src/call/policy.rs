//! The calls that this crate makes, and how each use of one may be repeated.

use std::time::Duration;

use super::Lane;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// The default for sampling keys, for changing a table, and for a scan to make progress.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rpc {
    ReadRows,
    SampleRowKeys,
    MutateRow,
    MutateRows,
    CheckAndMutateRow,
    ReadModifyWriteRow,
    GetTable,
    CreateTable,
    ModifyColumnFamilies,
    DeleteTable,
    ListTables,
}

impl Rpc {
    pub fn path(self) -> &'static str {
        match self {
            Self::ReadRows => "/google.bigtable.v2.Bigtable/ReadRows",
            Self::SampleRowKeys => "/google.bigtable.v2.Bigtable/SampleRowKeys",
            Self::MutateRow => "/google.bigtable.v2.Bigtable/MutateRow",
            Self::MutateRows => "/google.bigtable.v2.Bigtable/MutateRows",
            Self::CheckAndMutateRow => "/google.bigtable.v2.Bigtable/CheckAndMutateRow",
            Self::ReadModifyWriteRow => "/google.bigtable.v2.Bigtable/ReadModifyWriteRow",
            Self::GetTable => "/google.bigtable.admin.v2.BigtableTableAdmin/GetTable",
            Self::CreateTable => "/google.bigtable.admin.v2.BigtableTableAdmin/CreateTable",
            Self::ModifyColumnFamilies => {
                "/google.bigtable.admin.v2.BigtableTableAdmin/ModifyColumnFamilies"
            }
            Self::DeleteTable => "/google.bigtable.admin.v2.BigtableTableAdmin/DeleteTable",
            Self::ListTables => "/google.bigtable.admin.v2.BigtableTableAdmin/ListTables",
        }
    }

    pub fn name(self) -> &'static str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    pub fn is_admin(self) -> bool {
        matches!(
            self,
            Self::GetTable
                | Self::CreateTable
                | Self::ModifyColumnFamilies
                | Self::DeleteTable
                | Self::ListTables
        )
    }
}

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
