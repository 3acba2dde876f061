//! The calls that this crate makes.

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
