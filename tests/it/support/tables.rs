//! Makes and inspects tables with Google's generated admin client.

use std::collections::BTreeMap;

use admin::bigtable_table_admin_client::BigtableTableAdminClient;
use admin::gc_rule::Rule;
pub use bigtable_admin_proto::google::bigtable::admin::v2 as admin;

use super::{Outcome, TestServer, channel};

const INSTANCE: &str = "projects/test-project/instances/test-instance";

pub fn age(seconds: i64) -> Rule {
    Rule::MaxAge(prost_types::Duration { seconds, nanos: 0 })
}

pub fn members(rules: [Rule; 2]) -> Vec<admin::GcRule> {
    rules.map(|rule| admin::GcRule { rule: Some(rule) }).into()
}

pub async fn create_table(
    server: &TestServer,
    table: &str,
    families: &[(&str, Option<Rule>)],
) -> Outcome {
    let families = families.iter().cloned().map(|(name, rule)| {
        (
            name.into(),
            admin::ColumnFamily { gc_rule: Some(admin::GcRule { rule }), ..Default::default() },
        )
    });
    let request = admin::CreateTableRequest {
        parent: INSTANCE.into(),
        table_id: table.into(),
        table: Some(admin::Table { column_families: families.collect(), ..Default::default() }),
        ..Default::default()
    };
    BigtableTableAdminClient::new(channel(server).await?).create_table(request).await?;
    Ok(())
}

pub async fn live_families(
    server: &TestServer,
    table: &str,
) -> Outcome<BTreeMap<String, admin::ColumnFamily>> {
    let request =
        admin::GetTableRequest { name: format!("{INSTANCE}/tables/{table}"), ..Default::default() };
    let table = BigtableTableAdminClient::new(channel(server).await?).get_table(request).await?;
    Ok(table.into_inner().column_families.into_iter().collect())
}

pub async fn live_rules(server: &TestServer, table: &str) -> Outcome<Vec<(String, Option<Rule>)>> {
    let families = live_families(server, table).await?.into_iter();
    Ok(families.map(|(name, family)| (name, family.gc_rule.and_then(|rule| rule.rule))).collect())
}
