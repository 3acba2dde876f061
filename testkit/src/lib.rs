//! Bigtable servers for testing code that uses `bigtable-entity`.
//!
//! ```
//! use bigtable_entity::BigtableEntity;
//! use bigtable_entity_testkit::{Code, Fault, Rpc, TestServer};
//!
//! #[derive(BigtableEntity)]
//! #[bigtable(table = "users", family = "profile")]
//! struct User {
//!     #[row_key]
//!     id: String,
//!     #[latest_only]
//!     email: String,
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let server = TestServer::start().await?;
//!     let client = server.client();
//!     User::ensure_table(&client).await?;
//!
//!     server.inject(Rpc::MutateRow, Fault::Fail(Code::Unavailable))?;
//!     User { id: "ada".into(), email: "ada@example.com".into() }.save(&client).await?;
//!     assert_eq!(server.cells("users", "ada").await?.len(), 1);
//!     Ok(())
//! }
//! ```
//!
//! Keep this crate in `[dev-dependencies]`. The embedded server is a test double, not a database:
//! it keeps nothing on disk.

mod clock;
mod embedded;
mod emulator;
mod error;
mod fault;
mod inspector;
mod network;
mod server;

pub use error::Error;
pub use fault::{Call, Fault, Gate, RawReply, Rpc};
pub use inspector::{Cell, Inspector};
pub use network::{Capacity, Link, Outage};
pub use server::TestServer;
pub use tonic::{Code, Status};

use bigtable_admin_proto::google::bigtable::admin::v2 as admin;
use bigtable_proto::google::bigtable::v2 as data;

const ZONE: &str = "test-zone";
const CLUSTER: &str = "test-cluster";
