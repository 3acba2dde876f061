//! Reads. Each row is read atomically, and a long read a part at a time.

use std::collections::VecDeque;

use base64::prelude::{BASE64_STANDARD, Engine};
use bigtable_proto::google::rpc;
use prost::Message;
use tonic::{Code, Status};

use super::filter::{Cells, Compiled};
use super::row_set::{Span, spans, successor};
use super::store::{KIB, MIB, Store, require};
use crate::data::{ReadRowsRequest, SampleRowKeysRequest, SampleRowKeysResponse};

const ROWS_PER_PART: usize = 1000;
const BYTES_PER_PART: usize = MIB / 4;

/// What is left of a read.
pub struct Read {
    table: String,
    filter: Compiled,
    spans: VecDeque<Span>,
    reversed: bool,
    rows_left: i64,
}

impl Read {
    /// Visits the next rows, and gives the read's status once it has ended.
    pub fn next_part(
        &mut self,
        store: &mut Store,
        mut visit: impl FnMut(&[u8], Cells<'_>),
    ) -> Option<Status> {
        let table = match store.tables.named(&self.table) {
            Ok(table) => table,
            Err(status) => return Some(status),
        };
        let (mut rows, mut bytes) = (0, 0);
        while self.rows_left > 0 {
            let span = if self.reversed { self.spans.back_mut() } else { self.spans.front_mut() };
            let Some(span) = span else { break };
            let mut in_span = table.rows.range::<[u8], _>(span.bounds());
            let next = if self.reversed { in_span.next_back() } else { in_span.next() };
            let Some((key, row)) = next else {
                if self.reversed {
                    self.spans.pop_back()
                } else {
                    self.spans.pop_front()
                };
                continue;
            };
            if rows >= ROWS_PER_PART || bytes >= BYTES_PER_PART {
                return None;
            }
            if self.reversed {
                span.end = Some(key.clone());
            } else {
                span.start = successor(key);
            }

            let cells = self.filter.apply(key, row);
            let size: usize = cells.iter().map(|(_, content)| content.value.len()).sum();
            if size > store.largest_row {
                return Some(too_large(key));
            }
            (rows, bytes) = (rows + 1, bytes + size);
            self.rows_left -= i64::from(!cells.is_empty());
            visit(key, cells);
        }
        Some(Status::ok(""))
    }
}

fn too_large(key: &[u8]) -> Status {
    let info = rpc::ErrorInfo {
        reason: "LargeRowReadError".into(),
        domain: "bigtable.googleapis.com".into(),
        metadata: [("rowKeyBase64Encoded".into(), BASE64_STANDARD.encode(key))].into(),
    };
    let detail = prost_types::Any {
        type_url: "type.googleapis.com/google.rpc.ErrorInfo".into(),
        value: info.encode_to_vec(),
    };
    let (code, message) = (Code::FailedPrecondition, "a row is too large to read");
    let details = rpc::Status { code: code.into(), message: message.into(), details: vec![detail] };
    Status::with_details(code, message, details.encode_to_vec().into())
}

impl Store {
    pub(super) fn begin_read(&mut self, request: ReadRowsRequest) -> Result<Read, Status> {
        require(request.encoded_len() <= 512 * KIB, "a read request takes at most 512 KiB")?;
        require(request.rows_limit >= 0, "a limit cannot be negative")?;
        let families = &self.tables.named(&request.table_name)?.families;
        Ok(Read {
            filter: Compiled::new(request.filter.as_ref(), families, &mut self.patterns)?,
            spans: spans(request.rows.unwrap_or_default())?,
            reversed: request.reversed,
            rows_left: if request.rows_limit == 0 { i64::MAX } else { request.rows_limit },
            table: request.table_name,
        })
    }

    /// Small tables get several samples too, so that tests of sharding have shards.
    pub(super) fn sample_row_keys(
        &mut self,
        request: &SampleRowKeysRequest,
    ) -> Result<Vec<SampleRowKeysResponse>, Status> {
        let rows = &self.tables.named(&request.table_name)?.rows;
        let every = rows.len() / 8 + 2;
        let (mut samples, mut offset_bytes) = (Vec::new(), 0);
        for (position, (key, row)) in rows.iter().enumerate() {
            if position % every == every - 1 {
                samples.push(SampleRowKeysResponse { row_key: key.clone(), offset_bytes });
            }
            offset_bytes += row.values().map(|value| (key.len() + value.len()) as i64).sum::<i64>();
        }
        samples.push(SampleRowKeysResponse { row_key: Vec::new(), offset_bytes });
        Ok(samples)
    }
}
