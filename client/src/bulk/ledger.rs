//! The batches that have left and not yet ended, and what each reply means for them.

use std::collections::VecDeque;

use super::attempt::{Answer, Reply};
use super::batch::{Batch, Entry};
use super::intake::Intake;
use super::verdict::{Scope, Verdict, may_have_applied, verdict};
use crate::call::{Deadline, Operation, Policy, Rpc};
use crate::client::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::transport::Failure;
use crate::write::Delivery;

/// When more requests than this end for good with no write between them, the cause is not in their
/// rows. It allows for a few bad rows in each of the batches in flight.
const MOST_REFUSALS: usize = 32;
/// One batch can stall on a healthy server. If more run out of time while nothing at all is
/// written, the server is down.
const MOST_FRUITLESS: usize = 1;

pub type BatchId = u64;

pub struct Record {
    pub batch: Batch,
    pub deadline: Deadline,
    pub is_in_flight: bool,
    attempts: u32,
    /// How many items the job had written when the batch first left.
    written_before: usize,
}

/// A batch that waits only for room to be sent.
pub struct Due {
    pub id: BatchId,
    /// Its operation and why the last attempt failed, unless it has yet to leave.
    pub retry: Option<(Box<Operation>, Failure)>,
}

/// Its methods that return an error do so to stop the job.
pub struct Ledger {
    table: Table,
    records: foldhash::HashMap<BatchId, Record>,
    next_id: BatchId,
    weight: usize,
    pub due: VecDeque<Due>,
    refusals: usize,
    fruitless: usize,
}

impl Ledger {
    pub fn new(table: Table) -> Self {
        Self {
            table,
            records: Default::default(),
            next_id: 0,
            weight: 0,
            due: VecDeque::new(),
            refusals: 0,
            fruitless: 0,
        }
    }

    /// The weight of all its batches.
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn get(&mut self, id: BatchId) -> Option<&mut Record> {
        self.records.get_mut(&id)
    }

    /// Makes a new batch the next one due.
    pub fn open(&mut self, batch: Batch, intake: &Intake<'_>) {
        let (id, deadline) = (self.next_id, Deadline::starting_now(&self.table));
        self.next_id += 1;
        let written_before = intake.tally.written();
        self.insert(
            id,
            Record { batch, deadline, is_in_flight: false, attempts: 0, written_before },
        );
        self.due.push_front(Due { id, retry: None });
    }

    /// Starts a batch's time, which waiting for its first turn must not use up.
    pub fn start(&mut self, id: BatchId) -> Option<Box<Operation>> {
        let record = self.records.get_mut(&id)?;
        record.deadline = Deadline::starting_now(&self.table);
        let operation = Operation::start(&self.table, Policy::WRITE_BATCH, record.deadline);
        operation.record_batch_size(record.batch.entries.len());
        Some(Box::new(operation))
    }

    /// Ends the entries that need no other attempt. If some do, it gives the failure to wait out.
    pub fn settle(
        &mut self,
        id: BatchId,
        operation: &mut Operation,
        reply: Reply,
        intake: &mut Intake<'_>,
    ) -> Result<Option<Failure>> {
        let Some(mut record) = self.remove(id) else { return Ok(None) };
        record.attempts += 1;
        let written_before = intake.tally.written();
        let mut sorted = Sorted::default();
        let mut unanswered = Vec::new();
        for (entry, answer) in record.batch.entries.drain(..).zip(reply.answers) {
            match answer {
                Answer::Written => intake.written(&entry),
                Answer::Missing => unanswered.push(entry),
                Answer::Failed(failure) => {
                    let verdict = verdict(&failure, Scope::Entry, record.attempts);
                    sorted.add(vec![entry], *failure, verdict, operation, intake);
                }
            }
        }
        if intake.tally.written() > written_before {
            (self.refusals, self.fruitless) = (0, 0);
        }

        if let Some(failure) = reply.failure {
            let verdict = verdict(&failure, Scope::Request, record.attempts);
            if verdict == Verdict::Divide && unanswered.len() > 1 {
                for half in [unanswered.split_off(unanswered.len() / 2), unanswered] {
                    self.open(self.part(half, &record), intake);
                }
                operation.fail(failure);
                return Ok(None);
            }
            let is_hopeless = match verdict {
                Verdict::Divide => self.count_refusal(),
                Verdict::Fail => self.count_if_fruitless(&record, intake),
                // These end here, so they would never be counted for running out of time.
                Verdict::Retry if unanswered.iter().all(|entry| is_lost(entry, &failure)) => {
                    self.count_loss(&record, intake)
                }
                Verdict::Retry | Verdict::Stop => false,
            };
            let verdict = if is_hopeless { Verdict::Stop } else { verdict };
            sorted.add(unanswered, failure, verdict, operation, intake);
        }

        if !sorted.again.is_empty() {
            let batch = self.part(sorted.again, &record);
            self.insert(id, Record { batch, is_in_flight: false, ..record });
        }
        sorted.fatal.map_or(Ok(sorted.wait_for), Err)
    }

    /// Fails a batch that has run out of time.
    pub fn give_up(&mut self, id: BatchId, error: Error, intake: &mut Intake<'_>) -> Result<()> {
        let Some(record) = self.remove(id) else { return Ok(()) };
        record.batch.entries.iter().for_each(|entry| intake.failed(entry, &error));
        if self.count_if_fruitless(&record, intake) { Err(error) } else { Ok(()) }
    }

    /// Fails every batch, because the job has stopped.
    pub fn abandon(&mut self, fatal: &Error, intake: &mut Intake<'_>) {
        let unknown = Error::new(
            ErrorKind::OutcomeUnknown,
            format!(
                "the row was on its way, and may or may not have been written, when the job stopped: {fatal}"
            ),
        );
        self.due.clear();
        for (_, Record { batch, is_in_flight, .. }) in self.records.drain() {
            for entry in &batch.entries {
                let is_unknown = is_in_flight && entry.delivery == Delivery::Once;
                intake.failed(entry, if is_unknown { &unknown } else { fatal });
            }
        }
    }

    /// Returns whether there have been too many.
    fn count_refusal(&mut self) -> bool {
        self.refusals += 1;
        self.refusals > MOST_REFUSALS
    }

    /// Returns whether there have been too many.
    fn count_if_fruitless(&mut self, record: &Record, intake: &Intake<'_>) -> bool {
        self.fruitless += usize::from(intake.tally.written() == record.written_before);
        self.fruitless > MOST_FRUITLESS
    }

    /// Returns whether there have been too many. One broken connection can lose a whole window of
    /// batches, of which only the last count.
    fn count_loss(&mut self, record: &Record, intake: &Intake<'_>) -> bool {
        if record.deadline.remaining().is_zero() {
            return self.count_if_fruitless(record, intake);
        }
        self.records.len() <= 1 && self.count_refusal()
    }

    fn part(&self, entries: Vec<Entry>, whole: &Record) -> Batch {
        Batch::of(entries, &whole.batch.request, self.table.head(Rpc::MutateRows))
    }

    fn insert(&mut self, id: BatchId, record: Record) {
        self.weight += record.batch.weight();
        self.records.insert(id, record);
    }

    fn remove(&mut self, id: BatchId) -> Option<Record> {
        let record = self.records.remove(&id)?;
        self.weight -= record.batch.weight();
        Some(record)
    }
}

/// Whether the entry may have been applied, and must not be sent again to make sure.
fn is_lost(entry: &Entry, failure: &Failure) -> bool {
    entry.delivery == Delivery::Once && may_have_applied(failure)
}

/// What is left to do about the entries of one reply that were not written.
#[derive(Default)]
struct Sorted {
    again: Vec<Entry>,
    /// The failure that asks for the longest wait.
    wait_for: Option<Failure>,
    fatal: Option<Error>,
}

impl Sorted {
    /// Takes entries that met the same failure.
    fn add(
        &mut self,
        entries: Vec<Entry>,
        failure: Failure,
        verdict: Verdict,
        operation: &mut Operation,
        intake: &mut Intake<'_>,
    ) {
        let (mut error, mut unknown) = (None, None);
        for entry in entries {
            if is_lost(&entry, &failure) {
                let explain = || operation.fail_as(Policy::WRITE_BATCH.once(), failure.clone());
                intake.failed(&entry, unknown.get_or_insert_with(explain));
            } else if verdict == Verdict::Retry {
                self.again.push(entry);
            } else if verdict != Verdict::Divide || !intake.halve(&entry) {
                intake.failed(&entry, error.get_or_insert_with(|| operation.fail(failure.clone())));
            }
        }
        match verdict {
            Verdict::Stop if self.fatal.is_none() => self.fatal = Some(operation.fail(failure)),
            Verdict::Retry if !self.again.is_empty() => {
                let failures = self.wait_for.take().into_iter().chain([failure]);
                self.wait_for = failures.max_by_key(|failure| failure.retry_after);
            }
            _ => {}
        }
    }
}
