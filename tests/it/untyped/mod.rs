//! Rows without a struct.

mod conformance;
mod reads;
mod writes;

use bigtable_entity::proto::mutation::{self, SetCell};
use bigtable_entity::proto::row_filter::Filter;
use bigtable_entity::proto::{Mutation, RowFilter, RowRange, RowSet};
use bigtable_entity::{ReadRows, Row, Table};
use futures::TryStreamExt;

use crate::support::*;

pub fn everything() -> RowSet {
    RowSet { row_keys: Vec::new(), row_ranges: vec![RowRange::default()] }
}

/// Sets a cell in the family of [`User`].
pub fn set(qualifier: &str, timestamp_micros: i64, value: impl Into<Vec<u8>>) -> Mutation {
    let (family_name, column_qualifier) = ("profile".into(), qualifier.into());
    let set = SetCell { family_name, column_qualifier, timestamp_micros, value: value.into() };
    Mutation { mutation: Some(mutation::Mutation::SetCell(set)) }
}

fn filter(filter: Filter) -> RowFilter {
    RowFilter { filter: Some(filter) }
}

async fn users(server: &TestServer) -> Outcome<Table> {
    Ok(ready::<User>(server).await?.table("users")?)
}

pub async fn keys(read: ReadRows) -> Result<Vec<String>, Error> {
    read.stream().map_ok(|row| row.key().escape_ascii().to_string()).try_collect().await
}

/// A row's cells as `family:qualifier@timestamp=value`.
fn shown(row: &Row) -> Vec<String> {
    let show = |cell: bigtable_entity::Cell<'_>| {
        let (qualifier, value) = (cell.qualifier.escape_ascii(), cell.value.escape_ascii());
        format!("{}:{qualifier}@{}={value}", cell.family, cell.timestamp_micros)
    };
    row.cells().map(show).collect()
}

on_both_servers!(tables_are_listed_described_and_deleted);

async fn tables_are_listed_described_and_deleted(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let staging = server.client_builder().table_prefix("staging-").connect().await?;
    WebPage::ensure_table(&staging).await?;
    assert_eq!(client.list_tables().await?, ["staging-pages", "users"]);
    assert_eq!(staging.list_tables().await?, ["pages"]);

    let pages = staging.table("pages")?;
    let families = pages.families().await?;
    assert_eq!(families.keys().collect::<Vec<_>>(), ["n", "p"]);
    let one_version = bigtable_entity::proto::admin::gc_rule::Rule::MaxNumVersions(1);
    assert_eq!(families["n"].gc_rule.clone().and_then(|rule| rule.rule), Some(one_version));

    pages.delete().await?;
    assert_eq!(client.list_tables().await?, ["users"]);
    let error = fails(pages.delete().await, ErrorKind::MissingTable, &["staging-pages"]);
    assert_eq!(error.code(), Some(Code::NotFound));
    assert_eq!(fails(client.table("a/b"), ErrorKind::Config, &["table name"]).code(), None);
    Ok(())
}
