//! Saves that share a `MutateRows`.

use std::any::TypeId;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use bytes::Bytes;
use futures::future::{BoxFuture, FutureExt};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::queue::{Call, Sent};
use super::sorting::Rest;
use super::{timed_for, unless_abandoned, wait};
use crate::bulk::{Answer, Answers, Item, Reply};
use crate::call::{Deadline, Effect, Lane, Operation, Policy, Rpc};
use crate::client::Table;
use crate::error::Result;
use crate::transport::Failure;
use crate::wire::Request;

pub(super) const POLICY: Policy = Policy::new(Rpc::MutateRows, Effect::Write, Lane::Point);

pub struct Save {
    item: Item,
    pub(super) deadline: Deadline,
    /// `None` once it has ended.
    result: Option<oneshot::Sender<Result<()>>>,
}

pub(super) type Saves = Vec<Sent<Save>>;

/// `item` must be safe to send twice.
pub async fn save(table: &Table, entity: TypeId, item: Item, deadline: Deadline) -> Result<()> {
    let (result, receiver) = oneshot::channel();
    let save = Save { item, deadline, result: Some(result) };
    table.shared.merging.saves.get(table, entity).join(save);
    wait(table, POLICY, receiver, deadline).await?
}

impl Call for Save {
    fn ordered_row(&self) -> Option<&[u8]> {
        Some(&self.item.key)
    }

    fn size(&self) -> usize {
        self.item.size()
    }

    fn is_abandoned(&self) -> bool {
        self.result.as_ref().is_none_or(oneshot::Sender::is_closed)
    }

    fn send(table: Table, saves: Saves) -> impl Future<Output = ()> + Send {
        send(table, saves)
    }
}

impl Sent<Save> {
    pub(super) fn finish(&mut self, result: impl FnOnce() -> Result<()>) {
        if let Some(caller) = self.call.result.take() {
            // The caller may have left.
            let _ = caller.send(result());
        }
        self.free_row();
    }
}

/// Sends the saves, and again those that need it, until the last of their deadlines.
async fn send(table: Table, mut saves: Saves) {
    let Some(deadline) = saves.iter().map(|sent| sent.call.deadline).max() else { return };
    let mut operation = Operation::start(&timed_for(&table, deadline), POLICY, deadline);
    operation.record_batch_size(saves.len());
    loop {
        let Some((entries, sent)) = depart(&mut operation, &mut saves).await else { return };
        let Some(reply) = receive(&mut operation, sent, &mut saves, &entries).await else { return };

        let rest = Rest::of(saves, &entries, reply, &operation);
        if !rest.suspects.is_empty() {
            tokio::spawn(send_apart(table.clone(), rest.suspects));
        }
        saves = rest.again;
        let longest_wait = rest.failures.iter().max_by_key(|failure| failure.retry_after);
        let Some(failure) = longest_wait else { return };
        match attend(operation.recover(failure.clone()), &mut saves).await {
            Some(Ok(())) => {}
            Some(Err(_)) => {
                let failed = saves.iter_mut().zip(rest.failures);
                return failed.for_each(|(save, own)| save.finish(|| Err(operation.fail(own))));
            }
            None => return,
        }
    }
}

/// Sends a request of the saves whose callers are still there, if any are. Sent after its caller
/// had left, a save could undo what that caller did next.
async fn depart(
    operation: &mut Operation,
    saves: &mut Saves,
) -> Option<(Vec<usize>, Result<(), Failure>)> {
    loop {
        let now = Instant::now();
        saves.retain(|sent| !sent.call.is_abandoned() && sent.call.deadline.0 > now);
        if saves.is_empty() {
            return None;
        }
        let (request, entries) = encode(operation.table(), saves);
        let mut sending = pin!(operation.send(request));
        let mut has_waited = false;
        let unless_one_leaves = poll_fn(|cx| {
            let mut has_left =
                |cx: &mut _| callers(saves).any(|caller| caller.poll_closed(cx).is_ready());
            if std::mem::replace(&mut has_waited, true) && has_left(cx) {
                return Poll::Ready(None);
            }
            match sending.as_mut().poll(cx) {
                Poll::Pending if has_left(cx) => Poll::Ready(None),
                polled => polled.map(Some),
            }
        });
        if let Some(sent) = unless_one_leaves.await {
            return Some((entries, sent));
        }
    }
}

/// Ends each save as soon as it is known to be written.
async fn receive(
    operation: &mut Operation,
    sent: Result<(), Failure>,
    saves: &mut Saves,
    entries: &[usize],
) -> Option<Reply> {
    let (mut answers, mut is_open) = (Answers::new(entries.len()), sent.map(|()| true));
    while let Ok(true) = is_open {
        is_open = attend(answers.receive(operation), saves).await?;
        if answers.are_complete() {
            // Only the trailers are left, and a call that is dropped before them is cancelled.
            continue;
        }
        let rows = saves.chunk_by_mut(same_row).zip(&answers.so_far);
        let written = rows.filter(|(_, answer)| matches!(answer, Answer::Written));
        written.flat_map(|(row, _)| row).for_each(|save| save.finish(|| Ok(())));
    }
    Some(answers.end(operation, is_open.err()))
}

/// Runs `work` while any caller waits. A save frees its row at its own deadline, so that the row's
/// next save does not wait for a companion's.
async fn attend<T>(work: impl Future<Output = T>, saves: &mut Saves) -> Option<T> {
    let mut work = pin!(work);
    loop {
        let running = saves.iter().filter(|sent| sent.call.result.is_some());
        let next = running.map(|sent| sent.call.deadline).min()?;
        if let Ok(done) = timeout_at(next.0, unless_abandoned(&mut work, callers(saves))).await {
            return done;
        }
        for save in saves.iter_mut().filter(|sent| sent.call.deadline <= next) {
            save.call.result = None;
            save.free_row();
        }
    }
}

/// Halves saves that failed together until a row is alone, and then sends its saves in turn.
fn send_apart(table: Table, mut first: Saves) -> BoxFuture<'static, ()> {
    async move {
        let rows: Vec<_> = first.chunk_by(same_row).map(<[_]>::len).collect();
        if rows.len() == 1 {
            for save in first {
                send(table.clone(), vec![save]).await;
            }
        } else {
            let second = first.split_off(rows[..rows.len() / 2].iter().sum());
            futures::future::join(send(table.clone(), first), send(table, second)).await;
        }
    }
    .boxed()
}

fn same_row(a: &Sent<Save>, b: &Sent<Save>) -> bool {
    a.call.item.key == b.call.item.key
}

/// Saves of one row share an entry, since only the mutations within an entry apply in order. Also
/// gives the number of saves in each entry.
fn encode(table: &Table, saves: &[Sent<Save>]) -> (Bytes, Vec<usize>) {
    let size = saves.iter().map(|sent| sent.call.size()).sum();
    let mut request = Request::new(table.head(Rpc::MutateRows), size);
    let mut entries = Vec::with_capacity(saves.len());
    for row in saves.chunk_by(same_row) {
        let key = &row[0].call.item.key;
        if let [only] = row {
            request.entry(key, only.call.item.encoded());
        } else {
            let all: Vec<_> = row.iter().map(|sent| sent.call.item.encoded()).collect();
            request.entry(key, &all.concat());
        }
        entries.push(row.len());
    }
    (request.finish(), entries)
}

fn callers(saves: &mut Saves) -> impl Iterator<Item = &mut oneshot::Sender<Result<()>>> {
    saves.iter_mut().filter_map(|sent| sent.call.result.as_mut())
}
