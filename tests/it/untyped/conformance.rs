//! Google's chunk-merging cases, from `bigtable/v2/readrows.json` in googleapis/conformance-tests.

use base64::prelude::{BASE64_STANDARD, Engine};
use prost::Message;
use proto::ReadRowsResponse;
use proto::read_rows_response::CellChunk;
use proto::read_rows_response::cell_chunk::RowStatus;
use serde_json::Value;

use super::everything;
use crate::support::*;

/// A cell's key, family, qualifier, timestamp, value and labels; or `None` for an error.
type Item = Option<(Vec<u8>, String, Vec<u8>, i64, Vec<u8>, String)>;

fn micros(json: &Value) -> i64 {
    json["timestampMicros"].as_str().map_or(0, |text| text.parse().unwrap())
}

fn chunk(json: &Value) -> CellChunk {
    let bytes = |name: &str| json[name].as_str().map(|text| BASE64_STANDARD.decode(text).unwrap());
    let reset = json["resetRow"].as_bool().map(RowStatus::ResetRow);
    CellChunk {
        row_key: bytes("rowKey").unwrap_or_default(),
        family_name: json["familyName"].as_str().map(String::from),
        qualifier: bytes("qualifier"),
        timestamp_micros: micros(json),
        labels: serde_json::from_value(json["labels"].clone()).unwrap_or_default(),
        value: bytes("value").unwrap_or_default(),
        value_size: json["valueSize"].as_i64().unwrap_or(0) as i32,
        row_status: reset.or(json["commitRow"].as_bool().map(RowStatus::CommitRow)),
    }
}

fn expected(json: &Value) -> Item {
    let text = |name: &str| json[name].as_str().unwrap_or("").to_owned();
    let bytes = |name| text(name).into_bytes();
    (json["error"] != true).then(|| {
        let (family, label) = (text("familyName"), text("label"));
        (bytes("rowKey"), family, bytes("qualifier"), micros(json), bytes("value"), label)
    })
}

async fn read(table: &bigtable_entity::Table) -> Vec<Item> {
    let (mut rows, mut items) = (table.read_rows(everything(), None).stream(), Vec::new());
    while let Some(row) = rows.next().await {
        match row {
            Ok(row) => items.extend(row.cells().map(|cell| {
                let (key, family, labels) =
                    (row.key().into(), cell.family.into(), cell.labels.join(","));
                Some((
                    key,
                    family,
                    cell.qualifier.into(),
                    cell.timestamp_micros,
                    cell.value.into(),
                    labels,
                ))
            })),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Protocol, "{error}");
                items.push(None);
            }
        }
    }
    items
}

#[tokio::test]
#[ignore = "needs the path of Google's readrows.json in READ_ROWS_CONFORMANCE"]
async fn googles_cases_pass_however_chunks_are_grouped() -> Outcome {
    let file: Value =
        serde_json::from_slice(&std::fs::read(std::env::var("READ_ROWS_CONFORMANCE")?)?)?;
    let cases = file["readRowsTests"].as_array().ok_or("no cases")?;
    assert_eq!(cases.len(), 48);

    let server = TestServer::start().await?;
    let table = server.client().table("any")?;
    for case in cases {
        let list = |name: &str| case[name].as_array().into_iter().flatten();
        let chunks: Vec<_> = list("chunks").map(chunk).collect();
        let wanted: Vec<_> = list("results").map(expected).collect();
        for per_response in 1..=chunks.len() {
            let responses = chunks.chunks(per_response).map(|chunks| {
                ReadRowsResponse { chunks: chunks.to_vec(), ..Default::default() }.encode_to_vec()
            });
            server.inject(Rpc::ReadRows, RawReply::grpc(responses, &Status::ok("")))?;
            let name = &case["description"];
            assert_eq!(read(&table).await, wanted, "{name}, {per_response} to a response");
        }
    }
    Ok(())
}
