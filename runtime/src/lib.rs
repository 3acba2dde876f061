//! Store Rust structs in Google Cloud Bigtable, with one cell for each field that needs only its
//! latest value.
//!
//! ```no_run
//! use bigtable_entity::{BigtableEntity, Client};
//!
//! #[derive(BigtableEntity, Debug, PartialEq)]
//! #[bigtable(table = "users", family = "profile")]
//! struct User {
//!     #[row_key]
//!     id: String,
//!     #[latest_only]
//!     email: String,
//!     plan: String, // not annotated: every save adds a version
//! }
//!
//! async fn run(user: User) -> bigtable_entity::Result<()> {
//!     let client = Client::connect("my-project", "my-instance").await?;
//!     User::ensure_table(&client).await?;
//!     user.save(&client).await?;
//!     assert_eq!(User::load(&client, &user.id).await?, Some(user));
//!     Ok(())
//! }
//! ```
//!
//! The [trait](trait@BigtableEntity) has the operations, and the [derive](macro@BigtableEntity)
//! the attributes. The manual is in the repository's `docs/`.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `jiff`, `chrono`, `time` | that crate's instant as a [`Time`], and its date as a key part |
//! | `uuid` | `Uuid` as a cell value and a key part |
//! | `prost` | `codec = Proto` |
//! | `metrics` | Every call's [`CallStats`], fed to the `metrics` crate |
//! | `aws-lc-rs` (default), `ring` | The cryptography for TLS |
//! | `unstable-raw` | `Client::raw`, Google's generated client on the same connections |

#[macro_use]
mod example;

mod byte_set;
mod capability;
mod condition;
mod entity;
pub mod field;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod key;
mod ops;
mod pattern;
mod row;
mod schema;
mod time;
mod value;

#[cfg(feature = "unstable-raw")]
pub use bigtable_entity_client::raw;
pub use bigtable_entity_client::{
    BulkError, BulkFailure, BulkWrite, CallStats, Cell, Client, ClientBuilder, Code, Cursor, Error,
    ErrorKind, Progress, ReadRows, Result, Row, RowMutations, RowStream, Shard, Table, credentials,
    proto,
};
pub use bigtable_entity_macros::{BigtableColumns, BigtableEntity, CellValue, KeyPart};
pub use capability::{ColumnsDeletable, Expiring, Revised, Saveable, Updatable, Upsertable};
pub use condition::Condition;
pub use entity::BigtableEntity;
pub use field::group::BigtableColumns;
pub use key::{Key, KeyBounds, KeyPart, KeyPrefix};
pub use ops::entries::Entries;
pub use ops::read::Version;
pub use ops::scan::{HasKey, Page, ParallelScan, Scan, ScanStream};
pub use ops::update::Update;
/// Any JSON, for a `codec = Json` field whose shape is not known.
pub use serde_json::Value as JsonValue;
pub use time::Time;
#[cfg(feature = "prost")]
pub use value::Proto;
pub use value::{
    CellValue, Codec, CodecError, Counter, Json, Revision, Rfc3339, Text, UnixMillis, UnixSeconds,
};

use bigtable_entity_client::encoded;

mod sealed {
    /// Keeps other crates from implementing the traits that need it.
    pub trait Sealed {}

    /// Does the same for a trait that covers their types: they cannot name a constant's type.
    pub struct Seal;
}

/// What generated code uses. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use core::marker::Send;
    pub use core::option::Option::{self, None, Some};
    pub use core::result::Result::{self, Err, Ok};

    pub use crate::capability::{Allows, HasExpiry, HasRevision, can};
    pub use crate::field::group::{group, optional_group};
    pub use crate::field::map::{EntryValue, map, native_map};
    pub use crate::field::stored::*;
    pub use crate::field::{ColumnMap, format, kind};
    pub use crate::if_the_name_is_taken_use_bigtable_token;
    pub use crate::key::{
        Form, InForm, KeyArgs, KeyTemplate, KeyWriter, KeyedBy, PartCodec, Shape, coded_part, form,
        part, rest_part,
    };
    pub use crate::ops::scan::HasKey;
    pub use crate::row::{FieldWriter, RowReader, Slot, TimeField, TimeSlot, time_slot};
    pub use crate::schema::{
        CheckedColumns, Culprit, Description, Member, Retention, Role, Schema, SchemaCell,
        TimeRole, Versions, generic_schema, refuse,
    };
    pub use crate::value::{HasPrefix, Order, Ordered, unknown_number, unknown_variant};
    pub use crate::{
        BigtableColumns, BigtableEntity, CellValue, Codec, CodecError, Counter, KeyPart, Revision,
    };

    pub mod codecs {
        #[cfg(feature = "prost")]
        pub use crate::Proto;
        pub use crate::value::Native;
        pub use crate::{Json, Rfc3339, Text, UnixMillis, UnixSeconds};
    }
}
