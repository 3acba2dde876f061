//! Writes rows as chunks, abbreviated as the service abbreviates them.

use super::filter::Cells;
use super::read::Scanned;
use super::store::{MIB, Place};
use crate::Fault;
use crate::data::ReadRowsResponse;
use crate::data::read_rows_response::CellChunk;
use crate::data::read_rows_response::cell_chunk::RowStatus;

/// Not a round number of cells, so that rows span responses.
const CHUNKS_PER_RESPONSE: usize = 251;

pub fn responses(
    rows: Vec<Scanned<'_>>,
    fault: Option<&Fault>,
    one_each: bool,
) -> Vec<ReadRowsResponse> {
    let piece =
        if let Some(Fault::SplitChunks(bytes)) = fault { (*bytes).max(1) } else { usize::MAX };
    let most = if one_each { 1 } else { CHUNKS_PER_RESPONSE };
    let mut responses: Vec<ReadRowsResponse> = Vec::new();
    let mut size = 0;
    for (key, cells) in rows {
        if cells.is_empty() {
            responses
                .push(ReadRowsResponse { last_scanned_row_key: key.clone(), ..Default::default() });
        }
        let mut chunks = row_chunks(key, cells, piece);
        if let (Some(Fault::ResetChunks), Some(first)) = (fault, chunks.first()) {
            let wrong =
                CellChunk { value: b"discard this".into(), row_status: None, ..first.clone() };
            chunks.splice(
                ..0,
                [
                    wrong,
                    CellChunk { row_status: Some(RowStatus::ResetRow(true)), ..Default::default() },
                ],
            );
        }
        for chunk in chunks {
            size += chunk.value.len();
            match responses
                .last_mut()
                .filter(|last| (1..most).contains(&last.chunks.len()) && size < 8 * MIB)
            {
                Some(last) => last.chunks.push(chunk),
                None => {
                    size = chunk.value.len();
                    responses.push(ReadRowsResponse { chunks: vec![chunk], ..Default::default() });
                }
            }
        }
    }
    responses
}

fn row_chunks(key: &[u8], mut cells: Cells<'_>, piece: usize) -> Vec<CellChunk> {
    // Bigtable promises no order of families, and backwards shows up a client that counts on one.
    cells.sort_by(|(a, _), (b, _)| b.family.cmp(&a.family));
    let mut chunks = Vec::new();
    let mut previous: Option<&Place> = None;
    for (place, value) in cells {
        let same_family = previous.is_some_and(|previous| previous.family == place.family);
        let same_column =
            previous.is_some_and(|previous| previous.is_in(&place.family, &place.qualifier));
        let mut chunk = CellChunk {
            row_key: if previous.is_none() { key.into() } else { Vec::new() },
            family_name: (!same_family).then(|| place.family.clone()),
            qualifier: (!same_column).then(|| place.qualifier.clone()),
            timestamp_micros: place.micros.0,
            ..Default::default()
        };
        let mut rest = &value[..];
        while rest.len() > piece {
            let (first, later) = rest.split_at(piece);
            chunks.push(CellChunk {
                value: first.into(),
                value_size: value.len() as i32,
                ..std::mem::take(&mut chunk)
            });
            rest = later;
        }
        chunks.push(CellChunk { value: rest.into(), ..chunk });
        previous = Some(place);
    }
    if let Some(last) = chunks.last_mut() {
        last.row_status = Some(RowStatus::CommitRow(true));
    }
    chunks
}
