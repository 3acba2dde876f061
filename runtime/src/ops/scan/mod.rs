//! Scans.

mod page;
mod parallel;
mod plan;
mod stream;

use std::fmt;
use std::marker::PhantomData;

use futures::TryStreamExt;
use futures::future;
pub use page::Page;
pub use parallel::ParallelScan;
use plan::Plan;
pub use stream::ScanStream;

use super::EntityTable;
use crate::key::Side;
use crate::row::filter::Wanted;
use crate::row::{OtherKeys, RowReader};
use crate::{
    BigtableEntity, Client, Condition, Cursor, Error, KeyBounds, KeyPrefix, Result, Shard,
};

/// An entity whose one key part, or tuple of parts, is `K`. The derive implements it, and generic
/// code needs it for [`Scan::keys`] and [`Scan::count`].
pub trait HasKey<K> {
    #[doc(hidden)]
    fn read_key(row: &mut RowReader<'_>) -> Option<K>;
}

/// A read of many entities in the byte order of their keys, from [`scan`](BigtableEntity::scan).
///
/// Each of `prefix`, `raw_prefix`, `range`, `filter`, `shard` and `after` narrows the scan, in any
/// order. Rows that hold no `E`, or whose keys are plainly another layout's, are passed over. Any
/// other key that does not parse is a [`Decode`](crate::ErrorKind::Decode) item.
#[must_use = "a scan does nothing until `stream`, `page` or another of its endings is used"]
pub struct Scan<E> {
    plan: Plan,
    entity: PhantomData<fn() -> E>,
}

impl<E: BigtableEntity> Scan<E> {
    pub(crate) fn new(client: &Client) -> Self {
        Self { plan: Plan::new(EntityTable::of::<E>(client)), entity: PhantomData }
    }

    /// Keeps the entities whose key starts with these whole parts, so `("a",)` does not match the
    /// tenant `ab`.
    ///
    #[doc = example!(start)]
    /// let newest = Order::scan(&client).prefix(("acme",)).reverse().page(10).await?;
    #[doc = example!(end)]
    pub fn prefix(mut self, parts: impl KeyPrefix<E>) -> Self {
        self.plan.bound(Side::Neither, true, &|writer| parts.__write(writer));
        self
    }

    /// Keeps the rows whose stored key starts with these bytes, any literal prefix included.
    pub fn raw_prefix(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.plan.raw_prefix(bytes.as_ref());
        self
    }

    /// Keeps the entities whose keys, or first parts, lie in a range as Rust compares tuples. The
    /// lower bound comes first even in a reversed scan.
    ///
    /// A `{part:plain}`, an enum or a part with a codec does not sort as its values do, so the scan
    /// must hold it to one value.
    ///
    #[doc = example!(start)]
    /// let orders = Order::scan(&client).range(("acme", 100)..("acme", 200)).stream();
    /// let shops = Order::scan(&client).range(("a",)..("n",)).stream();
    #[doc = example!(end)]
    pub fn range(mut self, range: impl KeyBounds<E>) -> Self {
        range.__each_end(&mut |side, is_inclusive, write| {
            self.plan.bound(side, is_inclusive, write)
        });
        self
    }

    /// Keeps the entities for which `condition` holds. The server tests it, so the others are
    /// read there but not transferred.
    ///
    /// A field whose codec spells one value in several ways, such as `Json`, is refused, unless
    /// the test is `missing`.
    ///
    #[doc = example!(start)]
    /// let large = Order::scan(&client).filter(Order::CENTS.gt(10_000)).stream();
    #[doc = example!(end)]
    pub fn filter(mut self, condition: Condition<E>) -> Self {
        self.plan.filter(condition.into_test());
        self
    }

    /// Passes over every key that does not parse. A shared table needs this where its layouts have
    /// no literal word to tell them apart.
    pub fn skip_other_keys(mut self) -> Self {
        self.plan.other_keys = OtherKeys::Skip;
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

    /// Continues from an earlier page's [`next`](Page::next), or an error's
    /// [`cursor`](Error::cursor). `None` starts at the beginning.
    pub fn after(mut self, cursor: impl Into<Option<Cursor>>) -> Self {
        self.plan.after = cursor.into();
        self
    }

    /// Keeps one of the pieces that [`shards`](Self::shards) gave. The piece carries its scan's
    /// range, direction and `skip_other_keys`. If that scan had a `filter`, this one needs it too.
    pub fn shard(mut self, shard: Shard) -> Self {
        self.plan.shard(shard);
        self
    }

    /// Gives the entities as they arrive, in bounded memory.
    ///
    /// A broken stream resumes exactly where it stopped. A row that does not decode, or is too
    /// large to read, gives one error and the scan goes on; any other error is the last item.
    ///
    #[doc = example!(start)]
    /// let mut users = User::scan(&client).stream();
    /// while let Some(user) = users.next().await {
    ///     println!("{}", user?.email);
    /// }
    #[doc = example!(end)]
    pub fn stream(self) -> ScanStream<E> {
        ScanStream::new(self.plan, Wanted::Entity, E::__read)
    }

    /// Gives the entities' keys as [`stream`](Self::stream) would give the entities, and transfers
    /// no value. A key is its one part, or the tuple of its parts.
    ///
    #[doc = example!(start)]
    /// let mut keys = Order::scan(&client).keys();
    /// while let Some((shop, number)) = keys.next().await.transpose()? {
    ///     println!("{shop} has order {number}");
    /// }
    #[doc = example!(end)]
    pub fn keys<K>(self) -> ScanStream<K>
    where
        E: HasKey<K>,
    {
        ScanStream::new(self.plan, Wanted::Existence, E::read_key)
    }

    /// Counts the entities. It reads every key, and no value.
    ///
    #[doc = example!(start)]
    /// let orders = Order::scan(&client).prefix(("acme",)).count().await?;
    #[doc = example!(end)]
    ///
    /// # Errors
    ///
    /// The first that [`keys`](Self::keys) would give.
    pub fn count<K>(self) -> impl Future<Output = Result<usize>> + Send + use<E, K>
    where
        E: HasKey<K>,
    {
        let keys = ScanStream::new(self.plan, Wanted::Existence, |row| E::read_key(row).map(drop));
        keys.try_fold(0, |count, ()| future::ok(count + 1))
    }

    /// Gives the entities in no order, reading up to `width` of the scan's [shards](Self::shards)
    /// at once. A `width` of 0 is refused, and so is a scan with a limit.
    ///
    #[doc = example!(start)]
    /// let mut users = User::scan(&client).parallel(8);
    /// while let Some(user) = users.next().await {
    ///     println!("{}", user?.email);
    /// }
    #[doc = example!(end)]
    pub fn parallel(mut self, width: usize) -> ParallelScan<E> {
        if width == 0 {
            self.plan.fail(Error::invalid("`parallel` must read at least 1 shard at a time"));
        }
        ParallelScan::new(self.plan, width, E::__read)
    }

    /// Reads up to `size` entities. A page ends early before a row that does not decode.
    ///
    #[doc = example!(start)]
    /// let first = User::scan(&client).page(20).await?;
    /// if let Some(cursor) = first.next {
    ///     let second = User::scan(&client).after(cursor).page(20).await?;
    /// }
    #[doc = example!(end)]
    ///
    /// # Errors
    ///
    /// If the page starts at such a row, the error's [`cursor`](Error::cursor) leads past it.
    /// A `size` of 0 is refused.
    pub async fn page(self, size: usize) -> Result<Page<E>> {
        page::read(self.plan, size, E::__read).await
    }

    /// Divides the scan into pieces of roughly a tablet each, which together cover it exactly
    /// once and come in its order. Read each with [`shard`](Self::shard).
    ///
    #[doc = example!(start)]
    /// for shard in User::scan(&client).shards().await? {
    ///     let text = shard.to_string(); // for a worker on another machine
    ///     let users = User::scan(&client).shard(text.parse()?).stream();
    /// }
    #[doc = example!(end)]
    ///
    /// # Errors
    ///
    /// A scan with a limit is refused, since independent pieces cannot share one.
    pub async fn shards(self) -> Result<Vec<Shard>> {
        self.plan.shards().await
    }
}

/// Nothing has this trait. For `.await` on a scan, rustc prints the impl below and no message of
/// ours, so the name has to say the fix.
#[allow(non_camel_case_types)]
pub trait needs_stream_page_or_count_before_await {}

impl<E: needs_stream_page_or_count_before_await> IntoFuture for Scan<E> {
    type Output = Result<Vec<E>>;
    type IntoFuture = std::future::Pending<Result<Vec<E>>>;

    fn into_future(self) -> Self::IntoFuture {
        std::future::pending()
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
