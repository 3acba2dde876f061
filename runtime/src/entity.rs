//! The trait that the derive implements, and every operation's entry point.

use std::borrow::Borrow;

use futures::future::BoxFuture;
use futures::stream::{self, Stream};

use crate::field::{ColumnMap, Field, Incrementable, IsMap, OneColumn};
use crate::key::{Form, KeyWriter};
use crate::ops::many::KeyList;
use crate::ops::write::Change;
use crate::ops::{EntityRow, EntityTable, bulk, key_bytes};
use crate::row::{Decoder, FieldWriter, RowReader};
use crate::schema::{Description, Schema};
use crate::time::Timestamp;
use crate::{
    BulkWrite, Client, ColumnsDeletable, Condition, Entries, Error, ErrorKind, Key, Result,
    Revised, Row, Saveable, Scan, Updatable, Update, Upsertable, Version, encoded,
};

/// A struct that is stored as a Bigtable row. [Derive](macro@crate::BigtableEntity) it.
///
/// Every method checks its input before it sends anything, retries what is safe to retry, and
/// gives up at the [client's timeout](Client::with_timeout). Its future is `Send`, borrows neither
/// the client nor the key, and cancels the call when dropped.
///
/// An entity *exists* when one of its writable columns has a cell, and no required one has
/// expired. If it has no writable column, any of its columns will do.
// Methods that take a key box their futures. An `impl Future` would have to capture the key's type,
// which would borrow the key and make rustc report a wrong one twice.
#[allow(clippy::missing_errors_doc, reason = "`ErrorKind` lists the errors that all methods share")]
pub trait BigtableEntity: Sized + Send + 'static {
    #[doc(hidden)]
    const __DESCRIPTION: &'static Description;
    #[doc(hidden)]
    fn __schema() -> &'static Schema;
    #[doc(hidden)]
    fn __write_key(&self, key: &mut KeyWriter<'_>);
    #[doc(hidden)]
    fn __write_fields(&self, fields: &mut FieldWriter<'_, '_>);
    #[doc(hidden)]
    fn __read(row: &mut RowReader<'_>) -> Option<Self>;

    /// Writes the whole entity in one atomic request. Each `#[latest_only]` column is left with
    /// one cell, and columns that the struct does not name are not touched.
    ///
    /// The entity is encoded when this is called.
    ///
    #[doc = example!(start)]
    /// user.save(&client).await?;
    #[doc = example!(end)]
    fn save(&self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self>
    where
        Self: Saveable,
    {
        let write = EntityRow::of(client, self)
            .and_then(|row| row.save(&|fields| self.__write_fields(fields)));
        async move { write?.send().await }
    }

    /// Reads the latest cell of each of the entity's columns, or gives `None` if it does not exist.
    ///
    #[doc = example!(start)]
    /// let user: Option<User> = User::load(&client, "ada").await?;
    /// let order = Order::load(&client, ("acme", 7)).await?; // a key of two parts
    #[doc = example!(end)]
    fn load(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<Option<Self>>> {
        let row = EntityRow::at(client, &key);
        Box::pin(async move { row?.load(Self::__read).await })
    }

    /// Whether the entity exists. No values are transferred.
    ///
    #[doc = example!(start)]
    /// let is_taken = User::exists(&client, "ada").await?;
    #[doc = example!(end)]
    fn exists(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<bool>> {
        let row = EntityRow::at(client, &key);
        Box::pin(async move { row?.exists().await })
    }

    /// Deletes the whole row, with any columns that other structs or programs keep in it.
    ///
    #[doc = example!(start)]
    /// User::delete_row(&client, "ada").await?;
    #[doc = example!(end)]
    fn delete_row(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<()>> {
        let write = EntityRow::at(client, &key).and_then(|row| row.write(&Change::DeleteRow));
        Box::pin(async move { write?.send().await })
    }

    /// Deletes this struct's columns, with their history. Counters and sums go too; `read_only`
    /// columns stay.
    ///
    #[doc = example!(start)]
    /// User::delete_columns(&client, "ada").await?;
    #[doc = example!(end)]
    fn delete_columns(client: &Client, key: impl Key<Self>) -> BoxFuture<'static, Result<()>>
    where
        Self: ColumnsDeletable,
    {
        let change = Change::delete_columns(Self::__schema());
        let write = EntityRow::at(client, &key).and_then(|row| row.write(&change));
        Box::pin(async move { write?.send().await })
    }

    /// Saves the entity only if it does not exist, and otherwise fails with
    /// [`AlreadyExists`](ErrorKind::AlreadyExists).
    ///
    #[doc = example!(start)]
    /// match user.create(&client).await {
    ///     Err(error) if error.kind() == ErrorKind::AlreadyExists => println!("that name is taken"),
    ///     outcome => outcome?,
    /// }
    #[doc = example!(end)]
    fn create(&self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self>
    where
        Self: Saveable,
    {
        let write = EntityRow::of(client, self)
            .and_then(|row| row.create(&|fields| self.__write_fields(fields)));
        let is = "already exists; `save` would replace it";
        async move { write?.send_or(ErrorKind::AlreadyExists, is).await }
    }

    /// Saves the entity only if `condition` holds for what is stored, and otherwise fails with
    /// [`Conflict`](ErrorKind::Conflict). The entity need not exist.
    ///
    #[doc = example!(start)]
    /// user.save_if(&client, User::LOGINS.lt(user.logins).or(User::LOGINS.missing())).await?;
    #[doc = example!(end)]
    fn save_if(
        &self,
        client: &Client,
        condition: Condition<Self>,
    ) -> impl Future<Output = Result<()>> + Send + use<Self>
    where
        Self: Saveable,
    {
        let write = EntityRow::of(client, self).and_then(|row| {
            row.save_if(condition.into_test()?, &|fields| self.__write_fields(fields))
        });
        async move { write?.send_or_conflict().await }
    }

    /// As [`delete_row`](Self::delete_row), only if `condition` holds; otherwise it fails with
    /// [`Conflict`](ErrorKind::Conflict). The entity need not exist.
    ///
    #[doc = example!(start)]
    /// User::delete_row_if(&client, "ada", User::LOGINS.eq(0)).await?;
    #[doc = example!(end)]
    fn delete_row_if(
        client: &Client,
        key: impl Key<Self>,
        condition: Condition<Self>,
    ) -> BoxFuture<'static, Result<()>> {
        let write = EntityRow::at(client, &key)
            .and_then(|row| row.write_if(condition.into_test()?, Change::DeleteRow));
        Box::pin(async move { write?.send_or_conflict().await })
    }

    /// As [`delete_columns`](Self::delete_columns), only if `condition` holds; otherwise it fails
    /// with [`Conflict`](ErrorKind::Conflict). The entity need not exist.
    ///
    #[doc = example!(start)]
    /// User::delete_columns_if(&client, "ada", User::PLAN.eq("free")).await?;
    #[doc = example!(end)]
    fn delete_columns_if(
        client: &Client,
        key: impl Key<Self>,
        condition: Condition<Self>,
    ) -> BoxFuture<'static, Result<()>>
    where
        Self: ColumnsDeletable,
    {
        let change = Change::delete_columns(Self::__schema());
        let write = EntityRow::at(client, &key)
            .and_then(|row| row.write_if(condition.into_test()?, change));
        Box::pin(async move { write?.send_or_conflict().await })
    }

    /// Starts a change to some of an entity's fields.
    ///
    #[doc = example!(start)]
    /// User::update("ada").set(User::PLAN, "pro").clear(User::NICKNAME).apply(&client).await?;
    #[doc = example!(end)]
    fn update(key: impl Key<Self>) -> Update<Self>
    where
        Self: Updatable,
    {
        Update::new(&key)
    }

    /// Saves the entity only if its [`Revision`](crate::Revision) is still the stored one, and
    /// gives it a new one. Otherwise it fails with [`Conflict`](ErrorKind::Conflict).
    ///
    #[doc = example!(start)]
    /// account.balance += 5;
    /// account.save_checked(&client).await?;
    #[doc = example!(end)]
    fn save_checked<'e>(
        &'e mut self,
        client: &Client,
    ) -> impl Future<Output = Result<()>> + Send + use<'e, Self>
    where
        Self: Revised,
    {
        let row = EntityRow::of(client, self);
        async move { row?.save_checked(self).await }
    }

    /// Loads the entity, lets `change` edit it, stores the edits if nobody else has written it
    /// meanwhile, and gives the result.
    ///
    /// It writes only the fields and entries that changed, and renews those that expire. After a
    /// conflict it starts again, until the timeout, so `change` may run several times. At most one
    /// of those runs is stored. An absent entity is [`NotFound`](ErrorKind::NotFound).
    ///
    #[doc = example!(start)]
    /// let account = Account::modify(&client, "ada", |account| account.balance += 5).await?;
    #[doc = example!(end)]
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
    ///
    #[doc = example!(start)]
    /// Account::try_modify(&client, "ada", |account| {
    ///     if account.balance < 3 {
    ///         return Err("not enough money".into());
    ///     }
    ///     account.balance -= 3;
    ///     Ok::<_, Box<dyn std::error::Error + Send + Sync>>(())
    /// })
    /// .await?;
    #[doc = example!(end)]
    fn try_modify<'a, X: From<Error> + Send + 'a>(
        client: &Client,
        key: impl Key<Self>,
        change: impl FnMut(&mut Self) -> Result<(), X> + Send + 'a,
    ) -> BoxFuture<'a, Result<Self, X>>
    where
        Self: Revised,
    {
        let row = EntityRow::at(client, &key);
        Box::pin(async move { row?.modify(change).await })
    }

    /// Adds `by` to a counter, and gives the new count. The entity need not exist.
    ///
    /// It is never sent twice, so a lost reply is [`OutcomeUnknown`](ErrorKind::OutcomeUnknown).
    ///
    #[doc = example!(start)]
    /// let edits = Article::increment(&client, "/home", Article::EDITS, 1).await?;
    #[doc = example!(end)]
    fn increment<T: Send + 'static>(
        client: &Client,
        key: impl Key<Self>,
        counter: Field<Self, T, impl Incrementable, impl Sized>,
        by: i64,
    ) -> BoxFuture<'static, Result<i64>> {
        let (row, slot) = (EntityRow::at(client, &key), counter.__slot);
        Box::pin(async move { row?.increment(slot, by).await })
    }

    /// Up to `most` stored versions of a field, newest first.
    ///
    #[doc = example!(start)]
    /// for version in User::history(&client, "ada", User::PLAN, 10).await? {
    ///     println!("{} since {:?}", version.value, version.timestamp);
    /// }
    #[doc = example!(end)]
    fn history<T: Send + 'static>(
        client: &Client,
        key: impl Key<Self>,
        field: Field<Self, T, impl OneColumn, impl Sized>,
        most: usize,
    ) -> BoxFuture<'static, Result<Vec<Version<T>>>> {
        let (row, slot) = (EntityRow::at(client, &key), field.__slot);
        Box::pin(async move { row?.history(slot, most).await })
    }

    /// Starts a read of some of a map's entries, which transfers no others.
    ///
    #[doc = example!(start)]
    /// let settings = User::entries(&client, User::SETTINGS).named(["dark"]).load("ada").await?;
    #[doc = example!(end)]
    fn entries<M: ColumnMap + Send + 'static, F: Form<M::Key>>(
        client: &Client,
        map: Field<Self, M, impl IsMap, F>,
    ) -> Entries<Self, M> {
        Entries::new(EntityTable::of::<Self>(client), map.__slot, F::CODEC)
    }

    /// Saves many entities, or references to them, in concurrent batches.
    ///
    /// Each is written atomically, and one that fails does not stop the rest. Entities with one
    /// key are all saved, in order.
    ///
    #[doc = example!(start)]
    /// User::save_all(&client, &users).await?;
    #[doc = example!(end)]
    fn save_all<'a, I>(client: &Client, entities: I) -> BulkWrite<'a>
    where
        Self: Saveable,
        I: IntoIterator<Item: Borrow<Self>, IntoIter: Send + 'a>,
    {
        Self::save_stream(client, stream::iter(entities))
    }

    /// Saves a stream of entities as [`save_all`](Self::save_all) does, in bounded memory.
    ///
    #[doc = example!(start)]
    /// User::save_stream(&client, futures::stream::iter(users)).await?;
    #[doc = example!(end)]
    fn save_stream<'a, S>(client: &Client, entities: S) -> BulkWrite<'a>
    where
        Self: Saveable,
        S: Stream<Item: Borrow<Self>> + Send + 'a,
    {
        bulk::save::<Self>(client, entities)
    }

    /// Sends many updates as [`upsert`](Update::upsert) does, in concurrent batches. Each may have
    /// its own `at`; one with a condition fails.
    ///
    #[doc = example!(start)]
    /// let views = ["/home", "/about"].map(|url| Article::update(url).add(Article::VIEWS, 1));
    /// Article::upsert_all(&client, views).await?;
    #[doc = example!(end)]
    fn upsert_all<'a, I>(client: &Client, updates: I) -> BulkWrite<'a>
    where
        Self: Upsertable,
        I: IntoIterator<Item = Update<Self>, IntoIter: Send + 'a>,
    {
        bulk::upsert(client, stream::iter(updates))
    }

    /// Deletes many whole rows, in concurrent batches.
    ///
    #[doc = example!(start)]
    /// User::delete_rows(&client, ["ada", "grace"]).await?;
    #[doc = example!(end)]
    fn delete_rows<'a, I>(client: &Client, keys: I) -> BulkWrite<'a>
    where
        I: IntoIterator<Item: Key<Self>, IntoIter: Send + 'a>,
    {
        bulk::delete::<Self>(client, stream::iter(keys))
    }

    /// Loads any number of entities. The results are in the keys' order, repeats included, with
    /// `None` for each miss. Any failure fails the whole call.
    ///
    #[doc = example!(start)]
    /// let users: Vec<Option<User>> = User::load_many(&client, ["ada", "grace"]).await?;
    #[doc = example!(end)]
    fn load_many(
        client: &Client,
        keys: impl IntoIterator<Item: Key<Self>>,
    ) -> BoxFuture<'static, Result<Vec<Option<Self>>>> {
        let (within, keys) = (EntityTable::of::<Self>(client), KeyList::encode(keys));
        Box::pin(async move { within?.load_all(keys.check()?, Self::__read).await.all() })
    }

    /// Loads as [`load_many`](Self::load_many) does, with a result of its own for each key.
    ///
    #[doc = example!(start)]
    /// for loaded in User::load_each(&client, ["ada", "grace"]).await {
    ///     println!("{loaded:?}");
    /// }
    #[doc = example!(end)]
    fn load_each(
        client: &Client,
        keys: impl IntoIterator<Item: Key<Self>>,
    ) -> BoxFuture<'static, Vec<Result<Option<Self>>>> {
        let (within, keys) = (EntityTable::of::<Self>(client), KeyList::encode(keys));
        Box::pin(async move {
            match within {
                Ok(within) => within.load_all(keys, Self::__read).await.each(),
                Err(error) => keys.fail(&error).each(),
            }
        })
    }

    /// Starts a scan of every entity of this type.
    ///
    #[doc = example!(start)]
    /// let page = Order::scan(&client).prefix(("acme",)).page(20).await?;
    #[doc = example!(end)]
    fn scan(client: &Client) -> Scan<Self> {
        Scan::new(client)
    }

    /// The bytes of an entity's row key, for the calls on a [`Table`](crate::Table).
    ///
    #[doc = example!(start)]
    /// assert_eq!(Order::row_key(("acme", 7))?, b"acme#0000000007");
    #[doc = example!(end)]
    fn row_key(key: impl Key<Self>) -> Result<Vec<u8>> {
        key_bytes(&key)
    }

    /// The entity in a row that was read through a [`Table`](crate::Table), or `None` if it holds
    /// none. As in a load, only each column's newest live cell counts.
    ///
    #[doc = example!(start)]
    /// let row = client.table("users")?.read_row(User::row_key("ada")?, None).await?;
    /// if let Some(row) = row {
    ///     let user: Option<User> = User::from_row(&row)?;
    /// }
    #[doc = example!(end)]
    fn from_row(row: &Row) -> Result<Option<Self>> {
        let (schema, now) = (Self::__schema(), Timestamp::of_clock(encoded::read_at(row)));
        Decoder::new(schema, now).decode(schema.table, encoded::raw_row(row), Self::__read)
    }

    /// Creates the table and any missing families, with their declared rules and types. Many
    /// processes may run it at once.
    ///
    /// It never changes a family that exists. If one does not suit the struct, it fails with
    /// [`SchemaMismatch`](ErrorKind::SchemaMismatch) and adds nothing.
    ///
    #[doc = example!(start)]
    /// User::ensure_table(&client).await?;
    #[doc = example!(end)]
    fn ensure_table(client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self> {
        let within = EntityTable::of::<Self>(client);
        async move { within?.ensure().await }
    }

    /// Fails if [`ensure_table`](Self::ensure_table) would fail or add anything, and writes nothing.
    ///
    #[doc = example!(start)]
    /// User::check_table(&client).await?;
    #[doc = example!(end)]
    fn check_table(client: &Client) -> impl Future<Output = Result<()>> + Send + use<Self> {
        let within = EntityTable::of::<Self>(client);
        async move { within?.check().await }
    }
}
