//! The one error type.

use std::fmt;
use std::sync::Arc;

use crate::position::Cursor;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
///
/// Match on [`kind`](Self::kind); the message says what to do next. When a request failed, the
/// [`source`](std::error::Error::source) is its `tonic::Status`. A message may name a row key,
/// but never holds a cell's value or a credential.
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Arc<Details>);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
struct Details {
    kind: ErrorKind,
    message: String,
    #[source]
    status: Option<tonic::Status>,
    cursor: Option<Cursor>,
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A key, value or argument was refused. Nothing was written.
    InvalidInput,
    /// A stored row does not fit the struct.
    Decode,
    /// `apply` or `modify` found no entity.
    NotFound,
    /// `create` found an entity.
    AlreadyExists,
    /// A revision or condition did not match. Nothing was written.
    Conflict,
    /// A write that cannot be repeated was sent, and may or may not have been applied.
    OutcomeUnknown,
    /// The deadline passed. A plain write may still have been applied.
    Timeout,
    /// The server could not be reached, or kept failing. A plain write may still have been applied.
    Unavailable,
    /// Credentials are missing, or were not accepted.
    Credentials,
    /// The credentials lack a permission.
    PermissionDenied,
    /// The table, or its instance, does not exist.
    MissingTable,
    /// The table lacks a column family that the struct uses.
    MissingFamily,
    /// A family's garbage collection rule would delete data that the struct keeps.
    SchemaMismatch,
    /// The app profile forbids conditional writes and increments.
    Routing,
    /// A client setting is wrong, or the server's certificate was refused.
    Config,
    /// The server or this client has more work than it can finish in time, and turned this call
    /// away. If that was a retry, a plain write may still have been applied.
    Overloaded,
    /// The server's reply broke the protocol.
    Protocol,
    /// The service refused the request for another reason.
    Service,
}

impl Error {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, message: message.into(), status: None, cursor: None }))
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn no_credentials(reason: &str) -> Self {
        let message = format!(
            "no usable Google credentials: {reason}. Run `gcloud auth application-default login`, set \
             GOOGLE_APPLICATION_CREDENTIALS to a key file, or set BIGTABLE_EMULATOR_HOST to use the emulator"
        );
        Self::new(ErrorKind::Credentials, message)
    }

    pub(crate) fn with_status(mut self, status: Option<tonic::Status>) -> Self {
        Arc::make_mut(&mut self.0).status = status;
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_cursor(mut self, cursor: Cursor) -> Self {
        Arc::make_mut(&mut self.0).cursor = Some(cursor);
        self
    }

    /// Takes over the status of the failed request that led to this error.
    #[doc(hidden)]
    #[must_use]
    pub fn with_status_of(self, cause: &Self) -> Self {
        self.with_status(cause.status().cloned())
    }

    pub(crate) fn status(&self) -> Option<&tonic::Status> {
        self.0.status.as_ref()
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.0.message == other.0.message
    }

    /// The gRPC code of the request that failed, or `None` if no request did.
    #[must_use]
    pub fn code(&self) -> Option<tonic::Code> {
        self.status().map(tonic::Status::code)
    }

    /// The class of this error.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where to resume the scan that this error came from: past the last row that it gave, or past
    /// the row that could not be read. `None` means the scan's start.
    #[must_use]
    pub fn cursor(&self) -> Option<&Cursor> {
        self.0.cursor.as_ref()
    }
}

// `main` and `unwrap` print this form, so it shows the advice and not the plumbing.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

/// Shows a row key or column name in a message, escaped and cut short.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.get(..200).unwrap_or(self.0);
        f.write_str("`")?;
        for chunk in shown.utf8_chunks() {
            write!(f, "{}{}", chunk.valid().escape_debug(), chunk.invalid().escape_ascii())?;
        }
        f.write_str(if shown.len() < self.0.len() { "`..." } else { "`" })
    }
}
