//! Sends a batch, and again for the entries that need it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::batch::Batch;
use crate::call::{Deadline, Operation, Policy, Rpc, is_retryable};
use crate::client::Table;
use crate::error::{Error, ErrorKind};
use crate::transport::{Cause, Failure};
use crate::wire::data::MutateRowsResponse;
use crate::wire::{self, Malformed};

/// The entries of a batch that are not known to be written, by position.
#[derive(Default)]
pub struct Outcome {
    pub failed: Vec<(usize, Error)>,
    /// An error that later batches would meet too.
    pub fatal: Option<Error>,
}

/// With more of a job's rows than this refused one after another, each in a request of its own, the
/// cause is not in the rows. It allows for a few bad rows in each of the batches in flight.
const MOST_REFUSALS: usize = 32;

/// How many rows have been refused in requests of their own since a request was last answered.
#[derive(Clone, Default)]
pub struct Refusals(Arc<AtomicUsize>);

impl Batch {
    pub async fn send(self, table: Table, refusals: Refusals) -> Outcome {
        let (mut outcome, deadline) = (Outcome::default(), Deadline::starting_now(&table));
        let mut groups = vec![(0..self.len()).collect::<Vec<_>>()];
        while let Some(mut pending) = groups.pop() {
            let sent = match &outcome.fatal {
                Some(fatal) => Err(fatal.clone()),
                None => self.send_group(&table, deadline, &mut pending, &mut outcome).await,
            };
            let Err(error) = sent else {
                refusals.0.store(0, Ordering::Relaxed);
                continue;
            };
            if is_refusal(&error) && outcome.fatal.is_none() {
                // One bad entry can fail a whole request, and halving finds it.
                if pending.len() > 1 {
                    groups.extend([pending.split_off(pending.len() / 2), pending]);
                    continue;
                }
                if refusals.0.fetch_add(1, Ordering::Relaxed) >= MOST_REFUSALS {
                    outcome.fatal = Some(error.clone());
                }
            }
            outcome.failed.extend(pending.into_iter().map(|position| (position, error.clone())));
        }
        outcome
    }

    /// Sends some entries until each is settled. On an error, `pending` holds those that are not.
    async fn send_group(
        &self,
        table: &Table,
        deadline: Deadline,
        pending: &mut Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let mut operation = Operation::start(table, Policy::WRITE_BATCH, deadline);
        operation.record_batch_size(pending.len());
        let mut server_answers = false;
        loop {
            let mut statuses = vec![None; pending.len()];
            let ended = self.attempt(&mut operation, pending, &mut statuses).await;
            server_answers |= statuses.iter().any(Option::is_some);

            let unanswered =
                || Failure::in_flight(Cause::Broken, "the reply gave no status for this row");
            for (status, &position) in statuses.iter_mut().zip(pending.iter()) {
                if status.is_none() && self.is_once(position) {
                    let failure = ended.clone().err().unwrap_or_else(unanswered);
                    *status = failure.delivered.then(|| Err(Box::new(failure)));
                }
            }

            let mut retry: Option<Failure> = None;
            let mut statuses = statuses.into_iter();
            pending.retain(|&position| match statuses.next().flatten() {
                None => true,
                Some(Ok(())) => false,
                Some(Err(failure)) if is_retryable(self.policy(position), &failure, 0) => {
                    retry = retry
                        .take()
                        .into_iter()
                        .chain([*failure])
                        .max_by_key(|failure| failure.retry_after);
                    true
                }
                Some(Err(failure)) => {
                    let error = operation.fail_as(self.policy(position), *failure);
                    outcome.note_if_fatal(&error, false);
                    outcome.failed.push((position, error));
                    false
                }
            });
            if pending.is_empty() {
                return Ok(());
            }
            if let Some(fatal) = &outcome.fatal {
                return Err(fatal.clone());
            }
            if let Err(error) =
                operation.recover(ended.err().or(retry).unwrap_or_else(unanswered)).await
            {
                outcome.note_if_fatal(&error, !server_answers);
                return Err(error);
            }
        }
    }

    fn policy(&self, position: usize) -> Policy {
        if self.is_once(position) { Policy::WRITE_BATCH.once() } else { Policy::WRITE_BATCH }
    }

    async fn attempt(
        &self,
        operation: &mut Operation,
        pending: &[usize],
        statuses: &mut [Option<Result<(), Box<Failure>>>],
    ) -> Result<(), Failure> {
        operation.send(self.request(operation.table().head(Rpc::MutateRows), pending)).await?;
        while let Some(message) = operation.receive().await? {
            for entry in wire::decode::<MutateRowsResponse>(&message)?.entries {
                // The index is into this attempt's request.
                let slot =
                    usize::try_from(entry.index).ok().and_then(|index| statuses.get_mut(index));
                let slot = slot
                    .filter(|slot| slot.is_none())
                    .ok_or(Malformed("a status names no entry, or one twice"))?;
                *slot = entry.status.map(|status| {
                    if status.code == 0 { Ok(()) } else { Err(Box::new(status.into())) }
                });
            }
        }
        Ok(())
    }
}

impl Outcome {
    fn note_if_fatal(&mut self, error: &Error, whole_request_failed: bool) {
        use ErrorKind::{Config, Credentials, MissingFamily, MissingTable, PermissionDenied};
        let fatal = match error.kind() {
            Config | Credentials | MissingFamily | MissingTable | PermissionDenied => true,
            _ => whole_request_failed && !is_refusal(error),
        };
        if fatal {
            self.fatal.get_or_insert_with(|| error.clone());
        }
    }
}

/// Whether the cause may be in one row.
fn is_refusal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Service)
}
