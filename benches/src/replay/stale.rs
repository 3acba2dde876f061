//! Tables with stale versions, for the command. One column in ten has two cells.
//!
//! `rows-N` has N rows with the same column, `names-N` gives each row a column of its own, and
//! `wide-N` has N columns in one row.

use bigtable_entity::proto::column_range::StartQualifier;
use bigtable_entity::proto::read_rows_response::CellChunk;
use bigtable_entity::proto::row_filter::Filter;

use super::answers::{Messages, encode, into_row};

pub fn rows(table: &str, steps: &[Filter]) -> Option<Messages> {
    let (shape, count) = table.split_once('-')?;
    let numbers = 0..count.parse().ok()?;
    Some(match shape {
        "rows" => Box::new(numbers.filter_map(|n| row(n, column(0, n).collect()))),
        "names" => Box::new(numbers.filter_map(|n| row(n, column(n, n).collect()))),
        "wide" => Box::new(row(0, page(numbers.end, steps)).into_iter()),
        _ => return None,
    })
}

/// Understands only the filters with which the command pages through a row.
fn page(columns: u64, steps: &[Filter]) -> Vec<CellChunk> {
    let (mut names, mut times, mut most) = (0..columns, 0..i64::MAX, usize::MAX);
    for step in steps {
        match step {
            Filter::CellsPerRowLimitFilter(cells) => most = *cells as usize,
            Filter::TimestampRangeFilter(range) => times.end = range.end_timestamp_micros,
            Filter::ColumnRangeFilter(range) => {
                let Some(StartQualifier::StartQualifierClosed(start)) = &range.start_qualifier
                else {
                    continue;
                };
                let name = u64::from_be_bytes(start.first_chunk().copied().unwrap_or_default());
                names =
                    if range.end_qualifier.is_some() { name..name + 1 } else { name + 1..columns };
            }
            _ => {}
        }
    }
    let cells = names.flat_map(|n| column(n, n));
    cells.filter(|cell| times.contains(&cell.timestamp_micros)).take(most).collect()
}

fn column(name: u64, number: u64) -> impl Iterator<Item = CellChunk> {
    let times: &[_] = if number.is_multiple_of(10) { &[2000, 1000] } else { &[2000] };
    times.iter().map(move |&timestamp_micros| CellChunk {
        qualifier: Some(name.to_be_bytes().into()),
        timestamp_micros,
        value: [b'x'; 24].into(),
        ..Default::default()
    })
}

fn row(number: u64, mut cells: Vec<CellChunk>) -> Option<Vec<u8>> {
    cells.first_mut()?.row_key = format!("row-{number:010}").into();
    Some(encode(into_row(cells)))
}
