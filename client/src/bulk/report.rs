//! What a bulk write tells its caller.

use std::fmt;

use crate::error::{Error, ErrorKind};

/// How far a bulk write has come, for [`on_progress`](crate::BulkWrite::on_progress).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Items taken from the input.
    pub consumed: usize,
    /// Items known to be written.
    pub written: usize,
    /// Items that will be among the [failures](BulkError::failures).
    pub failed: usize,
}

/// An item of a bulk write that is not known to be written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BulkFailure {
    /// Its place in the input, from 0.
    pub index: usize,
    /// Why it failed.
    pub error: Error,
}

/// The outcome of a bulk write that did not write everything.
///
/// Of the first [`consumed`](Self::consumed) items, all were written except the
/// [`failures`](Self::failures). No later item was taken from the input.
#[derive(Clone)]
pub struct BulkError {
    failures: Vec<BulkFailure>,
    consumed: usize,
    fatal: Option<Error>,
}

impl BulkError {
    pub(super) fn new(
        mut failures: Vec<BulkFailure>,
        consumed: usize,
        fatal: Option<Error>,
    ) -> Self {
        failures.sort_by_key(|failure| failure.index);
        Self { failures, consumed, fatal }
    }

    /// The items that are not known to be written, in the input's order.
    #[must_use]
    pub fn failures(&self) -> &[BulkFailure] {
        &self.failures
    }

    /// How many items were taken from the input.
    #[must_use]
    pub fn consumed(&self) -> usize {
        self.consumed
    }

    /// The error that stopped the job, such as a missing table. With `None`, the whole input was
    /// consumed.
    #[must_use]
    pub fn fatal(&self) -> Option<&Error> {
        self.fatal.as_ref()
    }

    fn cause(&self) -> Option<&Error> {
        self.fatal().or(self.failures.first().map(|failure| &failure.error))
    }
}

impl fmt::Display for BulkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} rows are not known to be written", self.failures.len(), self.consumed)?;
        match (&self.fatal, self.failures.first()) {
            (Some(error), _) => write!(f, ", and the job stopped there: {error}"),
            (None, Some(BulkFailure { index, error })) => {
                write!(f, "; the first is at index {index}: {error}")
            }
            (None, None) => Ok(()),
        }
    }
}

// There may be millions of failures, and `unwrap` should not print them all.
impl fmt::Debug for BulkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BulkError: {self}")
    }
}

impl std::error::Error for BulkError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause()?.source()
    }
}

/// Takes the kind of the fatal error, or else of the first failure.
impl From<BulkError> for Error {
    fn from(bulk: BulkError) -> Self {
        let cause = bulk.cause();
        Self::new(cause.map_or(ErrorKind::Service, Self::kind), bulk.to_string())
            .with_status(cause.and_then(Self::status).cloned())
    }
}
