//! Structs whose fields are columns of the entity that holds them.

use crate::row::{FieldWriter, RowReader, Slot, Storage};
use crate::schema::Member;
use crate::sealed::Seal;

/// A struct that an entity can store with a column for each field.
/// [Derive](macro@crate::BigtableColumns) it.
///
/// ```
/// use bigtable_entity::{BigtableColumns, BigtableEntity};
///
/// #[derive(BigtableColumns)]
/// struct Address {
///     city: String,
///     zip: Option<String>,
/// }
///
/// #[derive(BigtableEntity)]
/// #[bigtable(table = "users", family = "profile")]
/// struct User {
///     #[row_key]
///     id: String,
///     #[latest_only]
///     #[bigtable(flatten, prefix = "home_")]
///     home: Address, // the columns home_city and home_zip
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a group of columns",
    label = "cannot be flattened",
    note = "put `#[derive(BigtableColumns)]` on the struct, or store it in one cell with `#[bigtable(codec = Json)]`"
)]
pub trait BigtableColumns: Sized {
    #[doc(hidden)]
    const __MEMBERS: &'static [Member];
    #[doc(hidden)]
    fn __write_fields(&self, fields: &mut FieldWriter<'_, '_>);
    #[doc(hidden)]
    fn __read(row: &mut RowReader<'_>) -> Option<Self>;
}

/// The type of a `flatten` field: a group, or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` has no fields of its own",
    label = "not a group",
    note = "derive `BigtableColumns` for the field's type, and mark the field `#[bigtable(flatten)]`"
)]
pub trait GroupField {
    /// The group itself.
    type Group;
    #[doc(hidden)]
    const __SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<G: BigtableColumns> GroupField for G {
    type Group = G;
    const __SEAL: Seal = Seal;
}

#[diagnostic::do_not_recommend]
impl<G: BigtableColumns> GroupField for Option<G> {
    type Group = G;
    const __SEAL: Seal = Seal;
}

#[doc(hidden)]
pub const fn group<G: BigtableColumns>() -> Slot<G> {
    let write = |group: &G, fields: &mut FieldWriter<'_, '_>| {
        group.__write_fields(fields);
        true
    };
    Slot::new(Storage::Group { write, read: G::__read, none: None, members: G::__MEMBERS })
}

#[doc(hidden)]
pub const fn optional_group<G: BigtableColumns>() -> Slot<Option<G>> {
    Slot::new(Storage::Group {
        write: |group, fields| group.as_ref().map(|group| group.__write_fields(fields)).is_some(),
        read: |row| G::__read(row).map(Some),
        none: Some(|| None),
        members: G::__MEMBERS,
    })
}
