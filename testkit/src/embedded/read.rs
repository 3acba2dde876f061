//! Chooses the rows of a read.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use prost::Message;
use tonic::Status;

use super::filter::{ByteRange, Cells, Compiled, bound};
use super::store::{KIB, Row, Store, require, require_key};
use crate::data::row_range::{EndKey, StartKey};
use crate::data::{ReadRowsRequest, RowRange, SampleRowKeysRequest, SampleRowKeysResponse};

/// A row that the read passed over has no cells.
pub type Scanned<'a> = (&'a Vec<u8>, Cells<'a>);

impl Store {
    pub(super) fn read_rows(
        &mut self,
        request: &ReadRowsRequest,
    ) -> Result<Vec<Scanned<'_>>, Status> {
        require(request.encoded_len() <= 512 * KIB, "a read request takes at most 512 KiB")?;
        require(request.rows_limit >= 0, "a limit cannot be negative")?;
        let table = self.tables.named(&request.table_name)?;
        let filter = Compiled::new(request.filter.as_ref(), &table.families, &mut self.patterns)?;

        let set = request.rows.clone().unwrap_or_default();
        let mut ranges = set.row_ranges.iter().map(byte_range).collect::<Result<Vec<_>, _>>()?;
        for key in set.row_keys {
            require_key(&key)?;
            ranges.push((Included(key.clone()), Included(key)));
        }
        let mut rows: Box<dyn DoubleEndedIterator<Item = (&Vec<u8>, &Row)>> =
            match ranges.as_slice() {
                [] => Box::new(table.rows.iter()),
                [range] => Box::new(table.rows.range(range.clone())),
                _ => Box::new(
                    ranges
                        .into_iter()
                        .flat_map(|range| table.rows.range(range))
                        .collect::<BTreeMap<_, _>>()
                        .into_iter(),
                ),
            };
        if request.reversed {
            rows = Box::new(rows.rev());
        }

        let mut remaining = if request.rows_limit == 0 { i64::MAX } else { request.rows_limit };
        let scanned = rows.map_while(|(key, row)| {
            let cells = (remaining > 0).then(|| filter.apply(row.iter().collect()))?;
            remaining -= i64::from(!cells.is_empty());
            Some((key, cells))
        });
        Ok(scanned.collect())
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

fn byte_range(range: &RowRange) -> Result<ByteRange, Status> {
    // An empty key stands for the table's start or end.
    let [start, end] = [
        bound!(range.start_key, StartKey::StartKeyClosed | StartKeyOpen),
        bound!(range.end_key, EndKey::EndKeyClosed | EndKeyOpen),
    ]
    .map(|bound| match bound {
        Included(key) | Excluded(key) if key.is_empty() => Unbounded,
        bound => bound,
    });
    for bound in [&start, &end] {
        if let Included(key) | Excluded(key) = bound {
            require_key(key)?;
        }
    }
    let ordered = match (&start, &end) {
        (Included(start), Included(end)) => start <= end,
        (Included(start) | Excluded(start), Included(end) | Excluded(end)) => start < end,
        _ => true,
    };
    require(ordered, "start_key must be less than end_key")?;
    Ok((start, end))
}
