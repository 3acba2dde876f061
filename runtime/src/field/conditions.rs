//! The conditions that a field's token makes.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{
    AsPart, ColumnMap, Field, IntoField, IsMap, IsStored, OneColumn, Orders, TakesPrefix, map,
};
use crate::condition::Test;
use crate::condition::compare::Subject;
use crate::key::Form;
use crate::row::{Place, Storage};
use crate::{BigtableEntity, Condition};

impl<E: BigtableEntity, T: 'static, K, F> Field<E, T, K, F> {
    /// Holds if the field would load as a value equal to this one.
    ///
    /// Under a codec with several spellings for one value, such as `Json`, a write first reads the
    /// cell, and the field cannot filter a scan. A type without `PartialEq` is compared by what it
    /// would be stored as, and the write is refused where that cannot tell, as with a JSON array in
    /// another order.
    ///
    #[doc = example!(start)]
    /// User::delete_row_if(&client, "ada", User::PLAN.eq("free").and(User::NICKNAME.eq(None))).await?;
    #[doc = example!(end)]
    pub fn eq(self, value: impl IntoField<T>) -> Condition<E>
    where
        K: OneColumn,
    {
        Condition::new(self.subject().equal_to(&value.into_field()))
    }

    /// Holds if [`eq`](Self::eq) does not.
    pub fn ne(self, value: impl IntoField<T>) -> Condition<E>
    where
        K: OneColumn,
    {
        !self.eq(value)
    }

    /// Holds if the field would load as less than `value`. Like the other ordered tests, it fails
    /// for `None`, and where a required cell is missing.
    ///
    #[doc = example!(start)]
    /// // Never lowers the count, in one request.
    /// user.save_if(&client, User::LOGINS.lt(user.logins).or(User::LOGINS.missing())).await?;
    #[doc = example!(end)]
    pub fn lt(self, value: impl IntoField<T>) -> Condition<E>
    where
        K: OneColumn,
        F: Orders<T>,
    {
        self.ordered(value, &[Less])
    }

    /// Holds if the field would load as at most `value`.
    pub fn le(self, value: impl IntoField<T>) -> Condition<E>
    where
        K: OneColumn,
        F: Orders<T>,
    {
        self.ordered(value, &[Less, Equal])
    }

    /// Holds if the field would load as more than `value`.
    pub fn gt(self, value: impl IntoField<T>) -> Condition<E>
    where
        K: OneColumn,
        F: Orders<T>,
    {
        self.ordered(value, &[Greater])
    }

    /// Holds if the field would load as at least `value`.
    pub fn ge(self, value: impl IntoField<T>) -> Condition<E>
    where
        K: OneColumn,
        F: Orders<T>,
    {
        self.ordered(value, &[Greater, Equal])
    }

    /// Holds if the field would load as text or bytes that start with `prefix`.
    ///
    #[doc = example!(start)]
    /// let admins = User::scan(&client).filter(User::EMAIL.starts_with("admin@")).count().await?;
    #[doc = example!(end)]
    pub fn starts_with(self, prefix: impl AsRef<[u8]>) -> Condition<E>
    where
        K: OneColumn,
        F: TakesPrefix<T>,
    {
        Condition::new(self.subject().starting_with(prefix.as_ref()))
    }

    /// Holds if the field has no live cell, or would load as `None`.
    pub fn missing(self) -> Condition<E>
    where
        K: IsStored,
    {
        let (schema, columns) = (E::__schema(), self.__slot.index..self.__slot.end());
        let has_cell =
            || Test::any_of(schema.columns[columns.clone()].iter().map(Place::from).collect());
        Condition::new(Ok(match (self.__slot.storage, schema.group_existence(columns.clone())) {
            (Storage::Cell(_), _) => self.subject().missing(),
            (Storage::Group { .. }, Some(group)) => Test::exists(schema, group).not(),
            _ => has_cell().not(),
        }))
    }

    /// Holds if the map or set has an entry with this key.
    ///
    #[doc = example!(start)]
    /// let forget = User::update("ada").clear_entry(User::SETTINGS, "beta");
    /// forget.when(User::SETTINGS.has_entry("beta")).apply(&client).await?; // `Conflict` if it had none
    #[doc = example!(end)]
    pub fn has_entry(self, key: impl AsPart<T::Key>) -> Condition<E>
    where
        K: IsMap,
        T: ColumnMap,
        F: Form<T::Key>,
    {
        let column = &E::__schema().columns[self.__slot.index];
        let entry = map::qualifier_of(column, &F::CODEC, &key);
        Condition::new(entry.map(|entry| match entry {
            Some(qualifier) => Test::any_of(vec![Place::entry(column, qualifier)]),
            None => Test::constant(false),
        }))
    }

    fn ordered(self, value: impl IntoField<T>, ways: &[Ordering]) -> Condition<E> {
        Condition::new(self.subject().ordered(&value.into_field(), ways))
    }

    fn subject(self) -> Subject<T> {
        let schema = E::__schema();
        Subject { schema, column: &schema.columns[self.__slot.index], codec: self.__slot.cell() }
    }
}
