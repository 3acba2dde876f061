//! The calls that this crate makes, and how each may be repeated.

use std::time::Duration;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Safe to repeat, and to abandon.
    Read,
    /// Safe to repeat. An abandoned attempt could land late, so none is cut short.
    Write,
    /// Repeated only if the server never saw it.
    Once,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    ReadRows,
    /// `ReadRows` for a stream, which may last as long as it makes progress.
    ScanRows,
    SampleRowKeys,
    MutateRow,
    MutateRows,
    CheckAndMutateRow,
    ReadModifyWriteRow,
    GetTable,
    CreateTable,
    ModifyColumnFamilies,
}

impl Method {
    pub fn path(self) -> &'static str {
        match self {
            Self::ReadRows | Self::ScanRows => "/google.bigtable.v2.Bigtable/ReadRows",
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
        }
    }

    pub fn name(self) -> &'static str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    pub fn effect(self) -> Effect {
        match self {
            Self::ReadRows | Self::ScanRows | Self::SampleRowKeys | Self::GetTable => Effect::Read,
            Self::MutateRow | Self::MutateRows | Self::CreateTable | Self::ModifyColumnFamilies => {
                Effect::Write
            }
            Self::CheckAndMutateRow | Self::ReadModifyWriteRow => Effect::Once,
        }
    }

    pub fn is_admin(self) -> bool {
        matches!(self, Self::GetTable | Self::CreateTable | Self::ModifyColumnFamilies)
    }

    pub fn default_timeout(self) -> Duration {
        if self == Self::ScanRows { Duration::from_secs(5 * 60) } else { DEFAULT_TIMEOUT }
    }

    /// How long the first attempt may take, where that is less than the whole operation.
    pub fn attempt_timeout(self) -> Option<Duration> {
        (self.effect() == Effect::Read && self != Self::ScanRows).then_some(Duration::from_secs(20))
    }
}
