//! What the replay server says. Every row exists and holds the values of sample 0, and every write
//! succeeds.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use bigtable_rs::google::bigtable::v2::read_rows_response::CellChunk;
use bigtable_rs::google::bigtable::v2::read_rows_response::cell_chunk::RowStatus;
use bigtable_rs::google::bigtable::v2::{
    CheckAndMutateRowResponse, MutateRowsResponse, ReadRowsResponse, RowSet, mutate_rows_response,
};
use prost::Message;

use crate::samples::{
    FAMILY, Features, Headline, Kibibytes, Mebibyte, Narrow, Order, Reading, Sample, Wide,
};

/// Bulk writes to this table are answered after a pause.
pub const SLOW_TABLE: &str = "slow";
/// A response ends with the row that passes this size, since the peer cannot read a split row.
const RESPONSE_SIZE: usize = 64 << 10;

// Only the fields that decide an answer are decoded, to keep the server ahead of its client.
#[derive(Message)]
struct Read {
    #[prost(string, tag = "1")]
    table_name: String,
    #[prost(message, optional, tag = "2")]
    rows: Option<RowSet>,
    #[prost(uint64, tag = "4")]
    rows_limit: u64,
}

#[derive(Message)]
struct BulkWrite {
    #[prost(string, tag = "1")]
    table_name: String,
    #[prost(bytes = "vec", repeated, tag = "2")]
    entries: Vec<Vec<u8>>,
}

#[derive(Message)]
struct ConditionalWrite {
    #[prost(bytes = "vec", repeated, tag = "4")]
    true_mutations: Vec<Vec<u8>>,
}

pub struct Answer {
    pub messages: Box<dyn Iterator<Item = Vec<u8>> + Send>,
    pub is_slow: bool,
}

pub fn to(path: &str, request: &[u8]) -> Result<Answer> {
    let mut is_slow = false;
    let message = match last_name(path) {
        "ReadRows" => return Ok(Answer { messages: read(Read::decode(request)?)?, is_slow }),
        "MutateRow" => Vec::new(),
        "MutateRows" => {
            let BulkWrite { table_name, entries } = BulkWrite::decode(request)?;
            is_slow = last_name(&table_name) == SLOW_TABLE;
            let ok =
                |index| mutate_rows_response::Entry { index, status: Some(Default::default()) };
            let entries = (0..entries.len() as i64).map(ok).collect();
            MutateRowsResponse { entries, ..Default::default() }.encode_to_vec()
        }
        "CheckAndMutateRow" => {
            let predicate_matched = !ConditionalWrite::decode(request)?.true_mutations.is_empty();
            CheckAndMutateRowResponse { predicate_matched }.encode_to_vec()
        }
        other => bail!("{other} is not replayed"),
    };
    Ok(Answer { messages: Box::new([message].into_iter()), is_slow })
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn read(request: Read) -> Result<Box<dyn Iterator<Item = Vec<u8>> + Send>> {
    let row = ROWS.get(last_name(&request.table_name)).context("no such table")?;
    let named = request.rows.unwrap_or_default().row_keys;
    let mut keys = named.into_iter().chain((0..request.rows_limit).map(row.key));
    Ok(Box::new(std::iter::from_fn(move || {
        let mut response = Vec::new();
        while response.len() < RESPONSE_SIZE
            && let Some(row_key) = keys.next()
        {
            // Messages that are joined end to end decode as one.
            let chunks = vec![CellChunk { row_key, ..row.first.clone() }];
            response.extend(ReadRowsResponse { chunks, ..Default::default() }.encode_to_vec());
            response.extend_from_slice(&row.rest);
        }
        (!response.is_empty()).then_some(response)
    })))
}

/// A row in the service's form, where only the first chunk names the key and the family.
struct CannedRow {
    key: fn(u64) -> Vec<u8>,
    first: CellChunk,
    rest: Vec<u8>,
}

static ROWS: LazyLock<HashMap<&str, CannedRow>> = LazyLock::new(|| {
    HashMap::from([
        canned::<Headline>(),
        canned::<Narrow>(),
        canned::<Wide>(),
        canned::<Kibibytes>(),
        canned::<Mebibyte>(),
        canned::<Order>(),
        canned::<Features>(),
        canned::<Reading>(),
    ])
});

fn canned<E: Sample>() -> (&'static str, CannedRow) {
    let mut chunks = Vec::new();
    E::new(0).write_cells(|name, value| {
        let (qualifier, timestamp_micros) = (Some(name.into()), 1_700_000_000_000_000);
        chunks.push(CellChunk { qualifier, timestamp_micros, value, ..Default::default() });
    });
    chunks.sort_by(|a, b| a.qualifier.cmp(&b.qualifier));
    let last = chunks.len() - 1;
    chunks[last].row_status = Some(RowStatus::CommitRow(true));
    let first = CellChunk { family_name: Some(FAMILY.into()), ..chunks.remove(0) };
    let rest = ReadRowsResponse { chunks, ..Default::default() }.encode_to_vec();
    (E::TABLE, CannedRow { key: |number| E::row_key(&E::id(number)), first, rest })
}
