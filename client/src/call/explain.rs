//! Turns a failed attempt into an error that says what to do.

use tonic::Code;

use super::{Effect, Policy, Rpc, trace};
use crate::client::Table;
use crate::error::{Error, ErrorKind};
use crate::transport::{Cause, Failure};

pub fn error(table: &Table, policy: Policy, failure: Failure) -> Error {
    let detail = failure.status.message();
    if let Cause::Credentials { .. } = failure.cause {
        return Error::no_credentials(detail).with_status(Some(failure.status));
    }
    // `ensure_table` is safe to run again, whatever became of its changes.
    let is_unsafe_to_repeat = policy.effect == Effect::Once
        && !matches!(policy.rpc, Rpc::CreateTable | Rpc::ModifyColumnFamilies);
    let kind = match kind(&failure) {
        _ if is_unsafe_to_repeat && is_ambiguous(&failure) => ErrorKind::OutcomeUnknown,
        kind => kind,
    };
    let subject = match table.id() {
        "" => format!("`{}`", table.instance_name()),
        id => format!("table `{id}`"),
    };
    let message = format!(
        "{} on {subject} at {} failed with {}: {}. {}",
        policy.rpc.name(),
        table.channel(policy.rpc).address(),
        trace::code_name(failure.status.code()),
        detail.trim_end_matches('.'),
        advice(kind, policy.rpc),
    );
    Error::new(kind, message).with_status(Some(failure.status))
}

fn kind(failure: &Failure) -> ErrorKind {
    let says = |words| failure.says(words);
    match (failure.cause, failure.status.code()) {
        (Cause::Tls, _) => ErrorKind::Config,
        (Cause::Malformed, _) => ErrorKind::Protocol,
        (Cause::Broken, _) | (_, Code::Unavailable) => ErrorKind::Unavailable,
        (_, Code::DeadlineExceeded) => ErrorKind::Timeout,
        (_, Code::ResourceExhausted) => ErrorKind::Overloaded,
        (_, Code::Unauthenticated) => ErrorKind::Credentials,
        (_, Code::PermissionDenied) => ErrorKind::PermissionDenied,
        // Google's emulator uses these codes where the service uses NOT_FOUND.
        (_, Code::Unknown | Code::Internal) if says("unknown family") => ErrorKind::MissingFamily,
        (_, Code::NotFound) if says("column family") => ErrorKind::MissingFamily,
        (_, Code::NotFound) if says("app profile") => ErrorKind::Config,
        (_, Code::NotFound) => ErrorKind::MissingTable,
        (_, Code::FailedPrecondition) if says("single-row transactions") => ErrorKind::Routing,
        (_, Code::InvalidArgument) => ErrorKind::InvalidInput,
        _ => ErrorKind::Service,
    }
}

/// Whether the request may have been applied although it failed.
fn is_ambiguous(failure: &Failure) -> bool {
    use Code::{Aborted, Cancelled, DataLoss, DeadlineExceeded, Internal, Unavailable, Unknown};
    let vague = matches!(
        failure.status.code(),
        Aborted | Cancelled | DataLoss | DeadlineExceeded | Internal | Unavailable | Unknown
    );
    failure.delivered && vague && kind(failure) != ErrorKind::MissingFamily
}

fn advice(kind: ErrorKind, rpc: Rpc) -> &'static str {
    match kind {
        ErrorKind::OutcomeUnknown if rpc.is_admin() => {
            "It may or may not have been applied; look at the table before trying again"
        }
        ErrorKind::OutcomeUnknown => {
            "It may or may not have been applied; read the row before trying again"
        }
        ErrorKind::Timeout => {
            "Check that the server is healthy, or allow longer with `Client::with_timeout`"
        }
        ErrorKind::Unavailable => {
            "Check the address, the network, and that the server or emulator is running"
        }
        ErrorKind::Overloaded => "Send less at once, or add nodes to the cluster",
        ErrorKind::Credentials => {
            "The credentials were refused; renew them, as with `gcloud auth application-default login`"
        }
        ErrorKind::PermissionDenied if matches!(rpc, Rpc::GetTable | Rpc::ListTables) => {
            "Check the project, and grant the account `roles/bigtable.reader` on the instance"
        }
        ErrorKind::PermissionDenied if rpc.is_admin() => {
            "Check the project, and grant the account `roles/bigtable.admin` on the instance"
        }
        ErrorKind::PermissionDenied => {
            "Check the project, and grant the account `roles/bigtable.user` on the instance"
        }
        ErrorKind::MissingTable => {
            "Check the project, instance and table names, or create the table with `ensure_table`"
        }
        ErrorKind::MissingFamily => {
            "`check_table` names the missing family; correct its name, or add it with `ensure_table`"
        }
        ErrorKind::Routing => {
            "Multi-cluster routing forbids conditional writes and increments; pass \
             `ClientBuilder::app_profile` a profile with single-cluster routing and single-row transactions"
        }
        ErrorKind::Config => {
            "Check the client's `endpoint` and `app_profile`; a private certificate authority needs \
             `root_certificate`, and a server without TLS needs `emulator`"
        }
        ErrorKind::Protocol => {
            "Check that this address is Bigtable, and that no proxy alters its replies"
        }
        _ => "Bigtable refused the request for the reason given",
    }
}
