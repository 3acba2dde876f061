//! Google Cloud Bigtable in bytes: calls, retries, batches and connections.
//!
//! This is the client under `bigtable-entity`, which re-exports all of it. Depend on that crate.

mod admin;
mod backoff;
mod batched;
mod bulk;
mod call;
mod client;
#[doc(hidden)]
pub mod encoded;
mod error;
mod limits;
mod multi_get;
mod position;
mod position_text;
mod read;
mod stats;
mod text_form;
mod transport;
mod untyped;
mod window;
mod wire;
mod write;

pub use bulk::{BulkError, BulkFailure, BulkWrite, Progress};
pub use client::{Client, ClientBuilder, Table};
pub use error::{Error, ErrorKind, Result};
/// Google's credentials and their builders, for [`ClientBuilder::credentials`].
pub use google_cloud_auth::credentials;
pub use position::{Cursor, Shard};
pub use stats::CallStats;
pub use tonic::Code;
pub use untyped::{Cell, ReadRows, Row, RowMutations, RowStream};

/// Google's generated types: filters, row sets, mutations and rules.
pub mod proto {
    pub use bigtable_proto::google::bigtable::v2::*;

    /// The types that describe a table, such as its column families.
    pub mod admin {
        pub use bigtable_admin_proto::google::bigtable::admin::v2::*;
    }
}

/// The types of [`Client::raw`].
#[cfg(feature = "unstable-raw")]
pub mod raw {
    pub use bigtable_proto::google::bigtable::v2;

    pub use crate::transport::RawChannel;
}
