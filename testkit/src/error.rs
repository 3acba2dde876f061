//! The testkit's errors.

use std::fmt;

use crate::Rpc;

/// Why a test server could not do what was asked.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Google's emulator was not found.
    #[error(
        "Google's Bigtable emulator was not found. Install the Cloud SDK, run `gcloud components install \
         bigtable` (or install the package `google-cloud-cli-bigtable-emulator`), and put `gcloud` or \
         `cbtemulator` on PATH; or use `TestServer::start`, which needs neither"
    )]
    EmulatorNotInstalled,
    /// The named control was used on Google's emulator.
    #[error("`{0}` needs the embedded server; use `TestServer::start`, not `TestServer::emulator`")]
    NeedsEmbedded(&'static str),
    /// A fault was injected for a call that it cannot affect.
    #[error("this fault applies only to {only_for:?}, so it would never fire on {rpc:?}")]
    FaultCannotApply {
        /// The call that it was injected for.
        rpc: Rpc,
        /// The call that it can affect.
        only_for: Rpc,
    },
    /// `take_calls` was used before `record_calls`.
    #[error("`take_calls` has nothing to give: call `record_calls` before the calls are made")]
    NotRecording,
    /// No open connection has this number.
    #[error("connection {0} is not open; `connections` lists those that are")]
    NoSuchConnection(usize),
    /// A server could not be started.
    #[error("the test server could not start: {0}")]
    Start(#[from] std::io::Error),
    /// A client could not be made.
    #[error(transparent)]
    Client(#[from] bigtable_entity::Error),
    /// The server refused to read or write raw cells.
    #[error("raw cells could not be read or written: {}", .0.message())]
    Request(#[from] tonic::Status),
}

// `main` and `unwrap` print this form, and it should give the advice.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
