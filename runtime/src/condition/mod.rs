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
use crate::{Error, Result};

/// Keeps a condition that no filter could hold from growing without end.
const MOST_LEVELS: usize = 64;
/// No test takes less room in a filter.
const LEAST_BYTES_A_TEST: usize = 4;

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
    /// How many tests of one field it joins.
    count: usize,
    entity: PhantomData<fn() -> E>,
}

impl<E> Condition<E> {
    pub(crate) fn new(test: Result<Test>) -> Self {
        Self { test, count: 1, entity: PhantomData }
    }

    pub(crate) fn into_test(self) -> Result<Test> {
        self.test
    }

    /// Holds if both do.
    pub fn and(self, other: Self) -> Self {
        let count = self.count + other.count;
        let both = || {
            limits::FILTER.check(count * LEAST_BYTES_A_TEST, "this condition")?;
            let both = Test::all([self.test?, other.test?]);
            if both.depth() > MOST_LEVELS {
                return Err(Error::invalid("this condition is nested deeper than Bigtable allows"));
            }
            Ok(both)
        };
        Self { test: both(), count, entity: PhantomData }
    }

    /// Holds if either does.
    pub fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }
}

impl<E> Not for Condition<E> {
    type Output = Self;

    fn not(self) -> Self {
        Self { test: self.test.map(Test::not), ..self }
    }
}

impl<E> Clone for Condition<E> {
    fn clone(&self) -> Self {
        Self { test: self.test.clone(), ..*self }
    }
}

// The compared values are left out, as they are everywhere else.
impl<E> fmt::Debug for Condition<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condition").field("tests", &self.count).finish_non_exhaustive()
    }
}
