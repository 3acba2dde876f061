//! Which rows a scan covers, whatever its entity.

use std::ops::Bound;

use crate::client::{Method, Operation, Rows};
use crate::error::{Error, Result};
use crate::key::KeyWriter;
use crate::ops::Home;
use crate::transport::Failure;
use crate::wire::data::SampleRowKeysResponse;
use crate::wire::{self, KeyRange, ReadState, Request, Selection};
use crate::{Cursor, Shard};

#[derive(Clone)]
pub struct Plan {
    /// The table, or the first mistake.
    home: Result<Home>,
    range: KeyRange,
    /// Ranges that the scan must stay inside for its bounds to mean anything.
    ordered_within: Vec<KeyRange>,
    pub reversed: bool,
    pub limit: Option<u64>,
    pub after: Option<Cursor>,
}

#[derive(Clone, Copy)]
pub enum End {
    Lower,
    Upper,
}

impl Plan {
    pub fn new(home: Result<Home>) -> Self {
        let range = home.as_ref().map(|home| home.schema.key.range()).unwrap_or_default();
        Self { home, range, ordered_within: Vec::new(), reversed: false, limit: None, after: None }
    }

    pub fn narrow(&mut self, range: Result<KeyRange>) {
        match range {
            Ok(range) => self.range.intersect(&range),
            Err(error) => self.home = self.home.clone().and(Err(error)),
        }
    }

    pub fn bound(&mut self, bound: Bound<KeyWriter<'_>>, end: End) {
        let (Bound::Included(key) | Bound::Excluded(key)) = &bound else { return };
        self.ordered_within.extend(key.ordered_within());
        let included = matches!(bound, Bound::Included(_));
        // The bound stands for all the keys that start with its parts.
        self.narrow(key.range().map(|keys| match (end, included, keys.end) {
            (End::Lower, true, _) => KeyRange { start: keys.start, end: None },
            (End::Lower, false, Some(past)) => KeyRange { start: past, end: None },
            (End::Lower, false, None) => KeyRange { start: Vec::new(), end: Some(Vec::new()) },
            (End::Upper, true, past) => KeyRange { start: Vec::new(), end: past },
            (End::Upper, false, _) => KeyRange { start: Vec::new(), end: Some(keys.start) },
        }));
    }

    pub fn remaining(&self) -> Option<u64> {
        self.limit.into_iter().chain(self.after.as_ref().and_then(|cursor| cursor.remaining)).min()
    }

    fn final_range(&self) -> Result<KeyRange> {
        let mut range = self.range.clone();
        // Two bounds that differ in a plain part have ranges that share no key.
        let mut ordered =
            self.ordered_within.iter().fold(KeyRange::default(), |mut common, within| {
                common.intersect(within);
                common
            });
        let disagree = ordered.is_empty();
        ordered.intersect(&range);
        if disagree || (ordered != range && !range.is_empty()) {
            return Err(Error::invalid(
                "a `{part:plain}` of a key is unpadded, so it does not sort as a number and cannot be \
                 ranged over; give it the same value in both bounds, or fix it with `prefix`",
            ));
        }
        if let Some(cursor) = &self.after {
            range.skip_past(&cursor.last_key, self.reversed);
        }
        Ok(range)
    }

    pub fn start(&self, method: Method, limit: Option<u64>) -> Result<Rows> {
        let home = self.home.as_ref().map_err(Error::clone)?;
        let selection = Selection::Range { range: self.final_range()?, reversed: self.reversed };
        let filter = home.schema.load_filter(|| home.table.now())?;
        Ok(Rows::start(home.table.clone(), method, ReadState::new(selection, filter, limit)))
    }

    pub async fn shards(self) -> Result<Vec<Shard>> {
        let (home, mut rest) = (self.home.clone()?, self.final_range()?);
        if self.remaining().is_some() {
            return Err(Error::invalid(
                "a scan with a limit cannot be divided into shards; limit each shard instead",
            ));
        }
        if rest.is_empty() {
            return Ok(Vec::new());
        }
        let mut operation = Operation::start(home.table, Method::SampleRowKeys);
        let mut cuts = loop {
            match sample_keys(&mut operation).await {
                Ok(cuts) => break cuts,
                Err(failure) => operation.recover(failure).await?,
            }
        };
        cuts.sort_unstable();

        let mut pieces = Vec::new();
        for cut in cuts {
            let piece = KeyRange { start: rest.start.clone(), end: Some(cut.clone()) };
            if rest.contains(&cut) && !piece.is_empty() {
                pieces.push(piece);
                rest.start = cut;
            }
        }
        pieces.push(rest);
        if self.reversed {
            pieces.reverse();
        }
        Ok(pieces.into_iter().map(|range| Shard { range, reversed: self.reversed }).collect())
    }
}

async fn sample_keys(operation: &mut Operation) -> Result<Vec<Vec<u8>>, Failure> {
    operation.send(Request::new(operation.table().head(Method::SampleRowKeys), 0).finish()).await?;
    let mut keys = Vec::new();
    while let Some(message) = operation.receive().await? {
        keys.push(wire::decode::<SampleRowKeysResponse>(&message)?.row_key);
    }
    Ok(keys)
}
