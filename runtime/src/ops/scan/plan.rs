//! Which rows a scan covers, whatever its entity.

use std::ops::Bound;

use crate::encoded::{self, KeyRange, KeyRanges, Query};
use crate::error::{Error, Result};
use crate::key::KeyWriter;
use crate::ops::Home;
use crate::{Cursor, Shard, Table};

#[derive(Clone)]
pub struct Plan {
    /// The table, or the first mistake.
    home: Result<Home>,
    range: KeyRange,
    /// Ranges that the scan must stay inside for its bounds to mean anything.
    ordered_within: Vec<KeyRange>,
    pub shard: KeyRanges,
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
        Self {
            home,
            range,
            ordered_within: Vec::new(),
            shard: KeyRanges::all(),
            reversed: false,
            limit: None,
            after: None,
        }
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

    fn final_range(&self) -> Result<KeyRange> {
        let range = self.range.clone();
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
        Ok(range)
    }

    pub fn query(&self) -> Result<(Table, Query)> {
        let home = self.home.as_ref().map_err(Error::clone)?;
        let mut ranges = KeyRanges::from(self.final_range()?);
        ranges.intersect(&self.shard);
        let filter = home.schema.load_filter(|| home.now())?;
        let (reversed, limit, after) = (self.reversed, self.limit, self.after.clone());
        Ok((home.table.clone(), Query { ranges, filter, reversed, limit, after }))
    }

    pub async fn shards(self) -> Result<Vec<Shard>> {
        let (table, query) = self.query()?;
        encoded::shards(&table, &query).await
    }
}
