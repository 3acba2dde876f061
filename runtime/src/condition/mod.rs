//! Conditions on a row: what users build, how it is tested here, and how Bigtable tests it.

pub(crate) mod compare;
mod predicate;
mod test;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Not;

pub(crate) use predicate::Predicate;
pub(crate) use test::Test;

use crate::encoded::limits;
use crate::{BigtableEntity, Error, Result};

/// Keeps a condition that no filter could hold from growing without end.
const MOST_LEVELS: usize = 64;

/// A test of the entity `E`, made from its [field tokens](crate::field::Field).
///
/// It holds when the same test on the loaded entity would. Join conditions with [`and`](Self::and),
/// [`or`](Self::or) and `!`, and pass one to [`Update::when`](crate::Update::when),
/// [`save_if`](crate::BigtableEntity::save_if), a conditional delete or
/// [`Scan::filter`](crate::Scan::filter). A value that cannot be encoded is reported there.
///
#[doc = example!(start)]
/// let is_stale = User::LOGINS.lt(7).or(User::NICKNAME.missing());
/// user.save_if(&client, is_stale.and(!User::PLAN.eq("pro"))).await?;
#[doc = example!(end)]
#[must_use = "a condition does nothing until a write or a scan is given it"]
pub struct Condition<E> {
    test: Result<Test>,
    entity: PhantomData<fn() -> E>,
}

impl<E> Condition<E> {
    pub(crate) fn new(test: Result<Test>) -> Self {
        Self { test, entity: PhantomData }
    }

    pub(crate) fn into_test(self) -> Result<Test>
    where
        E: BigtableEntity,
    {
        let schema = E::__schema();
        self.test.map(|test| if schema.has_expiry { test.ignoring_remains(schema) } else { test })
    }

    /// Holds if both do.
    pub fn and(self, other: Self) -> Self {
        let both = || {
            let both = Test::all([self.test?, other.test?]);
            limits::FILTER.check(both.least_size(), "this condition")?;
            if both.depth() > MOST_LEVELS {
                return Err(Error::invalid("this condition is nested deeper than Bigtable allows"));
            }
            Ok(both)
        };
        Self::new(both())
    }

    /// Holds if either does.
    pub fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }
}

impl<E> Not for Condition<E> {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(self.test.map(Test::not))
    }
}

impl<E> Clone for Condition<E> {
    fn clone(&self) -> Self {
        Self::new(self.test.clone())
    }
}

// The compared values are left out, as they are everywhere else.
impl<E> fmt::Debug for Condition<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condition").finish_non_exhaustive()
    }
}
