//! The embedded server follows the service where Google's emulator does not.

mod faults;
mod network;
mod reads;
mod writes;

use proto::bigtable_client::BigtableClient;
use proto::mutation::{DeleteFromRow, Mutation, SetCell};
use proto::row_range::{EndKey, StartKey};

use crate::support::*;

const TABLE: &str = "projects/test-project/instances/test-instance/tables/users";

type Generated = BigtableClient<tonic::transport::Channel>;

/// Google's client, once `User` has its table.
async fn generated(server: &TestServer) -> Outcome<Generated> {
    ready::<User>(server).await?;
    Ok(BigtableClient::new(channel(server).await?))
}

fn code<T>(result: Result<T, Status>) -> Code {
    result.err().map_or(Code::Ok, |status| status.code())
}

fn set(family: &str, value: &[u8]) -> proto::Mutation {
    let set = SetCell { family_name: family.into(), value: value.into(), ..Default::default() };
    proto::Mutation { mutation: Some(Mutation::SetCell(set)) }
}

fn write(key: &str, mutations: Vec<proto::Mutation>) -> proto::MutateRowRequest {
    proto::MutateRowRequest {
        table_name: TABLE.into(),
        row_key: key.into(),
        mutations,
        ..Default::default()
    }
}

#[tokio::test]
async fn is_atomic_and_strict() -> Outcome {
    let (server, client) = watched::<User>().await?;
    user("ada", "a").save(&client).await?;
    let mut generated = BigtableClient::new(channel(&server).await?);

    let set_at = |family: &str, timestamp_micros| {
        Mutation::SetCell(SetCell {
            family_name: family.into(),
            timestamp_micros,
            ..Default::default()
        })
    };
    let delete = || Mutation::DeleteFromRow(DeleteFromRow {});
    for (mutations, code) in [
        (vec![delete(), set_at("absent", 0)], Code::NotFound),
        (vec![delete(), set_at("profile", 1)], Code::InvalidArgument),
        (vec![delete(); 100_001], Code::InvalidArgument),
        (vec![], Code::InvalidArgument),
    ] {
        let mutations = mutations
            .into_iter()
            .map(|mutation| proto::Mutation { mutation: Some(mutation) })
            .collect();
        let request = proto::MutateRowRequest {
            table_name: TABLE.into(),
            row_key: b"ada".into(),
            mutations,
            ..Default::default()
        };
        assert_eq!(
            generated.mutate_row(request).await.err().map(|status| status.code()),
            Some(code)
        );
    }
    assert!(User::exists(&client, "ada").await?);

    let empty = proto::RowRange {
        start_key: Some(StartKey::StartKeyOpen(b"k".into())),
        end_key: Some(EndKey::EndKeyClosed(b"k".into())),
    };
    let rows = Some(proto::RowSet { row_keys: Vec::new(), row_ranges: vec![empty] });
    let read = generated
        .read_rows(proto::ReadRowsRequest { table_name: TABLE.into(), rows, ..Default::default() })
        .await;
    assert_eq!(read.err().map(|status| status.code()), Some(Code::InvalidArgument));
    let query = generated.prepare_query(proto::PrepareQueryRequest::default()).await;
    assert_eq!(query.err().map(|status| status.code()), Some(Code::Unimplemented));
    Ok(())
}

#[tokio::test]
async fn both_servers_stop_when_dropped() -> Outcome {
    // Alone, so that no other test's server takes the freed port.
    process::in_own_process!();
    for server in [Some(TestServer::start().await?), emulator().await?].into_iter().flatten() {
        let client = ready::<User>(&server).await?;
        assert!(!User::exists(&client, "ada").await?);
        drop(server);
        tokio::time::sleep(millis(20)).await;
        assert!(User::exists(&client.with_timeout(millis(100)), "ada").await.is_err());
    }
    Ok(())
}

#[tokio::test]
async fn the_emulator_refuses_the_embedded_controls() -> Outcome {
    let Some(server) = emulator().await? else { return Ok(()) };
    assert!(
        server
            .inject(Rpc::ReadRows, Fault::Stall)
            .is_err_and(|error| error.to_string().contains("TestServer::start"))
    );
    Ok(())
}
