//! What a shared request's reply means for each of its saves.

use super::save::{POLICY, Saves};
use crate::bulk::{Answer, Reply, Scope, Verdict, verdict};
use crate::call::{Operation, is_retryable};
use crate::transport::Failure;

/// The saves that a reply has not ended.
#[derive(Default)]
pub struct Rest {
    pub again: Saves,
    /// Why each of those failed.
    pub failures: Vec<Failure>,
    /// Those that may have failed for another's fault.
    pub suspects: Saves,
}

impl Rest {
    /// Ends the others. `entries` has the number of saves in each entry of the request.
    pub fn of(saves: Saves, entries: &[usize], reply: Reply, operation: &Operation) -> Self {
        let (mut rest, count, mut saves) = (Self::default(), saves.len(), saves.into_iter());
        for (&length, answer) in entries.iter().zip(&reply.answers) {
            let row = saves.by_ref().take(length);
            let (failure, scope) = match (answer, &reply.failure) {
                (Answer::Failed(failure), _) => (&**failure, Scope::Entry),
                (Answer::Missing, Some(failure)) => (failure, Scope::Request),
                (Answer::Written, _) => {
                    row.for_each(|mut save| save.finish(|| Ok(())));
                    continue;
                }
                (Answer::Missing, None) => {
                    rest.suspects.extend(row);
                    continue;
                }
            };
            let shared_by = match verdict(failure, scope, u32::MAX) {
                // An unknown family fails every entry, the good ones too.
                Verdict::Stop if failure.says("family") => count,
                Verdict::Divide if scope == Scope::Entry => length,
                Verdict::Divide | Verdict::Fail => count,
                Verdict::Retry | Verdict::Stop => 1,
            };
            let may_retry = is_retryable(POLICY, failure);
            for mut save in row {
                let has_time = |delay| delay < save.call.deadline.remaining();
                if may_retry && failure.retry_after.is_none_or(has_time) {
                    rest.again.push(save);
                    rest.failures.push(failure.clone());
                } else if !may_retry && shared_by > 1 {
                    rest.suspects.push(save);
                } else {
                    save.finish(|| Err(operation.fail(failure.clone())));
                }
            }
        }
        rest
    }
}
