//! Sums, read-modify-write rules, bulk statuses and tables.

use admin::bigtable_table_admin_client::BigtableTableAdminClient;
use admin::r#type::{Aggregate, Int64, Kind, aggregate};
use bigtable_admin_proto::google::bigtable::admin::v2 as admin;
use proto::bigtable_client::BigtableClient;
use proto::mutation::{AddToCell, DeleteFromFamily, Mutation};
use proto::read_modify_write_rule::Rule;
use proto::value::Kind as ValueKind;

use super::{TABLE, code, generated, set, write};
use crate::support::*;

const INSTANCE: &str = "projects/test-project/instances/test-instance";

on_both_servers!(applies_several_rules_in_order, advancing_separates_the_servers_timestamps);

fn create<const N: usize>(
    id: &str,
    families: [(&str, admin::ColumnFamily); N],
) -> admin::CreateTableRequest {
    let column_families = families.map(|(name, family)| (name.into(), family)).into();
    let table = Some(admin::Table { column_families, ..Default::default() });
    admin::CreateTableRequest {
        parent: INSTANCE.into(),
        table_id: id.into(),
        table,
        ..Default::default()
    }
}

fn get() -> admin::GetTableRequest {
    admin::GetTableRequest { name: TABLE.into(), ..Default::default() }
}

fn rules(family: &str, rules: Vec<(&str, Rule)>) -> proto::ReadModifyWriteRowRequest {
    let rule = |(qualifier, rule): (&str, _)| proto::ReadModifyWriteRule {
        family_name: family.into(),
        column_qualifier: qualifier.into(),
        rule: Some(rule),
    };
    let rules = rules.into_iter().map(rule).collect();
    proto::ReadModifyWriteRowRequest {
        table_name: TABLE.into(),
        row_key: b"k".into(),
        rules,
        ..Default::default()
    }
}

fn add(family: &str, amount: i64) -> proto::Mutation {
    let value = |kind| Some(proto::Value { r#type: None, kind: Some(kind) });
    let add = AddToCell {
        family_name: family.into(),
        column_qualifier: value(ValueKind::RawValue(b"n".into())),
        timestamp: value(ValueKind::RawTimestampMicros(0)),
        input: value(ValueKind::IntValue(amount)),
    };
    proto::Mutation { mutation: Some(Mutation::AddToCell(add)) }
}

async fn applies_several_rules_in_order(server: &TestServer) -> Outcome {
    let append = |text: &str| ("text", Rule::AppendValue(text.into()));
    let request = rules("profile", vec![append("a"), ("n", Rule::IncrementAmount(7)), append("b")]);
    let row = generated(server).await?.read_modify_write_row(request).await?.into_inner().row;
    let mut columns = row.ok_or("no row")?.families.remove(0).columns;
    columns.sort_by(|a, b| a.qualifier.cmp(&b.qualifier));
    let values: Vec<_> = columns.iter().map(|column| &column.cells[0].value[..]).collect();
    assert_eq!(values, [&7_i64.to_be_bytes()[..], b"ab"]);
    assert_eq!(stored(server, "users", "k").await?[1], "profile:text=ab");
    Ok(())
}

async fn advancing_separates_the_servers_timestamps(server: &TestServer) -> Outcome {
    ready::<User>(server).await?;
    server.set_time(server.now());
    for _ in 0..20 {
        server.put("users", "k", Cell::new("profile", "", -1, "")).await?;
        server.advance(millis(1));
    }
    assert_eq!(server.cells("users", "k").await?.len(), 20);
    Ok(())
}

#[tokio::test]
async fn a_sum_family_takes_only_adds_and_deletes() -> Outcome {
    let server = TestServer::start().await?;
    let mut tables = BigtableTableAdminClient::new(channel(&server).await?);
    let mut generated = BigtableClient::new(channel(&server).await?);
    let sum = Aggregate {
        input_type: Some(Box::new(admin::Type { kind: Some(Kind::Int64Type(Int64::default())) })),
        aggregator: Some(aggregate::Aggregator::Sum(aggregate::Sum {})),
        state_type: None,
    };
    let value_type = Some(admin::Type { kind: Some(Kind::AggregateType(sum.into())) });
    let sums = admin::ColumnFamily { value_type, gc_rule: Some(admin::GcRule::default()) };
    tables.create_table(create("users", [("sums", sums), ("plain", Default::default())])).await?;
    let families = tables.get_table(get()).await?.into_inner().column_families;
    assert!(families["sums"].value_type.is_some() && families["sums"].gc_rule.is_some());
    assert_eq!(families["plain"], admin::ColumnFamily { value_type: None, gc_rule: None });

    let increment = rules("sums", vec![("n", Rule::IncrementAmount(1))]);
    assert_eq!(code(generated.read_modify_write_row(increment).await), Code::InvalidArgument);
    server.route_multi_cluster("")?;
    generated.mutate_row(write("k", vec![add("sums", 5), add("sums", -7)])).await?;
    for wrong in [set("sums", b""), add("plain", 1)] {
        let refused = generated.mutate_row(write("k", vec![add("sums", 1), wrong])).await;
        assert_eq!(code(refused), Code::InvalidArgument);
    }
    assert_eq!(
        server.cells("users", "k").await?,
        [Cell::new("sums", "n", 0, (-2_i64).to_be_bytes())]
    );

    let delete = Mutation::DeleteFromFamily(DeleteFromFamily { family_name: "sums".into() });
    generated.mutate_row(write("k", vec![proto::Mutation { mutation: Some(delete) }])).await?;
    assert!(server.rows("users").await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn an_unknown_family_fails_each_entry() -> Outcome {
    let server = TestServer::start().await?;
    let entry = |family: &str| proto::mutate_rows_request::Entry {
        row_key: family.into(),
        mutations: vec![set(family, b"")],
        idempotency: None,
    };
    let entries = vec![entry("profile"), entry("absent")];
    let request =
        proto::MutateRowsRequest { table_name: TABLE.into(), entries, ..Default::default() };
    let mut responses = generated(&server).await?.mutate_rows(request).await?.into_inner();
    let entries = responses.message().await?.ok_or("no statuses")?.entries;
    let codes: Vec<_> = entries
        .into_iter()
        .flat_map(|entry| entry.status)
        .map(|status| Code::from(status.code))
        .collect();
    assert_eq!(codes, [Code::NotFound; 2]);
    assert!(server.rows("users").await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn lists_tables_in_pages_and_deletes_them() -> Outcome {
    let server = TestServer::start().await?;
    let mut tables = BigtableTableAdminClient::new(channel(&server).await?);
    for id in 0..13 {
        tables.create_table(create(&format!("t{id}"), [])).await?;
    }
    let delete = admin::DeleteTableRequest { name: format!("{INSTANCE}/tables/t0") };
    tables.delete_table(delete.clone()).await?;
    assert_eq!(code(tables.delete_table(delete).await), Code::NotFound);

    let mut request = admin::ListTablesRequest { parent: INSTANCE.into(), ..Default::default() };
    let first = tables.list_tables(request.clone()).await?.into_inner();
    request.page_token = first.next_page_token;
    let second = tables.list_tables(request).await?.into_inner();
    assert_eq!((first.tables.len(), second.tables.len(), &*second.next_page_token), (10, 2, ""));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_table_can_be_slow_to_create() -> Outcome {
    let server = TestServer::start_paused().await?;
    let mut tables = BigtableTableAdminClient::new(channel(&server).await?);
    let mut generated = BigtableClient::new(channel(&server).await?);
    let (users, row) =
        (create("users", [("f", Default::default())]), write("k", vec![set("f", b"")]));
    server.slow_table_creation(millis(2000))?;

    assert_eq!(code(tables.create_table(users.clone()).await), Code::Unavailable);
    assert_eq!(code(tables.create_table(users).await), Code::AlreadyExists);
    assert_eq!(code(tables.get_table(get()).await), Code::FailedPrecondition);
    assert_eq!(code(generated.mutate_row(row.clone()).await), Code::FailedPrecondition);
    tokio::time::sleep(millis(2000)).await;
    generated.mutate_row(row).await?;
    Ok(())
}
