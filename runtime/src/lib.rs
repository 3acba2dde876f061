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
//! | `jiff`, `chrono`, `time` | `Timestamp`, `DateTime<Utc>` and `OffsetDateTime` as cell values |
//! | `uuid` | `Uuid` as a cell value and a key part |
//! | `prost` | `codec = Proto` |
//! | `metrics` | Every call's [`CallStats`], fed to the `metrics` crate |
//! | `aws-lc-rs` (default), `ring` | The cryptography for TLS |
//! | `unstable-raw` | `Client::raw`, Google's generated client on the same connections |

mod entity;
pub mod field;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod key;
mod ops;
mod row;
mod time;
mod value;

#[cfg(feature = "unstable-raw")]
pub use bigtable_entity_client::raw;
pub use bigtable_entity_client::{
    BulkError, BulkFailure, BulkWrite, CallStats, Cell, Client, ClientBuilder, Code, Cursor, Error,
    ErrorKind, Progress, ReadRows, Result, Row, RowMutations, RowStream, Shard, Table, credentials,
    proto,
};
pub use bigtable_entity_macros::{BigtableEntity, CellValue, KeyPart};
pub use entity::{BigtableEntity, Revised, Saveable};
pub use key::{Key, KeyBounds, KeyPart, KeyPrefix};
pub use ops::read::Version;
pub use ops::scan::{Page, Scan, ScanStream};
pub use ops::update::Update;
#[cfg(feature = "prost")]
pub use value::Proto;
pub use value::{CellValue, Codec, CodecError, Counter, Json, Revision, Text};

use bigtable_entity_client::encoded::{self, limits, text_form};

mod error {
    pub(crate) use crate::encoded::Quoted;
    pub(crate) use crate::{Error, ErrorKind, Result};
}

mod wire {
    pub(crate) use crate::encoded::{
        ColumnName, Deletion, KeyRange, Mutations, RawCell as Cell, RawRow as Row, Stamp,
    };
    pub(crate) use crate::proto::{self as data, admin};
}

/// What generated code uses. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use core::marker::Send;
    pub use core::option::Option::{self, None, Some};
    pub use core::result::Result::{self, Err, Ok};

    pub use crate::field::slot::*;
    pub use crate::key::{KeyArgs, KeyTemplate, KeyWriter, KeyedBy, Part};
    pub use crate::row::{
        Column, Description, Retention, RowReader, RowWriter, Schema, SchemaCell, Strategy,
    };
    pub use crate::value::Native;

    pub mod codecs {
        #[cfg(feature = "prost")]
        pub use crate::Proto;
        pub use crate::{Json, Text};
    }
}
