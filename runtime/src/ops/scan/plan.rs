//! Which rows a scan covers, whatever its entity.

use prost::Message;

use crate::condition::{Predicate, Test};
use crate::encoded::{self, KeyRange, KeyRanges, Query, RawRow, limits};
use crate::key::{Edge, Edges, KeyWriter, Side};
use crate::ops::EntityTable;
use crate::row::filter::{self, Keys, Wanted};
use crate::row::{DecodeRow, Decoder, OtherKeys};
use crate::{Cursor, Error, Result, Shard, Table};

#[derive(Clone)]
pub struct Plan {
    /// The table, or the first mistake.
    within: Result<EntityTable>,
    edges: Edges,
    /// What `raw_prefix` and `shard` leave.
    stored_keys: KeyRanges,
    test: Option<Test>,
    /// Whether it reads a shard of a scan that had a filter.
    needs_filter: bool,
    pub other_keys: OtherKeys,
    pub reversed: bool,
    pub limit: Option<u64>,
    pub after: Option<Cursor>,
}

/// What a shard carries of its scan, besides its stored keys and direction.
#[derive(Message)]
struct Inherited {
    #[prost(message, repeated, tag = "1")]
    edges: Vec<Edge>,
    #[prost(bool, tag = "2")]
    has_filter: bool,
    #[prost(bool, tag = "3")]
    skips_other_keys: bool,
}

/// Turns a scan's rows into its items.
pub struct Sieve {
    pub table: Table,
    decoder: Decoder,
    /// The bounds, if the server's ranges hold other keys too.
    edges: Option<Edges>,
    /// The filter, again: the server does not promise that a row is as it was when it passed.
    test: Option<Test>,
}

impl Plan {
    pub fn new(within: Result<EntityTable>) -> Self {
        Self {
            within,
            edges: Edges::default(),
            stored_keys: KeyRanges::all(),
            test: None,
            needs_filter: false,
            other_keys: OtherKeys::Report,
            reversed: false,
            limit: None,
            after: None,
        }
    }

    pub fn bound(&mut self, side: Side, is_inclusive: bool, write: &dyn Fn(&mut KeyWriter<'_>)) {
        let Ok(within) = &self.within else { return };
        match within.schema.key.first_parts(write) {
            Ok(parts) => self.edges.all.push(Edge::new(parts, side, is_inclusive)),
            Err(error) => self.fail(error),
        }
    }

    pub fn raw_prefix(&mut self, prefix: &[u8]) {
        match limits::ROW_KEY.check(prefix.len(), "the prefix") {
            Ok(()) => self.stored_keys.intersect(&KeyRange::prefix(prefix).into()),
            Err(error) => self.fail(error),
        }
    }

    pub fn shard(&mut self, shard: Shard) {
        let (keys, reversed, inherited) = encoded::shard_parts(shard);
        let inherited = Inherited::decode(&inherited[..]).ok();
        let Some(inherited) =
            inherited.filter(|inherited| inherited.edges.iter().all(Edge::fits_a_key))
        else {
            return self.fail(encoded::text_form::refuse("shard"));
        };
        self.stored_keys.intersect(&keys);
        self.reversed |= reversed;
        self.edges.all.extend(inherited.edges);
        self.needs_filter |= inherited.has_filter;
        if inherited.skips_other_keys {
            self.other_keys = OtherKeys::Skip;
        }
    }

    pub fn filter(&mut self, test: Result<Test>) {
        match test {
            Ok(test) => self.test = Some(Test::all(self.test.take().into_iter().chain([test]))),
            Err(error) => self.fail(error),
        }
    }

    pub fn fail(&mut self, error: Error) {
        if self.within.is_ok() {
            self.within = Err(error);
        }
    }

    /// Cells count as gone by the time of this call.
    pub fn start(&self, wanted: Wanted) -> Result<(Query, Sieve)> {
        let within = self.within.as_ref().map_err(Error::clone)?;
        if self.needs_filter && self.test.is_none() {
            return Err(Error::invalid(
                "this shard is of a scan with a `filter`, which a shard cannot carry; give this scan the same one",
            ));
        }
        let (schema, now) = (within.schema, within.read_time());
        let mut ranges: KeyRanges =
            self.edges.keys(&schema.key)?.into_ranges().into_iter().collect();
        ranges.intersect(&self.stored_keys);

        let skips_others = self.other_keys == OtherKeys::Skip || schema.key.has_literal_word();
        let keys = if skips_others { Keys::OwnLayout } else { Keys::All };
        let filter = match &self.test {
            None => filter::read(schema, wanted, keys, now)?,
            Some(test) => {
                let predicate = Predicate::new(test, now)?;
                filter::read_if(schema, wanted, keys, now, |cells| predicate.clone().guard(cells))?
            }
        };

        let mut decoder = Decoder::new(schema, now);
        decoder.other_keys = self.other_keys;
        let sieve = Sieve {
            table: within.table.clone(),
            decoder,
            edges: self.edges.need_testing(&schema.key).then(|| self.edges.clone()),
            test: self.test.clone().filter(|_| wanted == Wanted::Entity),
        };
        let (reversed, limit, after) = (self.reversed, self.limit, self.after.clone());
        Ok((Query { ranges, filter, reversed, limit, after }, sieve))
    }

    pub async fn shards(&self) -> Result<Vec<Shard>> {
        let (query, Sieve { table, edges, .. }) = self.start(Wanted::Existence)?;
        let inherited = Inherited {
            edges: edges.unwrap_or_default().all,
            has_filter: self.test.is_some(),
            skips_other_keys: self.other_keys == OtherKeys::Skip,
        };
        let shards = encoded::shards(&table, &query).await?.into_iter();
        Ok(shards
            .map(|shard| encoded::shard_with_bounds(shard, inherited.encode_to_vec()))
            .collect())
    }
}

impl Sieve {
    /// The row's item, unless the scan passes over it.
    #[inline]
    pub fn item<T>(&mut self, row: &RawRow, decode: DecodeRow<T>) -> Option<Result<T>> {
        let layout = &self.decoder.schema.key;
        let is_outside =
            |edges: &Edges| layout.split(row.key()).is_some_and(|key| !edges.keep(&key));
        let fails = |test: &Test| !test.holds(row, self.decoder.now);
        if self.edges.as_ref().is_some_and(is_outside) || self.test.as_ref().is_some_and(fails) {
            return None;
        }
        self.decoder.decode(self.table.id(), row, decode).transpose()
    }
}
