//! Google's chunk-merging cases, from `bigtable/v2/readrows.json` in googleapis/conformance-tests.
//!
//! These run below the public API, which shows neither older versions nor timestamps of a scan.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use prost::Message;
use serde_json::Value;

use super::data::ReadRowsResponse;
use super::data::read_rows_response::CellChunk;
use super::data::read_rows_response::cell_chunk::RowStatus;
use super::{KeyRanges, Malformed, ReadState, Selection};

/// A cell's key, family, qualifier, timestamp and value; or `None` for an error.
type Outcome = Option<(Vec<u8>, Vec<u8>, Vec<u8>, i64, Vec<u8>)>;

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

fn expected(json: &Value) -> Outcome {
    let text = |name: &str| json[name].as_str().unwrap_or("").as_bytes().to_vec();
    (json["error"] != true).then(|| {
        (text("rowKey"), text("familyName"), text("qualifier"), micros(json), text("value"))
    })
}

fn merge(
    responses: std::slice::Chunks<'_, CellChunk>,
    cells: &mut Vec<Outcome>,
) -> Result<(), Malformed> {
    let everything = Selection::ranges(KeyRanges::all(), false);
    let mut read = ReadState::new(everything, Bytes::new(), None);
    read.request(&[]);
    for chunks in responses {
        let response = ReadRowsResponse { chunks: chunks.to_vec(), ..Default::default() };
        read.feed(response.encode_to_vec().into());
        while read.advance()? {
            let key = read.row().key();
            cells.extend(read.row().cells().map(|cell| {
                Some((
                    key.into(),
                    cell.family.into(),
                    cell.qualifier.into(),
                    cell.micros,
                    cell.value.into(),
                ))
            }));
        }
    }
    read.finish()
}

#[test]
#[ignore = "needs the path of Google's readrows.json in READ_ROWS_CONFORMANCE"]
fn googles_cases_pass_however_chunks_are_grouped() {
    let path = std::env::var("READ_ROWS_CONFORMANCE").expect("READ_ROWS_CONFORMANCE is not set");
    let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let cases = file["readRowsTests"].as_array().unwrap();
    assert_eq!(cases.len(), 48);

    for case in cases {
        let list = |name: &str| case[name].as_array().into_iter().flatten();
        let chunks: Vec<_> = list("chunks").map(chunk).collect();
        let wanted: Vec<_> = list("results").map(expected).collect();
        for per_response in 1..=chunks.len() {
            let mut found = Vec::new();
            if merge(chunks.chunks(per_response), &mut found).is_err() {
                found.push(None);
            }
            assert_eq!(found, wanted, "{}, {per_response} to a response", case["description"]);
        }
    }
}
