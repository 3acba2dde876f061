//! Gathers a stream of entries into batches, and keeps a bounded number in flight.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::{BoxFuture, FutureExt};
use futures::stream::{BoxStream, FuturesUnordered, StreamExt};

use super::batch::{Batch, Entry, Outcome};
use super::{BulkError, BulkFailure, Progress};
use crate::client::Table;
use crate::error::{Error, Result};

const CONCURRENT_BATCHES: usize = 10;

type BatchId = u64;
/// For each item of a batch, its index in the input and the position of its entry.
type Items = Vec<(usize, usize)>;

pub struct Job<'a> {
    table: Table,
    input: Option<BoxStream<'a, Result<Entry>>>,
    pub report: Box<dyn FnMut(Progress) + Send + 'a>,
    open: Open,
    /// An entry that did not fit in the open batch, and its index.
    held: Option<(usize, Entry)>,
    sending: FuturesUnordered<BoxFuture<'static, (BatchId, Outcome)>>,
    unsettled: BTreeMap<BatchId, Items>,
    /// The latest batch, and the position in it, of each row that is not yet settled.
    rows: HashMap<Arc<[u8]>, (BatchId, usize)>,
    progress: Progress,
    reported: Progress,
    failures: Vec<BulkFailure>,
}

/// The batch that is being filled.
#[derive(Default)]
struct Open {
    id: BatchId,
    batch: Batch,
    items: Items,
    /// Earlier batches with rows in common. They must settle first, so that the later write wins.
    follows: Vec<BatchId>,
}

impl<'a> Job<'a> {
    pub fn new(table: Table, input: BoxStream<'a, Result<Entry>>) -> Self {
        Self {
            table,
            input: Some(input),
            report: Box::new(|_| {}),
            open: Open::default(),
            held: None,
            sending: FuturesUnordered::new(),
            unsettled: BTreeMap::new(),
            rows: HashMap::new(),
            progress: Progress::default(),
            reported: Progress::default(),
            failures: Vec::new(),
        }
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BulkError>> {
        loop {
            let is_closed = self.fill(cx);
            // A slow input is not kept waiting: its rows go whenever nothing else is in flight.
            let is_due = (is_closed || self.sending.is_empty()) && !self.open.items.is_empty();
            let must_wait = self.sending.len() >= CONCURRENT_BATCHES
                || self.open.follows.iter().any(|earlier| self.unsettled.contains_key(earlier));
            if is_due && !must_wait {
                self.launch();
                continue;
            }
            match self.sending.poll_next_unpin(cx) {
                Poll::Ready(Some((id, outcome))) => {
                    if let Some(fatal) = self.settle(id, outcome) {
                        return Poll::Ready(self.stop(fatal));
                    }
                    self.report_progress();
                }
                Poll::Ready(None) if self.input.is_none() => return Poll::Ready(self.end(None)),
                Poll::Ready(None) | Poll::Pending => return Poll::Pending,
            }
        }
    }

    /// Takes what input is ready, and returns whether the open batch can take no more.
    fn fill(&mut self, cx: &mut Context<'_>) -> bool {
        while !self.open.batch.is_full() {
            if let Some((index, entry)) =
                self.held.take_if(|(_, entry)| self.open.batch.has_room_for(entry))
            {
                self.add(index, entry);
                continue;
            }
            let (Some(input), None) = (&mut self.input, &self.held) else { break };
            let Poll::Ready(item) = input.poll_next_unpin(cx) else { return false };
            let index = self.progress.consumed;
            self.progress.consumed += usize::from(item.is_some());
            match item {
                Some(Ok(entry)) => self.held = Some((index, entry)),
                Some(Err(error)) => self.fail(index, error),
                None => self.input = None,
            }
        }
        true
    }

    fn add(&mut self, index: usize, entry: Entry) {
        let open = &mut self.open;
        let fresh = (open.id, open.batch.len());
        let place = self.rows.entry(entry.key.clone()).or_insert(fresh);
        if place.0 != open.id {
            open.follows.push(std::mem::replace(place, fresh).0);
        }
        open.items.push((index, place.1));
        open.batch.add(place.1, entry);
    }

    fn launch(&mut self) {
        let next = Open { id: self.open.id + 1, ..Open::default() };
        let Open { id, batch, items, .. } = std::mem::replace(&mut self.open, next);
        self.unsettled.insert(id, items);
        self.sending.push(batch.send(self.table.clone()).map(move |outcome| (id, outcome)).boxed());
    }

    /// Records a batch's outcome, and gives its fatal error if it has one.
    fn settle(&mut self, id: BatchId, outcome: Outcome) -> Option<Error> {
        self.rows.retain(|_, place| place.0 != id);
        for (index, position) in self.unsettled.remove(&id).unwrap_or_default() {
            match outcome.failed.iter().find(|(failed, _)| *failed == position) {
                Some((_, error)) => self.fail(index, error.clone()),
                None => self.progress.written += 1,
            }
        }
        outcome.fatal
    }

    fn fail(&mut self, index: usize, error: Error) {
        self.progress.failed += 1;
        self.failures.push(BulkFailure { index, error });
    }

    /// Cancels what is in flight, and counts all that is unsettled as failed.
    fn stop(&mut self, fatal: Error) -> Result<(), BulkError> {
        self.input = None;
        self.sending.clear();
        let batches = std::mem::take(&mut self.unsettled)
            .into_values()
            .chain([std::mem::take(&mut self.open).items]);
        let held = self.held.take().map(|(index, _)| index);
        for index in batches.flatten().map(|(index, _)| index).chain(held) {
            self.fail(index, fatal.clone());
        }
        self.end(Some(fatal))
    }

    fn end(&mut self, fatal: Option<Error>) -> Result<(), BulkError> {
        self.report_progress();
        if self.failures.is_empty() {
            return Ok(());
        }
        Err(BulkError::new(std::mem::take(&mut self.failures), self.progress.consumed, fatal))
    }

    fn report_progress(&mut self) {
        if std::mem::replace(&mut self.reported, self.progress) != self.progress {
            (self.report)(self.progress);
        }
    }
}
