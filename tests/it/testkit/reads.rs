//! Filters and row sets, with Google's emulator as a second opinion.

use base64::prelude::{BASE64_STANDARD, Engine};
use bigtable_proto::google::rpc;
use prost::Message;
use proto::row_filter::{Chain, Filter, Interleave};
use proto::row_range::{EndKey, StartKey};

use super::{Generated, TABLE, generated};
use crate::support::*;

on_both_servers!(filters_rows_and_cells);

fn request() -> proto::ReadRowsRequest {
    proto::ReadRowsRequest { table_name: TABLE.into(), ..Default::default() }
}

fn members(filters: impl IntoIterator<Item = Filter>) -> Vec<proto::RowFilter> {
    filters.into_iter().map(|filter| proto::RowFilter { filter: Some(filter) }).collect()
}

/// Each cell's value and labels.
async fn read(generated: &Generated, request: proto::ReadRowsRequest) -> Outcome<Vec<String>> {
    let mut responses = generated.clone().read_rows(request).await?.into_inner();
    let mut cells = Vec::new();
    while let Some(response) = responses.message().await? {
        let show = |chunk: &proto::read_rows_response::CellChunk| {
            format!("{}{}", chunk.value.escape_ascii(), chunk.labels.concat())
        };
        cells.extend(response.chunks.iter().map(show));
    }
    Ok(cells)
}

async fn filtered(generated: &Generated, filter: Filter) -> Outcome<Vec<String>> {
    read(generated, proto::ReadRowsRequest { filter: members([filter]).pop(), ..request() }).await
}

async fn filters_rows_and_cells(server: &TestServer) -> Outcome {
    let generated = generated(server).await?;
    for (key, qualifier, value) in
        [(&b"a\n\xff"[..], "x", "1"), (b"a\n\xff", "y", "22"), (b"b", "x", "3")]
    {
        server.put("users", key, Cell::new("profile", qualifier, 0, value)).await?;
    }
    for (filter, expected) in [
        (Filter::RowKeyRegexFilter(br"a\C*".into()), &["1", "22"][..]),
        (Filter::RowKeyRegexFilter(b"a.*".into()), &[]),
        (Filter::RowKeyRegexFilter(b"(?s)a.\xff".into()), &["1", "22"]),
        (Filter::ValueRegexFilter(br"\d".into()), &["1", "3"]),
        (Filter::CellsPerRowLimitFilter(1), &["1", "3"]),
        (Filter::ApplyLabelTransformer("l".into()), &["1l", "22l", "3l"]),
    ] {
        assert_eq!(filtered(&generated, filter.clone()).await?, expected, "{filter:?}");
    }
    Ok(())
}

#[tokio::test]
async fn merges_keys_and_ranges() -> Outcome {
    let server = TestServer::start().await?;
    let generated = generated(&server).await?;
    for key in "abcdefgh".split_inclusive(|_| true) {
        server.put("users", key, Cell::new("profile", "", 0, key)).await?;
    }
    let range = |start: &str, end: &str| proto::RowRange {
        start_key: Some(StartKey::StartKeyOpen(start.into())),
        end_key: Some(EndKey::EndKeyClosed(end.into())),
    };
    let rows = Some(proto::RowSet {
        row_keys: vec![b"h".into(), b"c".into(), b"h".into(), b"z".into()],
        row_ranges: vec![range("e", "f"), range("a", "d"), range("b", "c")],
    });
    let forward = proto::ReadRowsRequest { rows, ..request() };
    assert_eq!(read(&generated, forward.clone()).await?.concat(), "bcdfh");
    let backward = proto::ReadRowsRequest { reversed: true, rows_limit: 4, ..forward };
    assert_eq!(read(&generated, backward).await?.concat(), "hfdc");
    Ok(())
}

#[tokio::test]
async fn samples_rows_and_sinks_cells() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let generated = generated(&server).await?;
    server.put("users", "k", Cell::new("profile", "", 0, "v")).await?;
    let sunk =
        Chain { filters: members([Filter::ApplyLabelTransformer("l".into()), Filter::Sink(true)]) };
    let both = Interleave { filters: members([Filter::PassAllFilter(true), Filter::Chain(sunk)]) };
    let blocked =
        Chain { filters: members([Filter::Interleave(both), Filter::BlockAllFilter(true)]) };
    assert_eq!(filtered(&generated, Filter::Chain(blocked)).await?, ["vl"]);

    User::save_all(&client, (0..2500).map(|id| user(&id.to_string(), "e"))).await?;
    let one_each = |filter| {
        Filter::Chain(Chain { filters: members([filter, Filter::CellsPerRowLimitFilter(1)]) })
    };
    assert_eq!(filtered(&generated, one_each(Filter::PassAllFilter(true))).await?.len(), 2501);
    let sampled = filtered(&generated, one_each(Filter::RowSampleFilter(0.1))).await?.len();
    assert!((180..320).contains(&sampled), "{sampled}");
    Ok(())
}

#[tokio::test]
async fn a_long_read_goes_only_as_fast_as_its_client() -> Outcome {
    let server = TestServer::start().await?;
    let mut generated = generated(&server).await?;
    for key in 0..64_u8 {
        server.put("users", [key], Cell::new("profile", "", 0, vec![0; 256 << 10])).await?;
    }
    let mut responses = generated.read_rows(request()).await?.into_inner();
    server.put("users", "written after the read began", Cell::new("profile", "", 0, "")).await?;
    let mut rows = 0;
    while let Some(response) = responses.message().await? {
        rows += response.chunks.len();
    }
    assert_eq!(rows, 65);
    Ok(())
}

#[tokio::test]
async fn names_its_cluster_and_a_row_that_is_too_large() -> Outcome {
    let server = TestServer::start().await?;
    let mut generated = generated(&server).await?;
    server.put("users", "a", Cell::new("profile", "", 0, "1234")).await?;
    server.put("users", "b", Cell::new("profile", "", 0, "12345")).await?;
    server.limit_row_size(4)?;

    let (metadata, mut responses, _) = generated.read_rows(request()).await?.into_parts();
    assert!(
        metadata.get("server-timing").ok_or("no timing")?.to_str()?.starts_with("gfet4t7; dur=")
    );
    let place = metadata.get_bin("x-goog-ext-425905942-bin").ok_or("no place")?.to_bytes()?;
    assert_eq!(proto::ResponseParams::decode(place)?.cluster_id(), TestServer::CLUSTER);

    assert_eq!(responses.message().await?.ok_or("no row")?.chunks[0].row_key, b"a");
    let status = responses.message().await.err().ok_or("no error")?;
    let info =
        rpc::ErrorInfo::decode(&rpc::Status::decode(status.details())?.details[0].value[..])?;
    assert_eq!((status.code(), &*info.reason), (Code::FailedPrecondition, "LargeRowReadError"));
    assert_eq!(BASE64_STANDARD.decode(&info.metadata["rowKeyBase64Encoded"])?, b"b");
    Ok(())
}
