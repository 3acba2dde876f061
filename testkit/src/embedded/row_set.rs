//! The keys and ranges of a read, as sorted spans that do not overlap.

use std::collections::VecDeque;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use tonic::Status;

use super::filter::bound;
use super::store::{require, require_key};
use crate::data::row_range::{EndKey, StartKey};
use crate::data::{RowRange, RowSet};

/// The keys from `start` up to but not including `end`.
#[derive(Default)]
pub struct Span {
    pub start: Vec<u8>,
    pub end: Option<Vec<u8>>,
}

impl Span {
    pub fn bounds(&self) -> (Bound<&[u8]>, Bound<&[u8]>) {
        (Included(&self.start), self.end.as_deref().map_or(Unbounded, Excluded))
    }
}

/// The first key after `key`.
pub fn successor(key: &[u8]) -> Vec<u8> {
    [key, &[0]].concat()
}

pub fn spans(set: RowSet) -> Result<VecDeque<Span>, Status> {
    let mut spans = set.row_ranges.iter().map(span).collect::<Result<Vec<_>, _>>()?;
    for key in set.row_keys {
        require_key(&key)?;
        spans.push(Span { end: Some(successor(&key)), start: key });
    }
    if spans.is_empty() {
        spans.push(Span::default());
    }
    spans.sort_by(|a, b| a.start.cmp(&b.start));

    let mut merged = VecDeque::<Span>::new();
    for span in spans {
        match merged.back_mut() {
            Some(Span { end: None, .. }) => break,
            Some(last) if last.end.as_ref() >= Some(&span.start) => {
                last.end = last.end.take().zip(span.end).map(|(a, b)| a.max(b));
            }
            _ => merged.push_back(span),
        }
    }
    Ok(merged)
}

fn span(range: &RowRange) -> Result<Span, Status> {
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
    Ok(Span {
        start: match start {
            Included(key) => key,
            Excluded(key) => successor(&key),
            Unbounded => Vec::new(),
        },
        end: match end {
            Included(key) => Some(successor(&key)),
            Excluded(key) => Some(key),
            Unbounded => None,
        },
    })
}
