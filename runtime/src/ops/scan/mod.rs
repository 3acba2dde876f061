//! Scans.

mod plan;
mod stream;

use std::fmt;
use std::marker::PhantomData;

use plan::{End, Plan};
pub use stream::ScanStream;

use super::Home;
use crate::encoded::{self, Deadline, Rows};
use crate::error::{Error, Result};
use crate::row::Decoder;
use crate::wire::KeyRange;
use crate::{BigtableEntity, Client, Cursor, KeyBounds, KeyPrefix, Shard, limits};

/// A read of many entities in key order, from [`scan`](BigtableEntity::scan).
///
/// Each of `prefix`, `raw_prefix`, `range`, `shard` and `after` narrows the scan, in any order.
/// Rows whose keys have another layout, or that hold no `E`, are passed over.
#[must_use = "a scan does nothing until `stream`, `page` or `shards` is used"]
pub struct Scan<E> {
    plan: Plan,
    entity: PhantomData<fn() -> E>,
}

/// Some of a scan's entities, from [`Scan::page`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page<E> {
    /// The entities, in the scan's order.
    pub items: Vec<E>,
    /// What to pass to [`Scan::after`] for the next page, or `None` if this is the last.
    pub next: Option<Cursor>,
}

impl<E: BigtableEntity> Scan<E> {
    pub(crate) fn new(client: &Client) -> Self {
        Self { plan: Plan::new(Home::of::<E>(client)), entity: PhantomData }
    }

    /// Keeps the entities whose key starts with these whole parts, so `("a",)` does not match the
    /// tenant `ab`.
    pub fn prefix(mut self, parts: impl KeyPrefix<E>) -> Self {
        let range = E::__schema().key.writer().with(|writer| parts.__write(writer)).range();
        self.plan.narrow(range);
        self
    }

    /// Keeps the rows whose stored key starts with these bytes, any literal prefix included.
    pub fn raw_prefix(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        self.plan.narrow(
            limits::ROW_KEY.check(bytes.len(), "the prefix").map(|()| KeyRange::prefix(bytes)),
        );
        self
    }

    /// Keeps the entities in a range of keys, or of their first parts, in the stored keys' byte
    /// order. The lower bound comes first even in a reversed scan.
    ///
    /// A `{part:plain}` does not sort as a number, so the scan must hold it to one value.
    pub fn range(mut self, range: impl KeyBounds<E>) -> Self {
        let [lower, upper] = range.__write(&|| E::__schema().key.writer());
        self.plan.bound(lower, End::Lower);
        self.plan.bound(upper, End::Upper);
        self
    }

    /// Reads from the last key to the first.
    pub fn reverse(mut self) -> Self {
        self.plan.reversed = true;
        self
    }

    /// Stops after this many items, counted over all pages. A row that does not decode is an item.
    pub fn limit(mut self, items: usize) -> Self {
        self.plan.limit = Some(items as u64);
        self
    }

    /// Continues from an earlier page's [`next`](Page::next). `None` starts at the beginning.
    pub fn after(mut self, cursor: impl Into<Option<Cursor>>) -> Self {
        self.plan.after = cursor.into();
        self
    }

    /// Keeps one of the pieces that [`shards`](Self::shards) gave. The piece carries its scan's
    /// range and direction.
    pub fn shard(mut self, shard: Shard) -> Self {
        let (ranges, reversed, _) = encoded::shard_parts(shard);
        self.plan.shard.intersect(&ranges);
        self.plan.reversed |= reversed;
        self
    }

    /// Gives the entities as they arrive, in bounded memory.
    ///
    /// A broken stream resumes exactly where it stopped. A row that does not decode gives one
    /// error and the scan goes on; any other error is the last item.
    pub fn stream(self) -> ScanStream<E> {
        ScanStream::new(self.plan)
    }

    /// Reads up to `size` entities.
    ///
    /// A page ends early before a row that does not decode.
    ///
    /// # Errors
    ///
    /// If the page starts at such a row, the error's [`cursor`](Error::cursor) leads past it.
    /// A `size` of 0 is refused.
    pub async fn page(self, size: usize) -> Result<Page<E>> {
        if size == 0 {
            return Err(Error::invalid("a page's size must be at least 1"));
        }
        let (table, query) = self.plan.query()?;
        let (mut remaining, reversed) = (query.remaining(), query.reversed);
        // One more row tells whether there is a next page.
        let wanted = (size as u64).saturating_add(1);
        let mut rows = Rows::page(&table, query, wanted, Deadline::starting_now(&table))?;

        let (mut decoder, mut page) =
            (Decoder::new(E::__schema()), Page { items: Vec::new(), next: None });
        let mut last_key = Vec::new();
        while rows.advance().await? {
            let Some(item) = decoder.decode(table.id(), rows.row(), E::__read).transpose() else {
                rows.discard();
                continue;
            };
            if page.items.len() == size || (item.is_err() && !page.items.is_empty()) {
                page.next = Some(encoded::cursor_after(last_key, remaining, reversed));
                rows.finish().await;
                break;
            }
            rows.row().key().clone_into(&mut last_key);
            remaining = remaining.map(|items| items - 1);
            page.items.push(item.map_err(|error| {
                error.with_cursor(encoded::cursor_after(last_key.clone(), remaining, reversed))
            })?);
        }
        Ok(page)
    }

    /// Divides the scan into pieces of roughly a tablet each, which together cover it exactly
    /// once and come in its order. Read each with [`shard`](Self::shard).
    ///
    /// # Errors
    ///
    /// A scan with a limit is refused, since independent pieces cannot share one.
    pub fn shards(self) -> impl Future<Output = Result<Vec<Shard>>> + Send + use<E> {
        self.plan.shards()
    }
}

impl<E> Clone for Scan<E> {
    fn clone(&self) -> Self {
        Self { plan: self.plan.clone(), entity: PhantomData }
    }
}

impl<E> fmt::Debug for Scan<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan")
            .field("reversed", &self.plan.reversed)
            .field("limit", &self.plan.limit)
            .finish_non_exhaustive()
    }
}
