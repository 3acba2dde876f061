//! Field tokens, such as `User::EMAIL`, and the traits that say what each can be used for.
//!
//! These names turn up in signatures and compile errors. Programs seldom need to import them.

mod kind;
mod map;
pub(crate) mod slot;
mod value;

use std::fmt;
use std::marker::PhantomData;

pub use kind::*;
pub use map::ColumnMap;
pub(crate) use slot::{Decode, Slot};
pub use value::IntoField;

pub use crate::key::AsPart;

/// Names a field of the entity `E` whose type is `T`. The kind `K` says what can be done with it.
///
/// The derive makes one for each field that is not skipped: a constant with the field's name in
/// upper case, and the field's visibility.
pub struct Field<E, T, K> {
    #[doc(hidden)]
    pub slot: Slot<T>,
    of: PhantomData<fn() -> (E, K)>,
}

impl<E, T, K> Field<E, T, K> {
    #[doc(hidden)]
    #[must_use]
    pub const fn new<P>(index: usize, access: slot::Access<T, P>) -> Self {
        Self { slot: access.at(index), of: PhantomData }
    }
}

impl<E, T, K> Clone for Field<E, T, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E, T, K> Copy for Field<E, T, K> {}

impl<E, T, K> fmt::Debug for Field<E, T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}
