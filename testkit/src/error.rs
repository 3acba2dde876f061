//! The testkit's errors.

use std::fmt;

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
