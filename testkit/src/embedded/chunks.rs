//! Writes rows as chunks, abbreviated as the service abbreviates them.

use super::filter::Cells;
use super::store::{MIB, Place};
use crate::Fault;
use crate::data::ReadRowsResponse;
use crate::data::read_rows_response::CellChunk;
use crate::data::read_rows_response::cell_chunk::RowStatus;

/// Not a round number of cells, so that rows span responses.
const CHUNKS_PER_RESPONSE: usize = 251;
const BYTES_PER_RESPONSE: usize = 8 * MIB;

pub struct Chunker {
    bytes_per_chunk: usize,
    chunks_per_response: usize,
    resets_rows: bool,
    responses: Vec<ReadRowsResponse>,
    bytes_in_last_response: usize,
}

impl Chunker {
    pub fn new(fault: Option<&Fault>) -> Self {
        let (bytes_per_chunk, chunks_per_response) = match fault {
            Some(Fault::SplitChunks(bytes)) => ((*bytes).max(1), 1),
            // A cut counts messages, so each then holds one chunk.
            Some(Fault::CutStream(_)) => (usize::MAX, 1),
            _ => (usize::MAX, CHUNKS_PER_RESPONSE),
        };
        Self {
            bytes_per_chunk,
            chunks_per_response,
            resets_rows: matches!(fault, Some(Fault::ResetChunks)),
            responses: Vec::new(),
            bytes_in_last_response: 0,
        }
    }

    /// A row that the read passed over has no cells.
    pub fn add_row(&mut self, key: &[u8], cells: Cells<'_>) {
        let chunks = row_chunks(key, cells, self.bytes_per_chunk);
        let Some(first) = chunks.first() else { return self.pass_over(key) };
        if self.resets_rows {
            self.add(CellChunk {
                value: b"discard this".into(),
                row_status: None,
                ..first.clone()
            });
            self.add(CellChunk {
                row_status: Some(RowStatus::ResetRow(true)),
                ..Default::default()
            });
        }
        chunks.into_iter().for_each(|chunk| self.add(chunk));
    }

    pub fn take_responses(&mut self) -> Vec<ReadRowsResponse> {
        std::mem::take(&mut self.responses)
    }

    fn pass_over(&mut self, key: &[u8]) {
        if self.chunks_per_response > 1 {
            self.responses.pop_if(|last| last.chunks.is_empty());
        }
        self.responses
            .push(ReadRowsResponse { last_scanned_row_key: key.into(), ..Default::default() });
    }

    fn add(&mut self, chunk: CellChunk) {
        self.bytes_in_last_response += chunk.value.len();
        let has_room = |last: &&mut ReadRowsResponse| {
            (1..self.chunks_per_response).contains(&last.chunks.len())
                && self.bytes_in_last_response < BYTES_PER_RESPONSE
        };
        match self.responses.last_mut().filter(has_room) {
            Some(last) => last.chunks.push(chunk),
            None => {
                self.bytes_in_last_response = chunk.value.len();
                self.responses.push(ReadRowsResponse { chunks: vec![chunk], ..Default::default() });
            }
        }
    }
}

fn row_chunks(key: &[u8], mut cells: Cells<'_>, piece: usize) -> Vec<CellChunk> {
    // Bigtable promises no order of families, and backwards shows up a client that counts on one.
    cells.sort_by(|(a, _), (b, _)| b.family.cmp(&a.family));
    let mut chunks = Vec::new();
    let mut previous: Option<&Place> = None;
    for (place, content) in cells {
        let same_family = previous.is_some_and(|previous| previous.family == place.family);
        let same_column =
            previous.is_some_and(|previous| previous.is_in(&place.family, &place.qualifier));
        let mut chunk = CellChunk {
            row_key: if previous.is_none() { key.into() } else { Vec::new() },
            family_name: (!same_family).then(|| place.family.clone()),
            qualifier: (!same_column).then(|| place.qualifier.clone()),
            timestamp_micros: place.micros.0,
            labels: content.label.map(String::from).into_iter().collect(),
            ..Default::default()
        };
        let mut rest = content.value;
        while rest.len() > piece {
            let (first, later) = rest.split_at(piece);
            chunks.push(CellChunk {
                value: first.into(),
                value_size: content.value.len() as i32,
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
