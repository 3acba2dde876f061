//! The derives of `bigtable-entity`. Depend on that crate, which exports them.

mod args;
mod case;
mod errors;
mod record;
mod scalar;
mod types;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Stores a struct with named fields as a Bigtable row.
///
/// It implements the `BigtableEntity` trait, and adds a token for each field, such as
/// `User::EMAIL`, to name that field in updates and conditions.
///
/// | On the struct | Meaning |
/// |---|---|
/// | `#[bigtable(table = "…", family = "…")]` | the table, and the default family |
/// | `#[bigtable(key = "user#{tenant}#{id}")]` | the row key's layout |
/// | `#[bigtable(rename_all = "…", crate = path)]` | as in serde |
/// | `#[bigtable(gc(family = "…", max_versions = 5, max_age = "30d"))]` | a family's retention |
/// | `#[latest_only]` | every stored field is latest-only unless it says otherwise |
///
/// | On a field | Meaning |
/// |---|---|
/// | `#[row_key]` | a part of the row key, not stored in a cell |
/// | `#[latest_only]` | each save deletes the column, then sets it |
/// | `#[latest_only(timestamp_zero)]` | each save overwrites one cell at timestamp 0 |
/// | `#[bigtable(history)]`, or nothing | each save adds a version |
/// | `#[bigtable(family = "…", column = "…")]` | where it is stored |
/// | `#[bigtable(codec = Json)]` | `Json`, `Text`, `Proto`, `UnixMillis`, `UnixSeconds`, `Rfc3339` or a `Codec` of your own |
/// | `#[bigtable(default)]`, `default = path`, `skip` | as in serde |
/// | `#[bigtable(read_only)]` | loaded, but never written or deleted |
/// | `#[bigtable(family = "…", columns)]` | a map or set that owns a family, with a column for each entry |
/// | `#[bigtable(columns, merge, column = "tag:{}")]` | a map whose saves remove no entry, and which may share its family |
/// | `#[bigtable(flatten, prefix = "…")]` | a `BigtableColumns` struct, with a column for each of its fields |
/// | `#[bigtable(revision)]` | a `Revision`, for `save_checked` and `modify` |
/// | `#[bigtable(counter)]` | a `Counter`, for `increment` |
/// | `#[bigtable(family = "…", sum)]` | a `Counter` in an aggregate family, for `add` |
/// | `#[bigtable(written_at)]`, `event_time`, `expires_at` | a time that is the cells' timestamp |
/// | `#[bigtable(token = NAME)]` | another name for the field's token |
#[proc_macro_derive(BigtableEntity, attributes(bigtable, latest_only, row_key))]
pub fn derive_entity(input: TokenStream) -> TokenStream {
    record::derive(&parse_macro_input!(input as DeriveInput), record::Derive::Entity).into()
}

/// Lets an entity store this struct with a column for each field, by `#[bigtable(flatten)]`.
///
/// Its fields take the attributes of an entity's, apart from keys, revisions and times. Where they
/// are silent, they take the family and strategy of the field that holds them.
#[proc_macro_derive(BigtableColumns, attributes(bigtable, latest_only, row_key))]
pub fn derive_columns(input: TokenStream) -> TokenStream {
    record::derive(&parse_macro_input!(input as DeriveInput), record::Derive::Group).into()
}

/// Stores a newtype as what it wraps, or an enum without fields as its variant's name.
///
/// An enum takes `#[bigtable(rename_all = "…")]`, and a variant `#[bigtable(rename = "…")]`.
/// With `#[bigtable(repr)]`, an enum is stored as the integer of its `#[repr(…)]`. A newtype may
/// also hold `PhantomData`.
#[proc_macro_derive(CellValue, attributes(bigtable))]
pub fn derive_cell_value(input: TokenStream) -> TokenStream {
    scalar::derive(&parse_macro_input!(input as DeriveInput), scalar::Trait::CellValue).into()
}

/// Lets a newtype, or an enum without fields, be part of a row key.
///
/// It takes the same attributes as the `CellValue` derive.
#[proc_macro_derive(KeyPart, attributes(bigtable))]
pub fn derive_key_part(input: TokenStream) -> TokenStream {
    scalar::derive(&parse_macro_input!(input as DeriveInput), scalar::Trait::KeyPart).into()
}
