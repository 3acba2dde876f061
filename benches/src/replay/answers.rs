//! What the replay server says. Every row exists and holds the values of sample 0, and every write
//! succeeds.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use bigtable_entity::proto::read_rows_response::CellChunk;
use bigtable_entity::proto::read_rows_response::cell_chunk::RowStatus;
use bigtable_entity::proto::row_filter::{Chain, Filter, Interleave};
use bigtable_entity::proto::{
    CheckAndMutateRowResponse, MutateRowsResponse, ReadRowsResponse, RowFilter, RowSet, admin,
    mutate_rows_response,
};
use prost::Message;

use super::stale;
use crate::samples::{self, FAMILY, Sample};

/// A response ends at either limit. It never splits a row, which the peer could not read.
const RESPONSE_ROWS: usize = 100;
const RESPONSE_BYTES: usize = 1 << 20;

pub type Messages = Box<dyn Iterator<Item = Vec<u8>> + Send>;

// Only the fields that decide an answer are decoded, to keep the server ahead of its client.
#[derive(Message)]
struct Read {
    #[prost(string, tag = "1")]
    table_name: String,
    #[prost(message, optional, tag = "2")]
    rows: Option<RowSet>,
    #[prost(message, optional, tag = "3")]
    filter: Option<RowFilter>,
    #[prost(uint64, tag = "4")]
    rows_limit: u64,
}

#[derive(Message)]
struct BulkWrite {
    #[prost(bytes = "vec", repeated, tag = "2")]
    entries: Vec<Vec<u8>>,
}

#[derive(Message)]
struct ConditionalWrite {
    #[prost(bytes = "vec", repeated, tag = "4")]
    true_mutations: Vec<Vec<u8>>,
}

pub fn to(path: &str, request: &[u8]) -> Result<Messages> {
    let message = match last_name(path) {
        "ReadRows" => return read(Read::decode(request)?),
        "MutateRow" | "PingAndWarm" => Vec::new(),
        "MutateRows" => {
            let ok =
                |index| mutate_rows_response::Entry { index, status: Some(Default::default()) };
            let entries = (0..BulkWrite::decode(request)?.entries.len() as i64).map(ok).collect();
            MutateRowsResponse { entries, ..Default::default() }.encode_to_vec()
        }
        "CheckAndMutateRow" => {
            let predicate_matched = !ConditionalWrite::decode(request)?.true_mutations.is_empty();
            CheckAndMutateRowResponse { predicate_matched }.encode_to_vec()
        }
        "GetTable" => {
            let column_families = [(FAMILY.into(), Default::default())].into();
            admin::Table { column_families, ..Default::default() }.encode_to_vec()
        }
        other => bail!("{other} is not replayed"),
    };
    Ok(Box::new([message].into_iter()))
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn read(request: Read) -> Result<Messages> {
    let (table, steps) = (last_name(&request.table_name), steps(request.filter));
    let Some(canned) = TABLES.get(table) else {
        return Ok(responses(stale::rows(table, &steps).context("no such table")?));
    };
    let is_bare = steps.contains(&Filter::StripValueTransformer(true));
    let row = if is_bare { &canned.bare } else { &canned.whole };
    let named = request.rows.unwrap_or_default().row_keys;
    let keys = named.into_iter().chain((0..request.rows_limit).map(canned.key));
    Ok(responses(keys.map(|row_key| {
        // Messages that are joined end to end decode as one.
        let mut bytes = encode(vec![CellChunk { row_key, ..row.first.clone() }]);
        bytes.extend_from_slice(&row.rest);
        bytes
    })))
}

/// The simple filters inside a filter.
fn steps(filter: Option<RowFilter>) -> Vec<Filter> {
    match filter.and_then(|filter| filter.filter) {
        Some(Filter::Chain(Chain { filters }) | Filter::Interleave(Interleave { filters })) => {
            filters.into_iter().map(Some).flat_map(steps).collect()
        }
        step => step.into_iter().collect(),
    }
}

fn responses(mut rows: impl Iterator<Item = Vec<u8>> + Send + 'static) -> Messages {
    Box::new(std::iter::from_fn(move || {
        let mut response = rows.next()?;
        for _ in 1..RESPONSE_ROWS {
            if response.len() < RESPONSE_BYTES
                && let Some(row) = rows.next()
            {
                response.extend_from_slice(&row);
            }
        }
        Some(response)
    }))
}

pub fn encode(chunks: Vec<CellChunk>) -> Vec<u8> {
    ReadRowsResponse { chunks, ..Default::default() }.encode_to_vec()
}

/// Makes cells a row in the service's form, where only the first chunk names the family.
pub fn into_row(mut cells: Vec<CellChunk>) -> Vec<CellChunk> {
    let last = cells.len() - 1;
    cells[0].family_name = Some(FAMILY.into());
    cells[last].row_status = Some(RowStatus::CommitRow(true));
    cells
}

struct Table {
    key: fn(u64) -> Vec<u8>,
    whole: Row,
    /// One cell without its value.
    bare: Row,
}

struct Row {
    first: CellChunk,
    rest: Vec<u8>,
}

static TABLES: LazyLock<HashMap<&str, Table>> = LazyLock::new(|| {
    HashMap::from([
        canned::<samples::Aging>(),
        canned::<samples::CheckedOrder>(),
        canned::<samples::Expiring>(),
        canned::<samples::Features>(),
        canned::<samples::FewFeatures>(),
        canned::<samples::Grouped>(),
        canned::<samples::Headline>(),
        canned::<samples::Kibibytes>(),
        canned::<samples::Mebibyte>(),
        canned::<samples::Narrow>(),
        canned::<samples::Object>(),
        canned::<samples::Order>(),
        canned::<samples::Reading>(),
        canned::<samples::Wide>(),
        canned::<samples::WithToken>(),
    ])
});

fn canned<E: Sample>() -> (&'static str, Table) {
    let mut cells = Vec::new();
    E::new(0).write_cells(|name, value| {
        let (qualifier, timestamp_micros) = (Some(name.into()), samples::CELL_MICROS);
        cells.push(CellChunk { qualifier, timestamp_micros, value, ..Default::default() });
    });
    let row = |cells| {
        let mut chunks = into_row(cells);
        Row { first: chunks.remove(0), rest: encode(chunks) }
    };
    let bare = row(vec![CellChunk { value: Vec::new(), ..cells[0].clone() }]);
    (E::TABLE, Table { key: E::nth_key, whole: row(cells), bare })
}
