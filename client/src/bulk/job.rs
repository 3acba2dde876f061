//! Gathers a stream of items into batches, and keeps a bounded number in flight.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::task::{Context, Poll};

use futures::future::{BoxFuture, FutureExt};
use futures::stream::{FuturesUnordered, StreamExt};

use super::batch::{Draft, Item, MOST_ENTRIES};
use super::send::{Outcome, Refusals};
use super::{BulkError, BulkFailure, Progress};
use crate::call::Rpc;
use crate::client::Table;
use crate::error::{Error, Result};

const CONCURRENT_BATCHES: usize = 10;
const MOST_FAILURES_AT_ONCE: usize = 100;

type BatchId = u64;
/// The hash of a row's key. Should two rows share one, a batch only waits when it need not.
type RowHash = u64;
/// Polls the input, and encodes what it gives into the `Item`.
pub type Input<'a> =
    Box<dyn FnMut(&mut Context<'_>, &mut Item) -> Poll<Option<Result<()>>> + Send + 'a>;

/// An item that is in a batch.
struct Member {
    /// Its place in the input.
    index: usize,
    /// The place of its row's entry in the batch.
    position: usize,
    row: RowHash,
}

pub struct Job<'a> {
    table: Table,
    input: Option<Input<'a>>,
    pub report: Box<dyn FnMut(Progress) + Send + 'a>,
    open: Open,
    item: Item,
    /// The index of `item`, while it is in no batch.
    held: Option<usize>,
    sending: FuturesUnordered<BoxFuture<'static, (BatchId, Outcome)>>,
    unsettled: BTreeMap<BatchId, Vec<Member>>,
    /// The latest batch of each row that is not yet settled.
    rows: foldhash::HashMap<RowHash, BatchId>,
    refusals: Refusals,
    progress: Progress,
    reported: Progress,
    failures: Vec<BulkFailure>,
}

/// The batch that is being filled.
struct Open {
    id: BatchId,
    draft: Draft,
    members: Vec<Member>,
    /// Earlier batches with rows in common. They must settle first, so that the later write wins.
    follows: Vec<BatchId>,
}

impl Open {
    fn new(id: BatchId, table: &Table) -> Self {
        let draft = Draft::new(table.head(Rpc::MutateRows));
        Self { id, draft, members: Vec::with_capacity(MOST_ENTRIES), follows: Vec::new() }
    }
}

impl<'a> Job<'a> {
    pub fn new(table: Table, input: Input<'a>) -> Self {
        Self {
            open: Open::new(0, &table),
            table,
            input: Some(input),
            report: Box::new(|_| {}),
            item: Item::default(),
            held: None,
            sending: FuturesUnordered::new(),
            unsettled: BTreeMap::new(),
            rows: Default::default(),
            refusals: Refusals::default(),
            progress: Progress::default(),
            reported: Progress::default(),
            failures: Vec::new(),
        }
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BulkError>> {
        loop {
            let is_closed = self.fill(cx);
            // A slow input is not kept waiting: its rows go whenever nothing else is in flight.
            let is_due = (is_closed || self.sending.is_empty()) && !self.open.members.is_empty();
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
        let failed_before = self.progress.failed;
        while !self.open.draft.is_full() {
            // Items that cannot be encoded fill no batch, and must not keep the thread for ever.
            if self.progress.failed - failed_before == MOST_FAILURES_AT_ONCE {
                self.report_progress();
                cx.waker().wake_by_ref();
                return false;
            }
            if let Some(index) = self.held.take_if(|_| self.open.draft.has_room_for(&self.item)) {
                self.add(index);
                continue;
            }
            let (Some(input), None) = (&mut self.input, &self.held) else { break };
            let Poll::Ready(encoded) = input(cx, &mut self.item) else { return false };
            let index = self.progress.consumed;
            self.progress.consumed += usize::from(encoded.is_some());
            match encoded {
                Some(Ok(())) => self.held = Some(index),
                Some(Err(error)) => self.fail(index, error),
                None => self.input = None,
            }
        }
        true
    }

    fn add(&mut self, index: usize) {
        let (open, row) = (&mut self.open, self.rows.hasher().hash_one(&self.item.key));
        let earlier = self.rows.insert(row, open.id);
        open.follows.extend(earlier.filter(|&earlier| earlier != open.id));
        let position = open.draft.add(&self.item, earlier == Some(open.id));
        open.members.push(Member { index, position, row });
    }

    fn launch(&mut self) {
        let next = Open::new(self.open.id + 1, &self.table);
        let Open { id, draft, members, .. } = std::mem::replace(&mut self.open, next);
        self.unsettled.insert(id, members);
        let send = draft.finish().send(self.table.clone(), self.refusals.clone());
        self.sending.push(send.map(move |outcome| (id, outcome)).boxed());
    }

    /// Records a batch's outcome, and gives its fatal error if it has one.
    fn settle(&mut self, id: BatchId, outcome: Outcome) -> Option<Error> {
        for Member { index, position, row } in self.unsettled.remove(&id).unwrap_or_default() {
            if let Entry::Occupied(latest) = self.rows.entry(row)
                && *latest.get() == id
            {
                latest.remove();
            }
            match outcome.failed.iter().find(|(failed, _)| *failed == position) {
                Some((_, error)) => self.fail(index, error.clone()),
                None => self.progress.written += 1,
            }
        }
        outcome.fatal
    }

    fn fail(&mut self, index: usize, error: Error) {
        self.progress.failed += 1;
        // One mistake tends to fail many rows, which can share its message.
        let same = self.failures.last().map(|last| &last.error).filter(|last| last.is_like(&error));
        self.failures.push(BulkFailure { index, error: same.cloned().unwrap_or(error) });
    }

    /// Cancels what is in flight, and counts all that is unsettled as failed.
    fn stop(&mut self, fatal: Error) -> Result<(), BulkError> {
        self.input = None;
        self.sending.clear();
        let batches = std::mem::take(&mut self.unsettled)
            .into_values()
            .chain([std::mem::take(&mut self.open.members)]);
        for index in batches.flatten().map(|member| member.index).chain(self.held.take()) {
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
