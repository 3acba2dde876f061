//! Which failures are retried.

use tonic::Code;

use super::{Effect, Lane, Policy, Rpc};
use crate::transport::{Class, Failure};

pub fn is_retryable(policy: Policy, failure: &Failure) -> bool {
    if policy.effect == Effect::Once && failure.delivered {
        return false;
    }
    match failure.class() {
        _ if failure.retry_after.is_some() => true,
        // Background work can slow down and finish. Retrying the rest would only add to the load.
        Class::Overload => !matches!(policy.lane, Lane::Point | Lane::Admin),
        // Most of Google's clients leave these to the caller of a single write.
        Class::Transient if matches!(failure.status.code(), Code::Aborted | Code::Cancelled) => {
            policy.effect == Effect::Read || policy.rpc == Rpc::MutateRows
        }
        Class::Transient => true,
        Class::BadRequest | Class::Fatal => false,
    }
}
