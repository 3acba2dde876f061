//! The traits that say which operations an entity has. Only the derive can implement them.

use crate::Revision;
use crate::row::TimeField;

/// What the derive can allow.
#[allow(missing_docs, reason = "public only for generated code")]
pub mod can {
    pub enum Save {}
    pub enum Upsert {}
    pub enum Update {}
    pub enum DeleteColumns {}
}

/// Implemented by the derive, with the markers in [`can`].
#[diagnostic::on_unimplemented(
    message = "the fields of `{Self}` do not allow this",
    label = "only the derive implements this trait",
    note = "remove this impl; an entity with a `revision` is written by `save_checked`, `modify` or an update's `apply`"
)]
pub trait Allows<Capability> {}

impl<E: Allows<can::Save>> Allows<can::Upsert> for E {}

/// Implemented by the derive, for an entity with a `revision` field.
pub trait HasRevision {
    /// That field.
    fn revision_mut(&mut self) -> &mut Revision;
}

/// Implemented by the derive, for an entity with an `expires_at` field.
#[diagnostic::on_unimplemented(
    message = "the cells of `{Self}` have no deadline",
    label = "needs an `expires_at` field",
    note = "add `#[bigtable(expires_at)] expires_at: std::time::SystemTime`, or date the changes with `at`"
)]
pub trait HasExpiry {
    /// That field's type.
    type Expiry: TimeField;
}

macro_rules! capabilities {
    ($($(#[$attribute:meta])* $name:ident: [$($bound:tt)*];)*) => {$(
        $(#[$attribute])*
        pub trait $name: $($bound)* {}

        #[diagnostic::do_not_recommend]
        impl<E: $($bound)*> $name for E {}
    )*};
}

capabilities! {
    /// An entity that can be written whole without a check: one that has a writable field and no
    /// revision.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be written without a check",
        label = "no `save`, `save_if`, bulk save or `create` for this entity",
        note = "an entity with a `revision` is written by `save_checked`, `modify` or an update's `apply`",
        note = "an entity whose fields are all `read_only`, counters or sums has nothing to save"
    )]
    Saveable: [Allows<can::Save>];

    /// An entity that an update can write whether or not it exists: one that has a writable field
    /// or a sum, and no revision.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be written without a check",
        label = "no `upsert` or `upsert_all` for this entity",
        note = "an entity with a `revision` is written by `save_checked`, `modify` or an update's `apply`",
        note = "an entity whose fields are all `read_only` or counters has nothing to write"
    )]
    Upsertable: [Allows<can::Upsert>];

    /// An entity whose fields can be changed one by one: any that has no `event_time`.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be changed in part",
        label = "no `update` for this entity",
        note = "under `event_time` the newest event wins as a whole, so use `save`; to date single fields, remove `event_time` and use an update's `at`",
        note = "generic code needs the bound `{Self}: Updatable`"
    )]
    Updatable: [Allows<can::Update>];

    /// An entity all of whose columns can be deleted: any that has no `merge` map.
    #[diagnostic::on_unimplemented(
        message = "the columns of `{Self}` cannot be deleted together",
        label = "has a `merge` map",
        note = "Bigtable cannot delete columns by their prefix; use `delete_row`, or an update's `clear` and `clear_entry`",
        note = "generic code needs the bound `{Self}: ColumnsDeletable`"
    )]
    ColumnsDeletable: [Allows<can::DeleteColumns>];

    /// An entity with a [`Revision`] field.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` has no revision to check",
        label = "needs a revision field",
        note = "add `#[bigtable(revision)] revision: bigtable_entity::Revision`"
    )]
    Revised: [HasRevision];
}

/// An entity with an `expires_at` field.
pub trait Expiring: HasExpiry {}

impl<E: HasExpiry> Expiring for E {}
