//! Saves that share a `MutateRows`.

use std::any::TypeId;

use bytes::Bytes;
use futures::future::{BoxFuture, FutureExt};
use tokio::sync::oneshot;

use super::queue::{Call, Sent};
use super::{timed_for, unless_abandoned, wait};
use crate::bulk::{Answer, Item, Reply, Scope, Verdict, attempt, verdict};
use crate::call::{Deadline, Effect, Lane, Operation, Policy, Rpc, is_retryable};
use crate::client::Table;
use crate::error::Result;
use crate::transport::Failure;
use crate::wire::Request;

const POLICY: Policy = Policy::new(Rpc::MutateRows, Effect::Write, Lane::Point);

pub struct Save {
    item: Item,
    deadline: Deadline,
    result: oneshot::Sender<Result<()>>,
}

type Saves = Vec<Sent<Save>>;

/// `item` must be safe to send twice.
pub async fn save(table: &Table, entity: TypeId, item: Item, deadline: Deadline) -> Result<()> {
    let (result, receiver) = oneshot::channel();
    table.shared.merging.saves.get(table, entity).join(Save { item, deadline, result });
    wait(table, receiver, deadline).await?
}

impl Call for Save {
    fn ordered_row(&self) -> Option<&[u8]> {
        Some(&self.item.key)
    }

    fn size(&self) -> usize {
        self.item.size()
    }

    fn is_abandoned(&self) -> bool {
        self.result.is_closed()
    }

    fn send(table: Table, saves: Saves) -> impl Future<Output = ()> + Send {
        send(table, saves)
    }
}

/// Sends the saves, and again those that need it, until the last of their deadlines.
async fn send(table: Table, mut saves: Saves) {
    let Some(deadline) = saves.iter().map(|sent| sent.call.deadline).max() else { return };
    let mut operation = Operation::start(&timed_for(&table, deadline), POLICY, deadline);
    operation.record_batch_size(saves.len());
    loop {
        let (request, entries) = encode(&table, &saves);
        let attempt = attempt(&mut operation, request, entries.len());
        let Some(reply) = unless_abandoned(attempt, callers(&mut saves)).await else { return };

        let mut rest = Rest::default();
        rest.sort(saves, &entries, reply, &mut operation);
        if !rest.suspects.is_empty() {
            tokio::spawn(send_apart(table.clone(), rest.suspects));
        }
        saves = rest.again;
        let Some(failure) = rest.wait_for else { return };
        match unless_abandoned(operation.recover(failure), callers(&mut saves)).await {
            Some(Ok(())) => saves.retain(|sent| !sent.call.result.is_closed()),
            Some(Err(error)) => return finish(saves, &Err(error)),
            None => return,
        }
        if saves.is_empty() {
            return;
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
    saves.iter_mut().map(|sent| &mut sent.call.result)
}

fn finish(saves: impl IntoIterator<Item = Sent<Save>>, result: &Result<()>) {
    for sent in saves {
        // The caller may have left.
        let _ = sent.call.result.send(result.clone());
    }
}

/// The saves that a reply has not ended.
#[derive(Default)]
struct Rest {
    again: Saves,
    /// The failure that asks for the longest wait.
    wait_for: Option<Failure>,
    /// Those that may have failed for another's fault.
    suspects: Saves,
}

impl Rest {
    fn sort(&mut self, saves: Saves, entries: &[usize], reply: Reply, operation: &mut Operation) {
        let (count, mut saves) = (saves.len(), saves.into_iter());
        for (&length, answer) in entries.iter().zip(&reply.answers) {
            let row = saves.by_ref().take(length);
            let (failure, scope) = match (answer, &reply.failure) {
                (Answer::Failed(failure), _) => (&**failure, Scope::Entry),
                (Answer::Missing, Some(failure)) => (failure, Scope::Request),
                (Answer::Written, _) => {
                    finish(row, &Ok(()));
                    continue;
                }
                (Answer::Missing, None) => {
                    self.suspects.extend(row);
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
            if is_retryable(POLICY, failure) {
                self.again.extend(row);
                if self
                    .wait_for
                    .as_ref()
                    .is_none_or(|other| other.retry_after < failure.retry_after)
                {
                    self.wait_for = Some(failure.clone());
                }
            } else if shared_by > 1 {
                self.suspects.extend(row);
            } else {
                finish(row, &Err(operation.fail(failure.clone())));
            }
        }
    }
}
