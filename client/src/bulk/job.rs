//! Decides when each batch leaves, and drives those that have.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt};
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, Sleep, sleep_until};

use super::BulkError;
use super::attempt::{Answer, Reply, attempt};
use super::batch::MOST_ENTRIES;
use super::intake::{Fill, Intake};
use super::item::Input;
use super::ledger::{BatchId, Due, Ledger};
use super::rate::Rate;
use super::tally::Report;
use crate::call::{Operation, Rpc};
use crate::client::{DEFAULT_TIMEOUT, Table};
use crate::error::{Error, Result};
use crate::transport::Class;
use crate::window::{Signal, Ticket, Window};

/// How long a slow input's rows wait for company while other batches are in flight.
const LINGER: Duration = Duration::from_millis(10);
/// After this many the job lets other tasks run, among them those that write to the sockets.
const MOST_SENT_AT_ONCE: usize = 16;

enum Event {
    Replied { id: BatchId, operation: Box<Operation>, ticket: Ticket, reply: Reply },
    WaitedToRetry(Due),
    OutOfTime(BatchId, Error),
}

pub struct Job<'a> {
    intake: Intake<'a>,
    ledger: Ledger,
    events: FuturesUnordered<BoxFuture<'static, Event>>,
    window: Window,
    rate: Option<Rate>,
    most_requests: usize,
    requests_in_flight: usize,
    weight_in_flight: usize,
    lingers_until: Option<Instant>,
    timer: Option<Pin<Box<Sleep>>>,
}

impl<'a> Job<'a> {
    pub fn new(table: Table, input: Input<'a>) -> Self {
        Self {
            intake: Intake::new(table.head(Rpc::MutateRows), input),
            window: Window::new(table.timeout.unwrap_or(DEFAULT_TIMEOUT)),
            ledger: Ledger::new(table),
            events: FuturesUnordered::new(),
            rate: None,
            most_requests: usize::MAX,
            requests_in_flight: 0,
            weight_in_flight: 0,
            lingers_until: None,
            timer: None,
        }
    }

    pub fn report_to(&mut self, report: Report<'a>) {
        self.intake.tally.report = Some(report);
    }

    pub fn limit_requests(&mut self, most: usize) {
        self.most_requests = most;
    }

    pub fn limit_rate(&mut self, rows_per_second: u32) {
        let rate = self.rate.insert(Rate::new(rows_per_second));
        self.intake.most_entries = rate.most_rows_in_a_batch().min(MOST_ENTRIES);
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BulkError>> {
        let fatal = match self.advance(cx) {
            Ok(()) if self.intake.is_done() => None,
            Ok(()) => {
                self.intake.tally.report();
                return Poll::Pending;
            }
            Err(fatal) => {
                self.events.clear();
                self.ledger.abandon(&fatal, &mut self.intake);
                self.intake.abandon(&fatal);
                Some(fatal)
            }
        };
        Poll::Ready(self.intake.tally.finish(fatal))
    }

    /// Does what can be done now. An error stops the job.
    fn advance(&mut self, cx: &mut Context<'_>) -> Result<()> {
        for _ in 0..MOST_SENT_AT_ONCE {
            while let Poll::Ready(Some(event)) = self.events.poll_next_unpin(cx) {
                self.handle(event)?;
            }
            let fill = self.intake.fill(cx);
            let Some(due) = self.next_due(fill, cx) else { return Ok(()) };
            self.send(due)?;
        }
        cx.waker().wake_by_ref();
        Ok(())
    }

    /// The batch that may leave now. Retries go first.
    fn next_due(&mut self, fill: Fill, cx: &mut Context<'_>) -> Option<Due> {
        let is_new = self.ledger.due.is_empty();
        // Batches that are waiting to be retried keep their room from new ones.
        let load = if is_new { self.ledger.weight() } else { self.weight_in_flight };
        if (is_new && !self.intake.has_batch())
            || !self.window.has_room(load)
            || self.requests_in_flight >= self.most_requests
        {
            return None;
        }

        let mut not_before =
            self.window.paused_until().max(self.rate.as_ref().and_then(Rate::next));
        if is_new && fill == Fill::Open && self.requests_in_flight > 0 {
            let linger = self.lingers_until.get_or_insert_with(|| Instant::now() + LINGER);
            not_before = not_before.max(Some(*linger));
        }
        if not_before.is_some_and(|time| !self.has_come(time, cx)) {
            return None;
        }

        if is_new {
            self.lingers_until = None;
            self.ledger.open(self.intake.take_batch(), &self.intake);
        }
        self.ledger.due.pop_front()
    }

    /// If `time` has not come, the job is woken when it does.
    fn has_come(&mut self, time: Instant, cx: &mut Context<'_>) -> bool {
        if time <= Instant::now() {
            return true;
        }
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep_until(time)));
        timer.as_mut().reset(time);
        timer.as_mut().poll(cx).is_ready()
    }

    fn send(&mut self, Due { id, retry }: Due) -> Result<()> {
        let load = self.ledger.weight();
        let (operation, failure) = retry.unzip();
        let operation = operation.or_else(|| self.ledger.start(id));
        let (Some(mut operation), Some(record)) = (operation, self.ledger.get(id)) else {
            return Ok(());
        };
        if let Some(failure) = failure.filter(|_| record.deadline.remaining().is_zero()) {
            return self.ledger.give_up(id, operation.fail(failure), &mut self.intake);
        }
        record.is_in_flight = true;
        let batch = &record.batch;
        let (request, entries, weight) =
            (batch.request.clone(), batch.entries.len(), batch.weight());
        let ticket = self.window.begin(weight, load - weight);
        self.requests_in_flight += 1;
        self.weight_in_flight += weight;
        if let Some(rate) = &mut self.rate {
            rate.record(entries, Instant::now());
        }
        let replied = async move {
            let reply = attempt(&mut operation, request, entries).await;
            Event::Replied { id, operation, ticket, reply }
        };
        self.events.push(replied.boxed());
        Ok(())
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Replied { id, operation, ticket, reply } => {
                self.handle_reply(id, operation, ticket, reply)?;
            }
            Event::WaitedToRetry(due) => self.ledger.due.push_back(due),
            Event::OutOfTime(id, error) => self.ledger.give_up(id, error, &mut self.intake)?,
        }
        self.intake.tally.report();
        Ok(())
    }

    fn handle_reply(
        &mut self,
        id: BatchId,
        mut operation: Box<Operation>,
        ticket: Ticket,
        reply: Reply,
    ) -> Result<()> {
        let Some(record) = self.ledger.get(id) else { return Ok(()) };
        self.requests_in_flight -= 1;
        self.weight_in_flight -= record.batch.weight();
        self.window.end(ticket, signal(&reply, record.batch.is_about_full()), Instant::now());

        if let Some(failure) = self.ledger.settle(id, &mut operation, reply, &mut self.intake)? {
            let waited = async move {
                match operation.wait_to_retry(failure.clone()).await {
                    Ok(()) => Event::WaitedToRetry(Due { id, retry: Some((operation, failure)) }),
                    Err(error) => Event::OutOfTime(id, error),
                }
            };
            self.events.push(waited.boxed());
        }
        Ok(())
    }
}

fn signal(reply: &Reply, is_about_full: bool) -> Signal {
    let mut has_written = false;
    for answer in &reply.answers {
        match answer {
            Answer::Failed(failure) if failure.class() == Class::Overload => {
                return Signal::Refused;
            }
            Answer::Written => has_written = true,
            Answer::Failed(_) | Answer::Missing => {}
        }
    }
    match &reply.failure {
        None if has_written && is_about_full => Signal::Served(reply.took),
        None if has_written => Signal::ServedUntimed,
        None => Signal::Nothing,
        Some(failure) => match failure.class() {
            Class::Overload => Signal::Refused,
            Class::BadRequest => Signal::Nothing,
            Class::Transient | Class::Fatal => Signal::Failed,
        },
    }
}
