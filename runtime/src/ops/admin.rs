//! Creates and checks an entity's table.

use std::collections::HashMap;

use tokio::time::{Instant, sleep};
use tonic::Code;

use super::Home;
use crate::client::{Backoff, Method, Operation, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::row::retention::{Family, describe};
use crate::wire::Request;
use crate::wire::admin::modify_column_families_request::{Modification, modification};
use crate::wire::admin::{
    self, ColumnFamily, CreateTableRequest, GetTableRequest, ModifyColumnFamiliesRequest,
};

pub async fn check_table(home: Result<Home>) -> Result<()> {
    let home = home?;
    let live = live_families(&home.table).await?;
    Differences::between(&home, &live).into_result(&home)
}

pub async fn ensure_table(home: Result<Home>) -> Result<()> {
    let home = home?;
    let deadline = home.table.deadline();
    let mut backoff = Backoff::default();
    loop {
        let error = match add_what_is_missing(&home, deadline).await {
            Ok(()) => return Ok(()),
            Err(error) => error,
        };
        // Another process got there first, or is still at it. What it made must be checked too.
        let raced = matches!(
            error.code(),
            Some(Code::AlreadyExists | Code::Aborted | Code::FailedPrecondition)
        );
        let delay = backoff.next_delay();
        if !raced || Instant::now() + delay >= deadline {
            return Err(error);
        }
        sleep(delay).await;
    }
}

async fn add_what_is_missing(home: &Home, deadline: Instant) -> Result<()> {
    let new =
        |family: &Family| ColumnFamily { gc_rule: family.declared_rule(), ..Default::default() };
    let live = match live_families(&home.table.until(deadline)).await {
        Ok(live) => live,
        Err(error) if error.kind() == ErrorKind::MissingTable => {
            let column_families = home
                .schema
                .families()
                .iter()
                .map(|family| (family.name.into(), new(family)))
                .collect();
            let request = CreateTableRequest {
                parent: home.table.instance_name().into(),
                table_id: home.table.id().into(),
                table: Some(admin::Table { column_families, ..Default::default() }),
                ..Default::default()
            };
            return call(home.table.until(deadline), Method::CreateTable, &request).await.map(drop);
        }
        Err(error) => return Err(error),
    };

    let differences = Differences::between(home, &live);
    if differences.missing.is_empty() || !differences.lossy.is_empty() {
        return differences.into_result(home);
    }
    let modifications = differences.missing.iter().map(|family| Modification {
        id: family.name.into(),
        r#mod: Some(modification::Mod::Create(new(family))),
        ..Default::default()
    });
    let request = ModifyColumnFamiliesRequest {
        name: home.table.name().into(),
        modifications: modifications.collect(),
        ..Default::default()
    };
    call(home.table.until(deadline), Method::ModifyColumnFamilies, &request).await.map(drop)
}

async fn live_families(table: &Table) -> Result<HashMap<String, ColumnFamily>> {
    let request =
        GetTableRequest { name: table.name().into(), view: admin::table::View::SchemaView.into() };
    Ok(call(table.clone(), Method::GetTable, &request).await?.column_families)
}

async fn call(table: Table, method: Method, request: &impl prost::Message) -> Result<admin::Table> {
    Operation::unary(table, method, Request::of(&[], request)).await
}

#[derive(Default)]
struct Differences {
    missing: Vec<Family>,
    /// A sentence for each family whose rule would lose data.
    lossy: Vec<String>,
}

impl Differences {
    fn between(home: &Home, live: &HashMap<String, ColumnFamily>) -> Self {
        let mut differences = Self::default();
        for family in home.schema.families() {
            let Some(ColumnFamily { gc_rule, .. }) = live.get(family.name) else {
                differences.missing.push(family);
                continue;
            };
            let (name, declared) = (family.name, family.declared_rule());
            let (has, wants) = (describe(gc_rule.as_ref()), describe(declared.as_ref()));
            if gc_rule.as_ref().is_some_and(|rule| family.loses_data_under(rule)) {
                differences.lossy.push(format!(
                    "family `{name}` has {has}, which would delete data that the struct keeps under \
                     {wants}; declare the live rule with `gc(…)`, or change it with `cbt setgcpolicy`"
                ));
            } else if declared.is_some() && has != wants {
                let table = home.table.id();
                tracing::warn!(target: "bigtable_entity", table, family = name, live = has, declared = wants, "a family's rule is not the one that its struct declares");
            }
        }
        differences
    }

    fn into_result(self, home: &Home) -> Result<()> {
        let kind = match (self.lossy.is_empty(), self.missing.is_empty()) {
            (true, true) => return Ok(()),
            (true, false) => ErrorKind::MissingFamily,
            (false, _) => ErrorKind::SchemaMismatch,
        };
        let missing = self
            .missing
            .iter()
            .map(|family| format!("family `{}` is missing; `ensure_table` adds it", family.name));
        let problems = self.lossy.into_iter().chain(missing).collect::<Vec<_>>().join(". Also, ");
        Err(Error::new(
            kind,
            format!(
                "table `{}` does not suit `{}`: {problems}",
                home.table.id(),
                home.schema.entity
            ),
        ))
    }
}
