//! Reads of some of a map's entries.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytes::Bytes;
use futures::future::BoxFuture;

use super::many::KeyList;
use super::{EntityRow, EntityTable, key_bytes};
use crate::byte_set::ByteSet;
use crate::encoded::RawRow;
use crate::field::{AsPart, ColumnMap, map};
use crate::key::PartCodec;
use crate::proto::row_filter::Filter;
use crate::row::filter::{self, LATEST, STRIP, chain, interleave, select};
use crate::row::{Place, Slot, Source};
use crate::schema::Column;
use crate::time::Timestamp;
use crate::{BigtableEntity, Error, Key, Result};

/// Some entries of the map `M` in the entity `E`, from [`entries`](BigtableEntity::entries).
///
/// It loads the map alone, so that a part of it cannot be saved over the whole. An entity that is
/// absent gives an empty map.
#[must_use = "nothing is read until `load` or `load_many` is awaited"]
pub struct Entries<E, M: ColumnMap> {
    /// The table, or the first mistake.
    within: Result<EntityTable>,
    selection: Selection<M>,
    keys: PartCodec<M::Key>,
    entity: PhantomData<fn() -> E>,
}

struct Selection<M> {
    slot: Slot<M>,
    column: &'static Column,
    /// The bytes of the wanted keys.
    wanted: ByteSet,
    /// Whether `wanted` is a list of single keys.
    is_named: bool,
    limit: Option<usize>,
}

impl<E: BigtableEntity, M: ColumnMap + Send + 'static> Entries<E, M> {
    pub(crate) fn new(within: Result<EntityTable>, slot: Slot<M>, keys: PartCodec<M::Key>) -> Self {
        let column = &E::__schema().columns[slot.index];
        let selection =
            Selection { slot, column, wanted: ByteSet::all(), is_named: false, limit: None };
        Self { within, selection, keys, entity: PhantomData }
    }

    /// Keeps the entries with these keys.
    ///
    #[doc = example!(start)]
    /// let wanted = User::entries(&client, User::SETTINGS).named(["beta", "dark"]);
    /// let settings = wanted.load("ada").await?;
    #[doc = example!(end)]
    pub fn named(mut self, keys: impl IntoIterator<Item: AsPart<M::Key>>) -> Self {
        let named =
            keys.into_iter().map(|key| Ok(ByteSet::exactly(&self.bytes_of(&key)?))).collect();
        self.selection.is_named = true;
        self.narrow(named)
    }

    /// Keeps the entries whose keys lie in a range. Keys that do not sort as their values do, as
    /// with `{:plain}` or an enum, are refused.
    ///
    #[doc = example!(start)]
    /// let first = User::entries(&client, User::SETTINGS).range("a".."n").limit(10);
    /// let settings = first.load_many(["ada", "grace"]).await?;
    #[doc = example!(end)]
    pub fn range<K: AsPart<M::Key>>(self, range: impl EntryBounds<K>) -> Self {
        let keys = || {
            if !self.keys.shape.keeps_order {
                return Err(Error::invalid(format!(
                    "the keys of {} cannot be ranged over, because their bytes do not sort as their values do; use `named`",
                    self.selection.column
                )));
            }
            let from = |key: &K, is_inclusive: bool| {
                let key = self.bytes_of(key)?;
                Ok::<_, Error>(ByteSet::starting_at(&if is_inclusive {
                    key
                } else {
                    [&key[..], &[0]].concat()
                }))
            };
            let lower = match range.start_bound() {
                Bound::Unbounded => ByteSet::all(),
                bound @ (Bound::Included(key) | Bound::Excluded(key)) => {
                    from(key, matches!(bound, Bound::Included(_)))?
                }
            };
            Ok(match range.end_bound() {
                Bound::Unbounded => lower,
                bound @ (Bound::Included(key) | Bound::Excluded(key)) => {
                    lower.without(from(key, matches!(bound, Bound::Excluded(_)))?)
                }
            })
        };
        let keys = keys();
        self.narrow(keys)
    }

    /// Keeps the first entries of each entity, in the byte order of their columns' names.
    pub fn limit(mut self, entries: usize) -> Self {
        self.selection.limit = Some(entries);
        self
    }

    /// Reads the entries of one entity.
    pub fn load(&self, key: impl Key<E>) -> BoxFuture<'static, Result<M>> {
        let row =
            self.within.clone().and_then(|within| Ok(EntityRow { within, key: key_bytes(&key)? }));
        let selection = self.selection.clone();
        Box::pin(async move {
            let row = row?;
            let (within, now) = (&row.within, row.within.read_time());
            let decode = |found: &RawRow| selection.decode(within, found, now);
            Ok(row
                .read(selection.filter(within, now)?, within.deadline(), decode)
                .await?
                .unwrap_or_default())
        })
    }

    /// Reads the entries of any number of entities, in the keys' order. Any failure fails the call.
    pub fn load_many(
        &self,
        keys: impl IntoIterator<Item: Key<E>>,
    ) -> BoxFuture<'static, Result<Vec<M>>> {
        let (within, selection, keys) =
            (self.within.clone(), self.selection.clone(), KeyList::encode(keys));
        Box::pin(async move {
            let (within, keys) = (within?, keys.check()?);
            let now = within.read_time();
            let decode = |row: &RawRow| selection.decode(&within, row, now);
            within.read_all(keys, selection.filter(&within, now)?, decode).await.all()
        })
    }

    fn bytes_of(&self, key: &impl AsPart<M::Key>) -> Result<Vec<u8>> {
        map::key_bytes(self.selection.column, &self.keys, key)
    }

    fn narrow(mut self, keys: Result<ByteSet>) -> Self {
        match keys {
            Ok(keys) => self.selection.wanted = self.selection.wanted.and(keys),
            Err(error) => self.within = self.within.and(Err(error)),
        }
        self
    }
}

/// A range of a map's keys, such as `a..b` or `a..`, or a pair of `Bound`s.
// A plain `RangeBounds<K>` argument would be ambiguous for a range of references.
pub trait EntryBounds<K>: RangeBounds<K> {}
impl<K> EntryBounds<K> for std::ops::Range<K> {}
impl<K> EntryBounds<K> for std::ops::RangeInclusive<K> {}
impl<K> EntryBounds<K> for std::ops::RangeFrom<K> {}
impl<K> EntryBounds<K> for std::ops::RangeTo<K> {}
impl<K> EntryBounds<K> for std::ops::RangeToInclusive<K> {}
impl<K> EntryBounds<K> for (Bound<K>, Bound<K>) {}

impl<M: Default> Selection<M> {
    /// Where the wanted names do not fit in a filter, the whole map is read.
    fn filter(&self, within: &EntityTable, now: Timestamp) -> Result<Bytes> {
        let needed: Vec<_> = self.needed_places(within).collect();
        let whole = |cells: Filter, is_exact: bool| {
            let limit = self
                .limit
                .filter(|_| is_exact)
                .map(|limit| limit.clamp(1, i32::MAX as usize) as i32);
            let entries =
                chain([cells, LATEST].into_iter().chain(limit.map(Filter::CellsPerRowLimitFilter)));
            let needed = (!needed.is_empty()).then(|| chain([select(&needed, now), LATEST, STRIP]));
            filter::encode(
                interleave([entries].into_iter().chain(needed)),
                "the filter of this read",
            )
        };
        match self.exact_cells(now).map(|cells| whole(cells, true)) {
            Some(Ok(filter)) => Ok(filter),
            _ => whole(select(&[self.column.into()], now), false),
        }
    }

    /// A filter for the wanted entries and no others, if there is one.
    fn exact_cells(&self, now: Timestamp) -> Option<Filter> {
        let (column, entries) = (self.column, self.column.entries()?);
        let ranges = self.wanted.ranges().iter();
        if self.is_named {
            // Two keys that follow each other, such as "a" and "a\0", make one range.
            let keys = ranges.flat_map(|range| {
                let next = |key: &Vec<u8>| Some([key, &[0][..]].concat());
                std::iter::successors(Some(range.start.clone()), next)
                    .take_while(|key| range.contains(key))
            });
            let names = keys
                .map(|key| entries.qualifier_of(&key).into_owned())
                .filter(|name| !entries.is_taken(name));
            return Some(select(
                &names.map(|name| Place::entry(column, name)).collect::<Vec<_>>(),
                now,
            ));
        }
        // A suffix can put the columns in another order than their keys.
        if !entries.suffix.is_empty() && !self.wanted.is_all() {
            return None;
        }
        let from = |key: &[u8]| ByteSet::starting_at(&[&entries.prefix, key].concat());
        let names = ranges.map(|range| {
            from(&range.start).without(range.end.as_deref().map(from).unwrap_or_default())
        });
        let names = entries.qualifiers().and(names.collect());
        Some(filter::live(filter::columns_in(column.family, entries, &names), column, now))
    }

    fn decode(&self, within: &EntityTable, row: &RawRow, now: Timestamp) -> Result<M> {
        if self.needed_places(within).any(|place| place.cells_in(row, now).next().is_none()) {
            return Ok(M::default());
        }
        let source = Source { table: within.table.id(), row };
        let cells = source.newest_cells(self.column, 0..row.cell_count(), now).filter(|cell| {
            let key = self.column.entries().and_then(|entries| entries.key_in(cell.qualifier));
            key.is_some_and(|key| self.wanted.contains(key))
        });
        source.map(&self.slot, self.column, cells.take(self.limit.unwrap_or(usize::MAX)))
    }

    fn needed_places(&self, within: &EntityTable) -> impl Iterator<Item = Place> {
        within.schema.needed_by(self.column.index).map(Place::from)
    }
}

impl<M> Clone for Selection<M> {
    fn clone(&self) -> Self {
        Self { wanted: self.wanted.clone(), ..*self }
    }
}

impl<E, M: ColumnMap> fmt::Debug for Entries<E, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entries").field("limit", &self.selection.limit).finish_non_exhaustive()
    }
}
