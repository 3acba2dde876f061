//! The trait that the derive implements, and every operation's entry point.

use std::borrow::Borrow;

use futures::future::BoxFuture;
use futures::stream::{self, Stream};

use crate::error::{Error, Result};
use crate::field::{Field, Incrementable, OneColumn};
use crate::key::KeyWriter;
use crate::ops::{Home, Target, admin, bulk, checked, counter, many, read, write};
use crate::row::{RowReader, RowWriter, Schema};
use crate::{BulkWrite, Client, Key, Revision, Scan, Update, Version};

/// A struct that is stored as a Bigtable row. [Derive](macro@crate::BigtableEntity) it.
///
/// Every method checks its input before it sends anything, retries what is safe to retry, and
/// gives up at the [client's timeout](Client::with_timeout). Its future is `Send`, borrows neither
/// the client nor the key, and cancels the call when dropped.
///
/// An entity *exists* when one of its writable columns, other than a counter, has a cell. If it
/// has no such column, any of its columns will do.
// Methods that take a key box their futures. An `impl Future` would have to capture the key's type,
// which would borrow the key and make rustc report a wrong one twice.
#[allow(clippy::missing_errors_doc, reason = "`ErrorKind` lists the errors that all methods share")]
pub trait BigtableEntity: Sized + Send + 'static {
    #[doc(hidden)]
    fn __schema() -> &'static Schema;
    #[doc(hidden)]
    fn __write_key(&self, key: &mut KeyWriter<'_>);
    #[doc(hidden)]
    fn __write_fields(&self, row: &mut RowWriter<'_>);
    #[doc(hidden)]
    fn __read(row: &mut RowReader<'_>) -> Option<Self>;

    /// Writes the whole entity in one atomic request. Each `#[latest_only]` column is left with
    /// one cell, and columns that the struct does not name are not touched.
    ///
    /// The entity is encoded, and its timestamp taken, when this is called.
    fn save(&self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self>
    where
        Self: Saveable,
    {
        write::send(
            Target::of(client, self)
                .and_then(|target| target.save(&|row| self.__write_fields(row))),
        )
    }

    /// Reads the latest cell of each of the entity's columns, or gives `None` if it does not exist.
    fn load(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<Option<Self>>> {
        Box::pin(read::load(Target::at(client, &key), Self::__read))
    }

    /// Whether the entity exists. No values are transferred.
    fn exists(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<bool>> {
        Box::pin(read::exists(Target::at(client, &key)))
    }

    /// Deletes the whole row, with any columns that other structs or programs keep in it.
    fn delete_row(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<()>> {
        Box::pin(write::send(Target::at(client, &key).map(Target::delete_row)))
    }

    /// Deletes this struct's columns, with their history. Counters go too; `read_only` columns stay.
    fn delete_columns(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<()>> {
        Box::pin(write::send(Target::at(client, &key).and_then(Target::delete_columns)))
    }

    /// Saves many entities, or references to them, in concurrent batches.
    ///
    /// Each is written atomically, and one that fails does not stop the rest. When a key comes
    /// twice, the later entity wins.
    fn save_all<'a, I>(client: &Client, entities: I) -> BulkWrite<'a>
    where
        Self: Saveable,
        I: IntoIterator<Item: Borrow<Self>, IntoIter: Send + 'a>,
    {
        Self::save_stream(client, stream::iter(entities))
    }

    /// Saves a stream of entities as [`save_all`](Self::save_all) does, in bounded memory.
    fn save_stream<'a, S>(client: &Client, entities: S) -> BulkWrite<'a>
    where
        Self: Saveable,
        S: Stream<Item: Borrow<Self>> + Send + 'a,
    {
        bulk::save::<Self>(client, entities)
    }

    /// Deletes many whole rows, in concurrent batches.
    fn delete_rows<'a, I>(client: &Client, keys: I) -> BulkWrite<'a>
    where
        I: IntoIterator<Item: Key<Self>, IntoIter: Send + 'a>,
    {
        bulk::delete::<Self>(client, stream::iter(keys))
    }

    /// Loads any number of entities. The results are in the keys' order, repeats included, with
    /// `None` for each miss. Any failure fails the whole call.
    fn load_many(
        client: &Client,
        keys: impl IntoIterator<Item: Key<Self>>,
    ) -> BoxFuture<'static, Result<Vec<Option<Self>>>> {
        Box::pin(many::load_many(Home::of::<Self>(client), many::Keys::encode(keys), Self::__read))
    }

    /// Loads as [`load_many`](Self::load_many) does, with a result of its own for each key.
    fn load_each(
        client: &Client,
        keys: impl IntoIterator<Item: Key<Self>>,
    ) -> BoxFuture<'static, Vec<Result<Option<Self>>>> {
        Box::pin(many::load_each(Home::of::<Self>(client), many::Keys::encode(keys), Self::__read))
    }

    /// Starts a scan of every entity of this type.
    fn scan(client: &Client) -> Scan<Self> {
        Scan::new(client)
    }

    /// Saves the entity only if it does not exist, and otherwise fails with
    /// [`AlreadyExists`](crate::ErrorKind::AlreadyExists).
    fn create(&self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self>
    where
        Self: Saveable,
    {
        write::send_create(
            Target::of(client, self)
                .and_then(|target| target.create(&|row| self.__write_fields(row))),
        )
    }

    /// Starts a change to some of an entity's fields.
    fn update(key: impl Key<Self>) -> Update<Self> {
        Update::new(&key)
    }

    /// Saves the entity only if its [`Revision`] is still the stored one, and gives it a new one.
    /// Otherwise it fails with [`Conflict`](crate::ErrorKind::Conflict).
    fn save_checked<'e>(
        &'e mut self,
        client: &Client,
    ) -> impl Future<Output = Result<()>> + Send + use<'e, Self>
    where
        Self: Revised,
    {
        checked::save(Target::of(client, self), self)
    }

    /// Loads the entity, lets `change` edit it, saves it if nobody else has meanwhile, and gives
    /// what was saved.
    ///
    /// After a conflict it starts again, until the timeout, so `change` may run several times. At
    /// most one of those runs is stored. An absent entity is [`NotFound`](crate::ErrorKind::NotFound).
    fn modify<'a>(
        client: &Client,
        key: impl Key<Self>,
        mut change: impl FnMut(&mut Self) + Send + 'a,
    ) -> BoxFuture<'a, Result<Self>>
    where
        Self: Revised,
    {
        Self::try_modify(client, key, move |entity| {
            change(entity);
            Ok(())
        })
    }

    /// As [`modify`](Self::modify), but `change` can refuse. Then nothing is written, and its
    /// error is returned.
    fn try_modify<'a, X: From<Error> + Send + 'a>(
        client: &Client,
        key: impl Key<Self>,
        change: impl FnMut(&mut Self) -> Result<(), X> + Send + 'a,
    ) -> BoxFuture<'a, Result<Self, X>>
    where
        Self: Revised,
    {
        Box::pin(checked::modify(Target::at(client, &key), change))
    }

    /// Adds `by` to a counter, and gives the new count. The entity need not exist.
    ///
    /// It is never sent twice, so a lost reply is [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
    fn increment<T: Send + 'static>(
        client: &Client,
        key: impl Key<Self>,
        counter: Field<Self, T, impl Incrementable>,
        by: i64,
    ) -> BoxFuture<'static, Result<i64>> {
        Box::pin(counter::increment(Target::at(client, &key), counter.slot, by))
    }

    /// Up to `most` stored versions of a field, newest first.
    fn history<T: Send + 'static>(
        client: &Client,
        key: impl Key<Self>,
        field: Field<Self, T, impl OneColumn>,
        most: usize,
    ) -> BoxFuture<'static, Result<Vec<Version<T>>>> {
        Box::pin(read::history(Target::at(client, &key), field.slot, most))
    }

    /// Creates the table and any missing families, with their declared rules. Many processes may
    /// run it at once.
    ///
    /// It never changes a family that exists. If one's rule would delete data that the struct
    /// keeps, it fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) and adds nothing.
    fn ensure_table(client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self> {
        admin::ensure_table(Home::of::<Self>(client))
    }

    /// Fails if [`ensure_table`](Self::ensure_table) would fail or add anything, and writes nothing.
    fn check_table(client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self> {
        admin::check_table(Home::of::<Self>(client))
    }
}

/// An entity that can be written without a check. The derive implements it for a struct that has
/// a writable field and no revision.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written without a check",
    label = "no `save`, bulk save, `create` or `upsert` for this entity",
    note = "an entity with a `revision` is written by `save_checked`, `modify` or an update's `apply`",
    note = "an entity whose fields are all `read_only` or counters has nothing to save"
)]
pub trait Saveable {}

/// An entity with a [`Revision`] field. The derive implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no revision to check",
    label = "needs a revision field",
    note = "add `#[bigtable(revision)] revision: bigtable_entity::Revision`"
)]
pub trait Revised {
    #[doc(hidden)]
    fn __revision(&mut self) -> &mut Revision;
}
