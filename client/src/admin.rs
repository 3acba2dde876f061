//! Reads a table's families, and creates what is missing.

use std::collections::BTreeMap;
use std::time::Duration;

use tonic::Code;

use crate::call::{Backoff, Deadline, Effect, Lane, Operation, Policy, Rpc};
use crate::client::Table;
use crate::error::{ErrorKind, Result};
use crate::wire::Request;
use crate::wire::admin::modify_column_families_request::{Modification, modification};
use crate::wire::admin::{
    self, ColumnFamily, CreateTableRequest, GetTableRequest, ModifyColumnFamiliesRequest,
};

/// Column families by name.
pub type Families = BTreeMap<String, ColumnFamily>;
type Judge<'a> = &'a (dyn Fn(&Families) -> Result<()> + Sync);

impl Table {
    /// The table's column families by name, with their garbage collection rules and types.
    pub async fn families(&self) -> Result<BTreeMap<String, ColumnFamily>> {
        live_families(self, Deadline::starting_now(self)).await
    }
}

/// Creates the table, or those of the `wanted` families that it lacks.
///
/// `judge` sees the families of a table that exists, before anything is added, and can refuse them.
pub async fn ensure_families(table: &Table, wanted: &Families, judge: Judge<'_>) -> Result<()> {
    let deadline = Deadline::starting_now(table);
    let mut backoff = Backoff::up_to(Duration::from_secs(5));
    loop {
        let Err(error) = add_what_is_missing(table, wanted, judge, deadline).await else {
            return Ok(());
        };
        // Another process got there first, or is still at it. What it made must be checked too.
        let raced = matches!(
            error.code(),
            Some(Code::AlreadyExists | Code::Aborted | Code::FailedPrecondition)
        );
        if !raced || !backoff.wait(deadline).await {
            return Err(error);
        }
    }
}

async fn add_what_is_missing(
    table: &Table,
    wanted: &Families,
    judge: Judge<'_>,
    deadline: Deadline,
) -> Result<()> {
    let live = match live_families(table, deadline).await {
        Err(error) if error.kind() == ErrorKind::MissingTable => {
            let column_families = wanted.clone().into_iter().collect();
            let request = CreateTableRequest {
                parent: table.instance_name().into(),
                table_id: table.id().into(),
                table: Some(admin::Table { column_families, ..Default::default() }),
                ..Default::default()
            };
            return call(table, Rpc::CreateTable, Effect::Write, deadline, &request)
                .await
                .map(drop);
        }
        live => live?,
    };
    judge(&live)?;

    let missing = wanted.iter().filter(|(name, _)| !live.contains_key(*name));
    let modifications = missing.map(|(name, family)| Modification {
        id: name.clone(),
        r#mod: Some(modification::Mod::Create(family.clone())),
        ..Default::default()
    });
    let request = ModifyColumnFamiliesRequest {
        name: table.name().into(),
        modifications: modifications.collect(),
        ..Default::default()
    };
    if !request.modifications.is_empty() {
        call(table, Rpc::ModifyColumnFamilies, Effect::Write, deadline, &request).await?;
    }
    Ok(())
}

async fn live_families(table: &Table, deadline: Deadline) -> Result<Families> {
    let request =
        GetTableRequest { name: table.name().into(), view: admin::table::View::SchemaView.into() };
    let live = call(table, Rpc::GetTable, Effect::Read, deadline, &request).await?;
    Ok(live.column_families.into_iter().collect())
}

async fn call(
    table: &Table,
    rpc: Rpc,
    effect: Effect,
    deadline: Deadline,
    request: &impl prost::Message,
) -> Result<admin::Table> {
    let policy = Policy::new(rpc, effect, Lane::Admin);
    Operation::unary(table, policy, deadline, Request::of(&[], request)).await
}
