//! The maps that a `columns` field can be.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use crate::KeyPart;

/// A `BTreeMap` or `HashMap` whose keys are [`KeyPart`]s, and so can name columns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a family's columns",
    label = "not a map with key parts for keys",
    note = "a `columns` field is a `BTreeMap` or `HashMap` whose keys are strings, bytes or integers"
)]
pub trait ColumnMap: Default + FromIterator<(Self::Key, Self::Value)> {
    /// The type of a column's name.
    type Key: KeyPart;
    /// The type of a column's value.
    type Value;

    #[doc(hidden)]
    fn entries(&self) -> impl Iterator<Item = (&Self::Key, &Self::Value)>;
}

#[diagnostic::do_not_recommend]
impl<K: KeyPart + Ord, V> ColumnMap for BTreeMap<K, V> {
    type Key = K;
    type Value = V;

    fn entries(&self) -> impl Iterator<Item = (&K, &V)> {
        self.iter()
    }
}

#[diagnostic::do_not_recommend]
impl<K: KeyPart + Eq + Hash, V, S: BuildHasher + Default> ColumnMap for HashMap<K, V, S> {
    type Key = K;
    type Value = V;

    fn entries(&self) -> impl Iterator<Item = (&K, &V)> {
        self.iter()
    }
}
