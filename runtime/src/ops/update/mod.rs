//! Changes to some of an entity's fields.

mod patch;

use std::fmt;
use std::marker::PhantomData;
use std::time::SystemTime;

pub(super) use patch::Patch;

use super::{EntityTable, key_bytes};
use crate::field::{
    Addable, AsPart, Clearable, ColumnMap, Field, HasEntries, IntoExpiry, IntoField, OneColumn,
    Settable, map,
};
use crate::key::Form;
use crate::row::{self, Edit, TimeField};
use crate::schema::{Dating, Presence};
use crate::time::{self, Timestamp};
use crate::{BigtableEntity, Client, Condition, Error, Expiring, Key, Result, Upsertable};

/// Changes to one entity, from [`update`](BigtableEntity::update). They are written together or
/// not at all, each by its field's own strategy.
///
/// A value that cannot be stored is reported by [`apply`](Self::apply) or [`upsert`](Self::upsert).
#[must_use = "an update does nothing until `apply` or `upsert` is awaited"]
pub struct Update<E> {
    patch: Patch,
    condition: Option<Condition<E>>,
    entity: PhantomData<fn() -> E>,
}

impl<E: BigtableEntity> Update<E> {
    pub(crate) fn new(key: &impl Key<E>) -> Self {
        Self {
            patch: Patch::new(E::__schema(), key_bytes(key)),
            condition: None,
            entity: PhantomData,
        }
    }

    /// Sets a field. Setting an `Option` to `None` clears it, and setting a map or a group
    /// replaces it whole.
    ///
    #[doc = example!(start)]
    /// User::update("ada").set(User::EMAIL, "ada@example.com").set(User::LOGINS, 0).apply(&client).await?;
    #[doc = example!(end)]
    pub fn set<T, K: Settable, F>(
        mut self,
        field: Field<E, T, K, F>,
        value: impl IntoField<T>,
    ) -> Self {
        self.patch.writer().field(&field.__slot, &value.into_field());
        self
    }

    /// Deletes a field's cells, so that it loads as `None`, its default or an empty map.
    ///
    /// An entity whose last cell is cleared no longer exists.
    ///
    #[doc = example!(start)]
    /// User::update("ada").clear(User::NICKNAME).apply(&client).await?;
    #[doc = example!(end)]
    pub fn clear<T, K: Clearable<T>, F>(mut self, field: Field<E, T, K, F>) -> Self {
        let column = self.patch.schema.columns.get(field.__slot.index);
        match (K::__empty(), column) {
            // Under an explicit codec, an alias of an `Option` is stored in a cell that must stay.
            (Some(none), Some(column)) if column.has_presence(Presence::Required) => {
                self.patch.writer().field(&field.__slot, &none);
            }
            // Only the field that holds its group says so, which its token cannot know.
            (_, Some(column)) if column.dating == Dating::Server => self.patch.edits.fail(Error::invalid(format!(
                "{column} keeps history, so it cannot be cleared; use `set`, or mark it `#[latest_only]`"
            ))),
            _ => self.patch.writer().clear(&field.__slot),
        }
        self
    }

    /// Sets one entry of a `columns` map. For a set, the value is `()`.
    ///
    #[doc = example!(start)]
    /// User::update("ada").set_entry(User::SETTINGS, "dark", true).apply(&client).await?;
    #[doc = example!(end)]
    pub fn set_entry<T: ColumnMap, K: HasEntries, F>(
        mut self,
        field: Field<E, T, K, F>,
        key: impl IntoField<T::Key>,
        value: impl IntoField<T::Value>,
    ) -> Self {
        let map = T::__of_one(key.into_field(), value.into_field());
        self.patch.writer().entries(&field.__slot, &map, false);
        self
    }

    /// Deletes one entry of a `columns` map, with any history that it has.
    ///
    #[doc = example!(start)]
    /// User::update("ada").clear_entry(User::SETTINGS, "dark").apply(&client).await?;
    #[doc = example!(end)]
    pub fn clear_entry<T: ColumnMap, K: HasEntries, F: Form<T::Key>>(
        mut self,
        field: Field<E, T, K, F>,
        key: impl AsPart<T::Key>,
    ) -> Self {
        let column = &self.patch.schema.columns[field.__slot.index];
        match map::qualifier_of(column, &F::CODEC, &key) {
            Ok(Some(name)) => self.patch.edits.push(column.index, Edit::ClearEntry(&name)),
            Ok(None) => self.patch.edits.fail(column.name_is_taken()),
            Err(error) => self.patch.edits.fail(error),
        }
        self
    }

    /// Adds to a sum, with no read and under any routing. An update that adds is never sent twice,
    /// so a lost reply is [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
    ///
    #[doc = example!(start)]
    /// Article::update("/home").add(Article::VIEWS, 1).upsert(&client).await?;
    #[doc = example!(end)]
    pub fn add<T, K: Addable, F>(mut self, sum: Field<E, T, K, F>, amount: i64) -> Self {
        self.patch.edits.push(sum.__slot.index, Edit::Add(amount));
        self
    }

    /// Writes the changes only if `condition` holds, and any others that were given.
    ///
    #[doc = example!(start)]
    /// let upgrade = User::update("ada").set(User::PLAN, "pro");
    /// upgrade.when(User::PLAN.eq("free").and(User::LOGINS.ge(10))).apply(&client).await?;
    #[doc = example!(end)]
    pub fn when(mut self, condition: Condition<E>) -> Self {
        self.condition =
            self.condition.take().into_iter().chain([condition]).reduce(Condition::and);
        self
    }

    /// As `when(field.eq(value))`, but a time is first rounded as a save would round it.
    pub fn when_eq<T: 'static, K: OneColumn, F>(
        self,
        field: Field<E, T, K, F>,
        value: impl IntoField<T>,
    ) -> Self {
        self.when(field.eq(field.__slot.cell().as_loaded(value.into_field())))
    }

    /// Writes the changes only if [`when_eq`](Self::when_eq) would not.
    pub fn when_ne<T: 'static, K: OneColumn, F>(
        self,
        field: Field<E, T, K, F>,
        value: impl IntoField<T>,
    ) -> Self {
        self.when(field.ne(field.__slot.cell().as_loaded(value.into_field())))
    }

    /// Dates the changes with `time`, in whole milliseconds, and deletes only older cells. The
    /// newest time then wins in each column, in whatever order updates arrive. With conditions, an
    /// update that a newer cell would hide is a [`Conflict`](crate::ErrorKind::Conflict).
    ///
    /// It is refused with a clear, with a whole map, on a `timestamp_zero` field or one under
    /// `expires_at`, and for a time less than 1 ms after the Unix epoch.
    ///
    #[doc = example!(start)]
    /// let changed = SystemTime::now() - Duration::from_secs(90);
    /// User::update("ada").set(User::EMAIL, "ada@example.com").at(changed).apply(&client).await?;
    #[doc = example!(end)]
    pub fn at(mut self, time: impl TryInto<SystemTime>) -> Self {
        let micros = time.try_into().ok().and_then(time::to_micros);
        match Timestamp::of_event(micros, "the time given to `at`") {
            Ok(event) => self.patch.edits.dates.event = Some(event),
            Err(error) => self.patch.edits.fail(error),
        }
        self
    }

    /// Gives the cells that this update sets their deadline. It is needed to set a field that
    /// `expires_at` governs, and leaves the deadlines of other cells as they are.
    ///
    #[doc = example!(start)]
    /// let later = SystemTime::now() + Duration::from_secs(3600);
    /// Session::update("s1").set(Session::USER, "ada").expires_at(later).apply(&client).await?;
    #[doc = example!(end)]
    pub fn expires_at(mut self, time: impl IntoExpiry<E::Expiry>) -> Self
    where
        E: Expiring,
    {
        match row::deadline(time.__micros(), E::Expiry::IS_OPTIONAL) {
            Ok(deadline) => self.patch.edits.dates.deadline = Some(deadline),
            Err(error) => self.patch.edits.fail(error),
        }
        self
    }

    /// Writes the changes if the entity exists and every condition holds. If it has a revision,
    /// that is replaced.
    ///
    /// # Errors
    ///
    /// [`Conflict`](crate::ErrorKind::Conflict) if it has conditions and was not applied,
    /// [`NotFound`](crate::ErrorKind::NotFound) if it has none and the entity is absent, and
    /// [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown) if the reply was lost.
    pub fn apply(self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<E> {
        let (within, patch) = (EntityTable::of::<E>(client), self.into_patch());
        async move { patch.apply(within?).await }
    }

    /// Writes the changes whether or not the entity exists. With no conditions this is a plain
    /// write: it is retried, and works under any routing.
    ///
    #[doc = example!(start)]
    /// Order::update(("acme", 7)).set(Order::CENTS, 1250).upsert(&client).await?;
    #[doc = example!(end)]
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if it could make a row that does not load,
    /// by leaving a required field unset; or bring back what an expired entity held, by neither
    /// setting nor clearing a field that lasts longer. [`Conflict`](crate::ErrorKind::Conflict) if
    /// a condition does not hold.
    pub fn upsert(self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<E>
    where
        E: Upsertable,
    {
        let upsert =
            EntityTable::of::<E>(client).and_then(|within| self.into_patch().upsert(within));
        async move { upsert?.send().await }
    }

    pub(super) fn into_patch(mut self) -> Patch {
        match self.condition.map(Condition::into_test).transpose() {
            Ok(test) => self.patch.test = test,
            Err(error) => self.patch.edits.fail(error),
        }
        self.patch
    }
}

/// Nothing has this trait. For `.await` on an update, rustc prints the impl below and no message of
/// ours, so the name has to say the fix.
#[allow(non_camel_case_types)]
pub trait needs_apply_or_upsert_before_await {}

impl<E: needs_apply_or_upsert_before_await> IntoFuture for Update<E> {
    type Output = Result<()>;
    type IntoFuture = std::future::Pending<Result<()>>;

    fn into_future(self) -> Self::IntoFuture {
        std::future::pending()
    }
}

impl<E> fmt::Debug for Update<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update")
            .field("entity", &self.patch.schema.entity)
            .field("changes", &self.patch.edits.iter().len())
            .field("condition", &self.condition)
            .finish_non_exhaustive()
    }
}
