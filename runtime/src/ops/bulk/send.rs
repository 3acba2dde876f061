//! Sends a batch, and again for the entries that need it.

use super::batch::Batch;
use crate::client::{Method, Operation, Table, is_retryable};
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

impl Batch {
    pub async fn send(self, table: Table) -> Outcome {
        let mut outcome = Outcome::default();
        let mut groups = vec![(0..self.len()).collect::<Vec<_>>()];
        while let Some(mut pending) = groups.pop() {
            let error = match &outcome.fatal {
                Some(fatal) => fatal.clone(),
                None => match self.send_group(&table, &mut pending, &mut outcome).await {
                    Ok(()) => continue,
                    Err(error) => error,
                },
            };
            // One bad entry can fail a whole request, and halving finds it.
            if error.kind() == ErrorKind::InvalidInput
                && outcome.fatal.is_none()
                && pending.len() > 1
            {
                groups.extend([pending.split_off(pending.len() / 2), pending]);
            } else {
                outcome
                    .failed
                    .extend(pending.into_iter().map(|position| (position, error.clone())));
            }
        }
        outcome
    }

    /// Sends some entries until each is settled. On an error, `pending` holds those that are not.
    async fn send_group(
        &self,
        table: &Table,
        pending: &mut Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let mut operation = Operation::start(table.clone(), Method::MutateRows);
        operation.record_batch_size(pending.len());
        let mut server_answers = false;
        loop {
            let mut statuses = vec![None; pending.len()];
            let ended = self.attempt(&mut operation, pending, &mut statuses).await;
            server_answers |= statuses.iter().any(Option::is_some);

            let mut retry: Option<Failure> = None;
            let mut statuses = statuses.into_iter();
            pending.retain(|&position| match statuses.next().flatten() {
                None => true,
                Some(Ok(())) => false,
                Some(Err(failure)) if is_retryable(Method::MutateRows, &failure, 0) => {
                    retry = retry
                        .take()
                        .into_iter()
                        .chain([*failure])
                        .max_by_key(|failure| failure.retry_after);
                    true
                }
                Some(Err(failure)) => {
                    let error = operation.fail(*failure);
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
            let unanswered =
                || Failure::in_flight(Cause::Broken, "the reply gave no status for this row");
            if let Err(error) =
                operation.recover(ended.err().or(retry).unwrap_or_else(unanswered)).await
            {
                outcome.note_if_fatal(&error, !server_answers);
                return Err(error);
            }
        }
    }

    async fn attempt(
        &self,
        operation: &mut Operation,
        pending: &[usize],
        statuses: &mut [Option<Result<(), Box<Failure>>>],
    ) -> Result<(), Failure> {
        operation.send(self.request(operation.table().head(Method::MutateRows), pending)).await?;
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
        use ErrorKind::{
            Config, Credentials, InvalidInput, MissingFamily, MissingTable, PermissionDenied,
        };
        let fatal = match error.kind() {
            Config | Credentials | MissingFamily | MissingTable | PermissionDenied => true,
            InvalidInput => false,
            _ => whole_request_failed,
        };
        if fatal {
            self.fatal.get_or_insert_with(|| error.clone());
        }
    }
}
