//! Bigtable's messages as bytes. Nothing here does I/O.
//!
//! Only the messages that grow with the data are written and read by hand. The rest use the
//! generated types.

mod chunk;
mod chunks;
mod frames;
mod keys;
mod mutation;
mod protobuf;
mod range;
mod ranges;
mod read;
mod request;
mod row;
mod rpc_names;
mod selection;
mod statuses;

pub(crate) use bigtable_admin_proto::google::bigtable::admin::v2 as admin;
pub(crate) use bigtable_proto::google::bigtable::v2 as data;
pub(crate) use bigtable_proto::google::rpc;

pub(crate) use frames::Deframer;
#[cfg(feature = "unstable-raw")]
pub(crate) use frames::LARGEST_MESSAGE;
pub(crate) use keys::KeyList;
pub use mutation::{ColumnName, Deletion, Mutations, Replacement, Stamp};
pub use range::KeyRange;
pub use ranges::KeyRanges;
pub(crate) use read::ReadState;
pub(crate) use request::{Request, WriteKind, put_entry_token};
pub use row::{RawCell, RawRow};
pub(crate) use rpc_names::Rpc;
pub(crate) use selection::Selection;
pub(crate) use statuses::for_each_status;

/// A way in which a reply broke the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub &'static str);

pub(crate) fn decode<M: prost::Message + Default>(message: &[u8]) -> Result<M, Malformed> {
    M::decode(message).map_err(|_| protobuf::INVALID)
}
