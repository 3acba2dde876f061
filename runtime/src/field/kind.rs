//! The kinds of field, and what each allows.

use crate::sealed::Sealed;

/// Declares each kind, and the kind that it has in a group that cannot be changed in part.
macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident => $fixed:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl Sealed for $name {}

        #[diagnostic::do_not_recommend]
        impl HoldsFields<$name> for OptionalGroup {
            type Kind = $fixed;
        }

        #[diagnostic::do_not_recommend]
        impl HoldsFields<$name> for ReadOnlyGroup {
            type Kind = $fixed;
        }
    )*};
}
kinds! {
    /// A `#[row_key]` field.
    RowKey => RowKey,
    /// A `#[latest_only]` field that can be cleared if it is an `Option`.
    Latest => ReadOnly,
    /// A `#[latest_only]` field with a `default`, which clearing brings back.
    Defaulted => ReadOnly,
    /// A field that keeps history.
    History => ReadOnly,
    /// A `columns` map.
    Columns => ReadOnlyColumns,
    /// A `merge` map.
    MergedColumns => ReadOnlyColumns,
    /// A `flatten` field.
    Group => ReadOnlyGroup,
    /// A `flatten` field that is an `Option`.
    OptionalGroup => ReadOnlyGroup,
    /// A `read_only` field, or one inside an `Option` of a group.
    ReadOnly => ReadOnly,
    /// The same, for a map.
    ReadOnlyColumns => ReadOnlyColumns,
    /// The same, for a group.
    ReadOnlyGroup => ReadOnlyGroup,
    /// A `counter` field.
    Counted => ReadOnly,
    /// A `sum` field.
    Summed => ReadOnly,
    /// A `revision` field.
    Revisioned => ReadOnly,
    /// Stands in after a failed derive, and allows everything so that no more errors follow.
    #[doc(hidden)]
    Unchecked => Unchecked,
}

macro_rules! allow {
    ($capability:ident: $($kind:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl $capability for $kind {}
    )*};
}

/// The kinds that [`Update::set`](crate::Update::set) takes.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field cannot be set",
    label = "not writable by an update",
    note = "a key names its row, so save a new entity to change it; a `read_only` field belongs to another writer; a counter changes by `increment`, and a sum by `add`; a revision changes by itself",
    note = "a `merge` map changes by `set_entry` and `clear_entry`; an `Option` of a group is set or cleared whole"
)]
pub trait Settable: Sealed {}
allow!(Settable: Latest, Defaulted, History, Columns, Group, OptionalGroup, Unchecked);

/// The kinds that [`Update::clear`](crate::Update::clear) takes, for a field of type `T`.
#[diagnostic::on_unimplemented(
    message = "this field of type `{T}` cannot be cleared",
    label = "required, or not writable",
    note = "only a `#[latest_only]` field that is an `Option` or has a `default`, or a `columns` map, can be cleared; use `set`, or make the field an `Option`",
    note = "a `merge` map changes by `set_entry` and `clear_entry`; an `Option` of a group is set or cleared whole"
)]
pub trait Clearable<T>: Sealed {
    /// The value that clearing leaves, where the type alone tells.
    #[doc(hidden)]
    fn __empty() -> Option<T> {
        None
    }
}
#[diagnostic::do_not_recommend]
impl<T> Clearable<Option<T>> for Latest {
    fn __empty() -> Option<Option<T>> {
        Some(None)
    }
}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for Defaulted {}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for Columns {}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for OptionalGroup {}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for Unchecked {}

/// The kinds whose entries an update can set and clear one by one.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field has no entries to write",
    label = "not a writable `columns` map",
    note = "use `set` or `clear`, or mark a map `#[bigtable(family = \"…\", columns)]`"
)]
pub trait HasEntries: Sealed {}
allow!(HasEntries: Columns, MergedColumns, Unchecked);

/// The kinds whose entries can be read and tested one by one.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field has no entries",
    label = "not a `columns` map",
    note = "mark a map or a set `#[bigtable(family = \"…\", columns)]`"
)]
pub trait IsMap: Sealed {}
allow!(IsMap: Columns, MergedColumns, ReadOnlyColumns, Unchecked);

/// The kinds that are stored in one column, which comparisons and `history` need.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field is not stored in one column",
    label = "has no cell of its own",
    note = "comparisons and `history` take a field that is neither a key, a map nor a group; test a map with `has_entry`, and name a group's field like `User::HOME.field(Address::CITY)`"
)]
pub trait OneColumn: Sealed {}
allow!(OneColumn: Latest, Defaulted, History, ReadOnly, Counted, Summed, Revisioned, Unchecked);

/// The kinds that have cells, which is all but a key.
#[diagnostic::on_unimplemented(
    message = "a key is not stored in a cell",
    label = "cannot be missing",
    note = "test another field, or use `exists`"
)]
pub trait IsStored: Sealed {}
allow!(IsStored: Latest, Defaulted, History, ReadOnly, Counted, Summed, Revisioned, Unchecked);
allow!(IsStored: Columns, MergedColumns, ReadOnlyColumns, Group, OptionalGroup, ReadOnlyGroup);

/// The kind that [`increment`](crate::BigtableEntity::increment) takes.
#[diagnostic::on_unimplemented(
    message = "only a counter can be incremented, and this is a `{Self}` field",
    label = "not a counter",
    note = "give the field the type `Counter` and mark it `#[bigtable(counter)]`; a sum changes by `update(key).add(…)`"
)]
pub trait Incrementable: Sealed {}
allow!(Incrementable: Counted, Unchecked);

/// The kind that [`Update::add`](crate::Update::add) takes.
#[diagnostic::on_unimplemented(
    message = "only a sum can be added to, and this is a `{Self}` field",
    label = "not a sum",
    note = "give the field the type `Counter` and mark it `#[bigtable(family = \"…\", sum)]`; a counter changes by `increment`"
)]
pub trait Addable: Sealed {}
allow!(Addable: Summed, Unchecked);

/// The kinds of group. A field of the kind `Inner` has the kind `Kind` inside one.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field has no fields of its own",
    label = "not a group",
    note = "derive `BigtableColumns` for the field's type, and mark the field `#[bigtable(flatten)]`"
)]
pub trait HoldsFields<Inner>: Sealed {
    /// What can be done with the inner field.
    type Kind;
}
#[diagnostic::do_not_recommend]
impl<Inner> HoldsFields<Inner> for Group {
    type Kind = Inner;
}
#[diagnostic::do_not_recommend]
impl<Inner> HoldsFields<Inner> for Unchecked {
    type Kind = Self;
}
