//! One operation over the transport: its policy, deadline, attempts and errors.

mod deadline;
mod explain;
mod operation;
mod policy;
mod retry;
mod silence;
mod stats;
mod trace;

pub use deadline::Deadline;
pub(crate) use explain::no_credentials;
pub(crate) use operation::Operation;
pub(crate) use policy::{DEFAULT_TIMEOUT, Effect, LONG_TIMEOUT, Policy, Rpc};
pub(crate) use retry::is_retryable;
pub use stats::CallStats;
pub(crate) use stats::Observer;

pub(crate) use crate::transport::Lane;
