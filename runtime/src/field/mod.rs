//! Field tokens, such as `User::EMAIL`, and the traits that say what each can be used for.
//!
//! These names turn up in signatures and compile errors. Programs seldom need to import them, and
//! cannot implement the traits.

mod conditions;
#[doc(hidden)]
pub mod format;
pub(crate) mod group;
#[doc(hidden)]
pub mod kind;
pub(crate) mod map;
pub(crate) mod stored;

mod value;

use std::fmt;
use std::marker::PhantomData;

#[doc(inline)]
pub use format::{Orders, TakesPrefix};
pub use group::GroupField;
#[doc(inline)]
pub use kind::*;
pub use map::ColumnMap;
pub use value::{IntoExpiry, IntoField};

pub use crate::key::AsPart;
use crate::row::Slot;

/// Names a field of the struct `E` whose type is `T`. The kind `K` says what can be done with it,
/// and `F` how it is stored.
///
/// The derive makes one for each key part and stored field: a constant with the field's name in
/// upper case, or the one given by `token = NAME`, and the field's visibility.
pub struct Field<E, T, K, F = format::Native> {
    #[doc(hidden)]
    pub __slot: Slot<T>,
    of: PhantomData<fn(E, K, F)>,
}

impl<E, T, K, F> Field<E, T, K, F> {
    #[doc(hidden)]
    #[must_use]
    pub const fn new(slot: Slot<T>) -> Self {
        Self { __slot: slot, of: PhantomData }
    }

    /// Names a field of this group.
    ///
    #[doc = example!(start)]
    /// let city = User::HOME.field(Address::CITY);
    /// User::update("ada").set(city, "Oslo").when(city.ne("Oslo")).apply(&client).await?;
    #[doc = example!(end)]
    #[must_use]
    pub const fn field<U, Inner, G>(
        self,
        inner: Field<T::Group, U, Inner, G>,
    ) -> Field<E, U, K::Kind, G>
    where
        T: GroupField,
        K: HoldsFields<Inner>,
    {
        Field::new(inner.__slot.at(self.__slot.index + inner.__slot.index))
    }
}

/// Defines a token. When a struct has a constant of that name already, rustc prints no message of
/// ours, but it does print this macro's name.
#[doc(hidden)]
#[macro_export]
macro_rules! if_the_name_is_taken_use_bigtable_token {
    ([$($head:tt)*] $name:ident [$($arguments:tt)*] $($slot:tt)*) => {
        $($head)* const $name: $crate::field::Field<$($arguments)*> =
            $crate::field::Field::new($($slot)*);
    };
}

impl<E, T, K, F> Clone for Field<E, T, K, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E, T, K, F> Copy for Field<E, T, K, F> {}

impl<E, T, K, F> fmt::Debug for Field<E, T, K, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}
