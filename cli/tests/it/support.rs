//! Runs the command, and makes tables with Google's generated clients.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

pub use admin::ColumnFamily;
use admin::bigtable_table_admin_client::BigtableTableAdminClient;
use admin::gc_rule::{Intersection, Rule, Union};
use admin::r#type::{Aggregate, Int64, Kind, aggregate, int64};
pub use anyhow::Result;
use bigtable_admin_proto::google::bigtable::admin::v2 as admin;
pub use bigtable_entity_testkit::{Cell, Code, Fault, Gate, Rpc, TestServer};
pub use bigtable_proto::google::bigtable::v2 as data;
use data::bigtable_client::BigtableClient;
use data::mutation::{AddToCell, DeleteFromColumn, Mutation, SetCell};
use tokio::process::Command;
use tonic::transport::{Channel, Endpoint};

pub type Rows = Vec<(Vec<u8>, Vec<Cell>)>;

/// Google's emulator. Where it is not installed its tests are skipped, unless `REQUIRE_EMULATOR`
/// is set.
pub async fn emulator() -> Result<Option<TestServer>> {
    match TestServer::emulator().await {
        Err(bigtable_entity_testkit::Error::EmulatorNotInstalled) if may_skip() => Ok(None),
        started => Ok(Some(started?)),
    }
}

pub fn may_skip() -> bool {
    std::env::var_os("REQUIRE_EMULATOR").is_none()
}

/// Runs each test against the embedded server and against Google's emulator.
macro_rules! on_both_servers {
    ($($test:ident),* $(,)?) => {
        mod embedded {$(
            #[tokio::test]
            async fn $test() -> anyhow::Result<()> {
                super::$test(&super::TestServer::start().await?).await
            }
        )*}

        mod emulator {$(
            #[tokio::test]
            async fn $test() -> anyhow::Result<()> {
                let Some(server) = super::emulator().await? else { return Ok(()) };
                super::$test(&server).await
            }
        )*}
    };
}
pub(crate) use on_both_servers;

/// The command, with no settings but the server's address: no `~/.cbtrc`, and no credentials.
pub fn bare_command(server: &TestServer, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bigtable-entity"));
    let nowhere = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-such-path");
    command
        .args(shlex::split(line).expect("the quotes are balanced"))
        .env_clear()
        .envs([("HOME", nowhere), ("GOOGLE_APPLICATION_CREDENTIALS", nowhere)])
        .env("BIGTABLE_EMULATOR_HOST", server.address().to_string())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    command
}

pub fn command(server: &TestServer, line: &str) -> Command {
    let mut command = bare_command(server, line);
    command.args(["--project", TestServer::PROJECT, "--instance", TestServer::INSTANCE]);
    command
}

/// The standard output of a command that succeeds.
pub async fn succeeds(mut command: Command) -> Result<String> {
    let output = command.output().await?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub async fn run(server: &TestServer, line: &str) -> Result<String> {
    succeeds(command(server, line)).await
}

fn with_rule(rule: Rule) -> ColumnFamily {
    ColumnFamily { gc_rule: Some(admin::GcRule { rule: Some(rule) }), ..no_rule() }
}

pub fn no_rule() -> ColumnFamily {
    ColumnFamily::default()
}

pub fn versions(most: i32) -> ColumnFamily {
    with_rule(Rule::MaxNumVersions(most))
}

pub fn age(seconds: u64) -> ColumnFamily {
    with_rule(Rule::MaxAge(Duration::from_secs(seconds).try_into().expect("the age is short")))
}

pub fn either(a: ColumnFamily, b: ColumnFamily) -> ColumnFamily {
    with_rule(Rule::Union(Union { rules: a.gc_rule.into_iter().chain(b.gc_rule).collect() }))
}

pub fn both(a: ColumnFamily, b: ColumnFamily) -> ColumnFamily {
    let rules = a.gc_rule.into_iter().chain(b.gc_rule).collect();
    with_rule(Rule::Intersection(Intersection { rules }))
}

pub fn sums() -> ColumnFamily {
    let encoding = Some(int64::encoding::Encoding::BigEndianBytes(Default::default()));
    let input = Kind::Int64Type(Int64 { encoding: Some(int64::Encoding { encoding }) });
    let sum = Aggregate {
        input_type: Some(admin::Type { kind: Some(input) }.into()),
        aggregator: Some(aggregate::Aggregator::Sum(Default::default())),
        ..Default::default()
    };
    ColumnFamily {
        value_type: Some(admin::Type { kind: Some(Kind::AggregateType(sum.into())) }),
        ..no_rule()
    }
}

pub fn set(
    family: &str,
    qualifier: impl AsRef<[u8]>,
    millis: i64,
    value: impl AsRef<[u8]>,
) -> Mutation {
    Mutation::SetCell(SetCell {
        family_name: family.into(),
        column_qualifier: qualifier.as_ref().into(),
        timestamp_micros: millis * 1000,
        value: value.as_ref().into(),
    })
}

/// A cell at each of these times.
pub fn history(
    family: &str,
    qualifier: impl AsRef<[u8]>,
    millis: impl IntoIterator<Item = i64>,
) -> Vec<Mutation> {
    millis.into_iter().map(|millis| set(family, &qualifier, millis, "secret")).collect()
}

pub fn delete(family: &str, qualifier: &str) -> Mutation {
    let (family_name, column_qualifier) = (family.into(), qualifier.into());
    Mutation::DeleteFromColumn(DeleteFromColumn { family_name, column_qualifier, time_range: None })
}

pub fn add(family: &str, qualifier: &str, millis: i64, amount: i64) -> Mutation {
    use data::value::Kind::{IntValue, RawTimestampMicros, RawValue};
    let value = |kind| Some(data::Value { kind: Some(kind), r#type: None });
    Mutation::AddToCell(AddToCell {
        family_name: family.into(),
        column_qualifier: value(RawValue(qualifier.into())),
        timestamp: value(RawTimestampMicros(millis * 1000)),
        input: value(IntValue(amount)),
    })
}

/// Another program's handle on a table.
#[derive(Clone)]
pub struct Writer {
    client: BigtableClient<Channel>,
    table_name: String,
}

impl Writer {
    pub async fn create<const N: usize>(
        server: &TestServer,
        table: &str,
        families: [(&str, ColumnFamily); N],
    ) -> Result<Self> {
        let channel =
            Endpoint::from_shared(format!("http://{}", server.address()))?.connect().await?;
        let parent = format!("projects/{}/instances/{}", TestServer::PROJECT, TestServer::INSTANCE);
        let table_name = format!("{parent}/tables/{table}");
        let column_families = families.map(|(name, family)| (name.into(), family)).into();
        let request = admin::CreateTableRequest {
            parent,
            table_id: table.into(),
            table: Some(admin::Table { column_families, ..Default::default() }),
            ..Default::default()
        };
        BigtableTableAdminClient::new(channel.clone()).create_table(request).await?;
        Ok(Self { client: BigtableClient::new(channel), table_name })
    }

    pub async fn write(&self, key: impl AsRef<[u8]>, mutations: Vec<Mutation>) -> Result<()> {
        self.write_all([(key, mutations)]).await
    }

    pub async fn write_all(
        &self,
        rows: impl IntoIterator<Item = (impl AsRef<[u8]>, Vec<Mutation>)>,
    ) -> Result<()> {
        let entries = rows.into_iter().map(|(key, mutations)| data::mutate_rows_request::Entry {
            row_key: key.as_ref().into(),
            mutations: mutations
                .into_iter()
                .map(|one| data::Mutation { mutation: Some(one) })
                .collect(),
            ..Default::default()
        });
        let (table_name, entries) = (self.table_name.clone(), entries.collect());
        let request = data::MutateRowsRequest { table_name, entries, ..Default::default() };
        let mut replies = self.client.clone().mutate_rows(request).await?.into_inner();
        while let Some(reply) = replies.message().await? {
            let mut statuses = reply.entries.iter().filter_map(|entry| entry.status.as_ref());
            assert_eq!(statuses.find(|status| status.code != 0), None);
        }
        Ok(())
    }
}

/// `users`, where each row has three versions of `f:a` and two of `f:b`.
pub async fn wasteful(server: &TestServer, rows: usize) -> Result<Writer> {
    let writer = Writer::create(server, "users", [("f", no_rule())]).await?;
    let cells = [history("f", "a", [0, 1, 50]), history("f", "b", [40, 60])].concat();
    writer.write_all((0..rows).map(|number| (format!("user#{number:04}"), cells.clone()))).await?;
    Ok(writer)
}

/// The rows with only the newest cell of each column.
pub fn newest(mut rows: Rows) -> Rows {
    for (_, cells) in &mut rows {
        cells.dedup_by(|a, b| (&a.family, &a.qualifier) == (&b.family, &b.qualifier));
    }
    rows
}

/// Each column's timestamps in one row, in milliseconds.
pub async fn times(server: &TestServer, key: &str) -> Result<String> {
    let mut columns = BTreeMap::<_, Vec<_>>::new();
    for cell in server.cells("users", key).await? {
        let name = format!("{}:{}", cell.family, cell.qualifier.escape_ascii());
        columns.entry(name).or_default().push(cell.timestamp_micros / 1000);
    }
    Ok(Vec::from_iter(columns.iter().map(|(name, times)| format!("{name}{times:?}"))).join(" "))
}
