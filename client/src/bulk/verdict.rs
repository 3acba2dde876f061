//! What to do about a failure in a `MutateRows`. Nothing here does I/O.

use tonic::Code;

use crate::transport::{Cause, Class, Failure};

/// How often a request is sent that fails with a code, such as `INTERNAL`, that names no cause.
const ATTEMPTS_WITHOUT_A_CAUSE: u32 = 3;

/// What a failure was reported for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Entry,
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Send it again after a wait.
    Retry,
    /// Something in it is bad. If it has several parts, send them apart to find out which.
    Divide,
    /// Give up on it, though the rest of the job may succeed.
    Fail,
    /// Every other request would fail too.
    Stop,
}

/// `attempts` counts the one that failed.
pub fn verdict(failure: &Failure, scope: Scope, attempts: u32) -> Verdict {
    match failure.class() {
        Class::Overload | Class::Transient => Verdict::Retry,
        Class::BadRequest => Verdict::Divide,
        Class::Fatal if !names_no_cause(failure) => Verdict::Stop,
        Class::Fatal if scope == Scope::Entry => Verdict::Divide,
        Class::Fatal if attempts < ATTEMPTS_WITHOUT_A_CAUSE => Verdict::Retry,
        Class::Fatal => Verdict::Fail,
    }
}

/// Whether what failed may have been applied all the same.
pub fn may_have_applied(failure: &Failure) -> bool {
    failure.delivered
        && match failure.class() {
            Class::Overload | Class::BadRequest => false,
            Class::Transient => true,
            Class::Fatal => failure.cause == Cause::Malformed || names_no_cause(failure),
        }
}

fn names_no_cause(failure: &Failure) -> bool {
    failure.cause == Cause::Answered
        && matches!(failure.status.code(), Code::Internal | Code::Unknown | Code::DataLoss)
        // Google's emulator has no other code for this.
        && !failure.says("unknown family")
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Divide, Fail, Retry, Stop};
    use super::*;
    use crate::wire::rpc;

    fn answered(code: Code, message: &str) -> Failure {
        rpc::Status { code: code.into(), message: message.into(), details: Vec::new() }.into()
    }

    #[test]
    fn only_a_code_that_one_row_can_cause_divides_a_request() {
        for (code, message, for_request, for_entry, is_unsure) in [
            (Code::InvalidArgument, "", Divide, Divide, false),
            (Code::ResourceExhausted, "", Retry, Retry, false),
            (Code::Aborted, "", Retry, Retry, true),
            (Code::Internal, "Authentication backend internal server error", Retry, Retry, true),
            (Code::Internal, "", Fail, Divide, true),
            (Code::Internal, "unknown family \"f\"", Stop, Stop, false),
            (Code::NotFound, "", Stop, Stop, false),
            (Code::PermissionDenied, "", Stop, Stop, false),
        ] {
            let failure = answered(code, message);
            assert_eq!(verdict(&failure, Scope::Request, 3), for_request, "{code:?}");
            assert_eq!(verdict(&failure, Scope::Entry, 3), for_entry, "{code:?}");
            assert_eq!(may_have_applied(&failure), is_unsure, "{code:?}");
        }
        assert_eq!(verdict(&answered(Code::Internal, ""), Scope::Request, 1), Retry);
    }
}
