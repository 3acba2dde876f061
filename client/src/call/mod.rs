//! One operation over the transport: its policy, deadline, attempts and errors.

mod deadline;
mod explain;
mod operation;
mod policy;
mod retry;
mod trace;

pub use deadline::Deadline;
pub(crate) use explain::no_credentials;
pub(crate) use operation::Operation;
pub(crate) use policy::{DEFAULT_TIMEOUT, Effect, Lane, Policy, Rpc};
pub use retry::Backoff;
pub(crate) use retry::{Budget, is_retryable};
