//! One operation over the transport: its policy, deadline, attempts and errors.

mod deadline;
pub(crate) mod explain;
mod operation;
mod policy;
mod retry;
mod silence;
mod tally;
mod trace;

pub use deadline::Deadline;
pub(crate) use operation::Operation;
pub(crate) use policy::{Effect, Policy};
pub(crate) use retry::is_retryable;

pub(crate) use crate::transport::Lane;
pub(crate) use crate::wire::Rpc;
