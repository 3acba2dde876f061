//! Counts how a job's items have ended.

use super::{BulkError, BulkFailure, Progress};
use crate::error::Error;

pub type Report<'a> = Box<dyn FnMut(Progress) + Send + 'a>;

#[derive(Default)]
pub struct Tally<'a> {
    progress: Progress,
    reported: Progress,
    failures: Vec<BulkFailure>,
    pub report: Option<Report<'a>>,
}

impl Tally<'_> {
    pub fn written(&self) -> usize {
        self.progress.written
    }

    /// Counts an item that was taken from the input, and gives its place there.
    pub fn consume(&mut self) -> usize {
        self.progress.consumed += 1;
        self.progress.consumed - 1
    }

    pub fn write(&mut self) {
        self.progress.written += 1;
    }

    pub fn fail(&mut self, index: usize, error: &Error) {
        self.progress.failed += 1;
        // One mistake tends to fail many rows, which can share its message.
        let same = self.failures.last().map(|last| &last.error).filter(|last| last.is_like(error));
        self.failures.push(BulkFailure { index, error: same.unwrap_or(error).clone() });
    }

    /// Tells the caller if any item has ended since it was last told.
    pub fn report(&mut self) {
        let ended = |progress: &Progress| progress.written + progress.failed;
        if let Some(report) = &mut self.report
            && ended(&self.progress) > ended(&self.reported)
        {
            self.reported = self.progress;
            report(self.progress);
        }
    }

    pub fn finish(&mut self, fatal: Option<Error>) -> Result<(), BulkError> {
        self.report();
        if self.failures.is_empty() && fatal.is_none() {
            return Ok(());
        }
        Err(BulkError::new(std::mem::take(&mut self.failures), self.progress.consumed, fatal))
    }
}
