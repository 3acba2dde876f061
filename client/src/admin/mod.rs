//! Calls about tables and their families.

mod ensure;

use std::collections::{BTreeMap, BTreeSet};

use futures::future::BoxFuture;

pub use ensure::ensure_families;

use crate::call::{Deadline, Effect, Lane, Operation, Policy, Rpc};
use crate::client::{Client, Table};
use crate::error::Result;
use crate::wire::Request;
use crate::wire::admin::{
    self, ColumnFamily, DeleteTableRequest, GetTableRequest, ListTablesRequest, ListTablesResponse,
};

/// Column families by name.
pub type Families = BTreeMap<String, ColumnFamily>;

impl Table {
    /// The table's column families by name, with their garbage collection rules and types.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// for (name, family) in table.families().await? {
    ///     println!("{name}: {:?}", family.gc_rule);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn families(&self) -> BoxFuture<'static, Result<BTreeMap<String, ColumnFamily>>> {
        let table = self.clone();
        Box::pin(async move { live_families(&table, Deadline::starting_now(&table)).await })
    }

    /// Deletes the table and all its rows, for good.
    ///
    /// It is never sent twice, so a lost reply is [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(client: bigtable_entity::Client) -> bigtable_entity::Result<()> {
    /// client.table("scratch")?.delete().await?;
    /// # Ok(()) }
    /// ```
    pub fn delete(&self) -> BoxFuture<'static, Result<()>> {
        let (table, request) = (self.clone(), DeleteTableRequest { name: self.name().into() });
        Box::pin(async move {
            let deadline = Deadline::starting_now(&table);
            call(&table, Rpc::DeleteTable, Effect::Once, deadline, &request).await
        })
    }
}

impl Client {
    /// The names of the instance's tables, in order, as [`table`](Self::table) takes them. With a
    /// [table prefix](crate::ClientBuilder::table_prefix), these are the tables that have it,
    /// without it.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(client: bigtable_entity::Client) -> bigtable_entity::Result<()> {
    /// println!("{}", client.list_tables().await?.join(", "));
    /// # Ok(()) }
    /// ```
    pub fn list_tables(&self) -> BoxFuture<'static, Result<Vec<String>>> {
        let (instance, prefix) = (self.no_table(), self.table_prefix().to_owned());
        Box::pin(async move { list_tables(&instance, &prefix).await })
    }
}

async fn list_tables(instance: &Table, prefix: &str) -> Result<Vec<String>> {
    let deadline = Deadline::starting_now(instance);
    let mut request = ListTablesRequest {
        parent: instance.instance_name().into(),
        view: admin::table::View::NameOnly.into(),
        ..Default::default()
    };
    let mut names = BTreeSet::new();
    loop {
        let page: ListTablesResponse =
            call(instance, Rpc::ListTables, Effect::Read, deadline, &request).await?;
        let ids = page.tables.iter().filter_map(|table| table.name.rsplit('/').next());
        let ours = ids.filter_map(|id| id.strip_prefix(prefix)).filter(|name| !name.is_empty());
        names.extend(ours.map(String::from));
        if page.next_page_token.is_empty() {
            return Ok(names.into_iter().collect());
        }
        request.page_token = page.next_page_token;
    }
}

async fn live_families(table: &Table, deadline: Deadline) -> Result<Families> {
    let request =
        GetTableRequest { name: table.name().into(), view: admin::table::View::SchemaView.into() };
    let live: admin::Table = call(table, Rpc::GetTable, Effect::Read, deadline, &request).await?;
    Ok(live.column_families.into_iter().collect())
}

async fn call<M: prost::Message + Default>(
    table: &Table,
    rpc: Rpc,
    effect: Effect,
    deadline: Deadline,
    request: &impl prost::Message,
) -> Result<M> {
    let policy = Policy::new(rpc, effect, Lane::Admin);
    Operation::unary(table, policy, deadline, Request::of(&[], request)).await
}
