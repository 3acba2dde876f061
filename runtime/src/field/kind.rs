//! The kinds of field, and what each allows.

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}
    )*};
}
kinds! {
    /// A `#[row_key]` field.
    RowKey
    /// A `#[latest_only]` field that can be cleared if it is an `Option`.
    Latest
    /// A `#[latest_only]` field with a `default`, which clearing brings back.
    Defaulted
    /// A field that keeps history.
    History
    /// A `columns` map.
    Columns
    /// A `read_only` field.
    ReadOnly
    /// A `read_only` map.
    ReadOnlyColumns
    /// A `counter` field.
    Counted
    /// A `revision` field.
    Revisioned
    /// Stands in after a failed derive, and allows everything so that no more errors follow.
    #[doc(hidden)]
    Unchecked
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
    note = "a key names its row, so save a new entity to change it; a `read_only` field belongs to another writer; a counter changes by `increment`; a revision changes by itself"
)]
pub trait Settable {}
allow!(Settable: Latest, Defaulted, History, Columns, Unchecked);

/// The kinds that [`Update::clear`](crate::Update::clear) takes, for a field of type `T`.
#[diagnostic::on_unimplemented(
    message = "this field of type `{T}` cannot be cleared",
    label = "required, or not writable",
    note = "only a `#[latest_only]` field that is an `Option` or has a `default`, or a `columns` map, can be cleared; use `set`, or make the field an `Option`"
)]
pub trait Clearable<T> {
    /// The value that clearing leaves, where the type alone tells.
    #[doc(hidden)]
    fn empty() -> Option<T> {
        None
    }
}
#[diagnostic::do_not_recommend]
impl<T> Clearable<Option<T>> for Latest {
    fn empty() -> Option<Option<T>> {
        Some(None)
    }
}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for Defaulted {}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for Columns {}
#[diagnostic::do_not_recommend]
impl<T> Clearable<T> for Unchecked {}

/// The kinds whose entries an update can set and clear one by one.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field has no entries to write",
    label = "not a writable `columns` map",
    note = "use `set` or `clear`, or mark a map `#[bigtable(family = \"…\", columns)]`"
)]
pub trait HasEntries {}
allow!(HasEntries: Columns, Unchecked);

/// The kinds that are stored in one column, which conditions and `history` need.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` field is not stored in one column",
    label = "has no cell of its own",
    note = "conditions and `history` take a field that is neither a key nor a `columns` map"
)]
pub trait OneColumn {}
allow!(OneColumn: Latest, Defaulted, History, ReadOnly, Counted, Revisioned, Unchecked);

/// The kind that [`increment`](crate::BigtableEntity::increment) takes.
#[diagnostic::on_unimplemented(
    message = "only a counter can be incremented, and this is a `{Self}` field",
    label = "not a counter",
    note = "give the field the type `Counter` and mark it `#[bigtable(counter)]`"
)]
pub trait Incrementable {}
allow!(Incrementable: Counted, Unchecked);
