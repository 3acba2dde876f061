//! Loads that share a `ReadRows`.

use std::any::TypeId;

use bytes::Bytes;
use tokio::sync::oneshot;

use super::queue::{Call, Sent};
use super::{timed_for, unless_abandoned, wait};
use crate::call::{Deadline, Policy};
use crate::client::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::read::{Rows, read_row};
use crate::wire::{KeyList, RawRow};

pub struct Load {
    key: Vec<u8>,
    filter: Bytes,
    deadline: Deadline,
    result: Option<oneshot::Sender<Outcome>>,
}

enum Outcome {
    Found(RawRow),
    Absent,
    Failed(Error),
    /// The request failed, perhaps for another load's key.
    TryAlone,
}

pub async fn load<T>(
    table: &Table,
    entity: TypeId,
    key: &[u8],
    filter: Bytes,
    deadline: Deadline,
    look: impl FnOnce(&RawRow) -> T,
) -> Result<Option<T>> {
    let (result, receiver) = oneshot::channel();
    let load = Load { key: key.into(), filter: filter.clone(), deadline, result: Some(result) };
    table.shared.merging.loads.get(table, entity).join(load);
    match wait(table, Policy::READ_ROW, receiver, deadline).await? {
        Outcome::Found(row) => Ok(Some(look(&row))),
        Outcome::Absent => Ok(None),
        Outcome::Failed(error) => Err(error),
        Outcome::TryAlone => Box::pin(read_row(table, key, filter, deadline, look)).await,
    }
}

impl Call for Load {
    fn ordered_row(&self) -> Option<&[u8]> {
        None
    }

    fn size(&self) -> usize {
        self.key.len()
    }

    fn is_abandoned(&self) -> bool {
        self.result.as_ref().is_none_or(oneshot::Sender::is_closed)
    }

    async fn send(table: Table, mut loads: Vec<Sent<Self>>) {
        // The last filter was made at a time when all these loads were under way.
        let Some(filter) = loads.last().map(|sent| sent.call.filter.clone()) else { return };
        let deadlines = loads.iter().map(|sent| sent.call.deadline);
        let Some((earliest, deadline)) = deadlines.clone().min().zip(deadlines.max()) else {
            return;
        };
        loads.sort_unstable_by(|a, b| a.call.key.cmp(&b.call.key));
        let rows = loads.chunk_by(|a, b| a.call.key == b.call.key);
        let keys = KeyList::new(rows.map(|repeats| &repeats[0].call.key[..]));
        let table = timed_for(&table, deadline);
        let mut rows = Rows::of_keys(&table, Policy::READ_ROW, keys, filter, deadline);
        rows.hurry_for(earliest);

        let is_alone = loads.len() == 1;
        let mut unread = &mut loads[..];
        loop {
            let callers = unread.iter_mut().filter_map(|sent| sent.call.result.as_mut());
            match unless_abandoned(rows.advance(), callers).await {
                Some(Ok(true)) => {
                    pass(&mut unread, rows.row().key(), || Outcome::Found(rows.row().clone()));
                }
                Some(Ok(false)) => return finish(unread, || Outcome::Absent),
                Some(Err(error)) => match rows.skipped_key() {
                    Some(key) => pass(&mut unread, key, || Outcome::Failed(error.clone())),
                    None if is_alone || !may_be_one_rows(&error) => {
                        return finish(unread, || Outcome::Failed(error.clone()));
                    }
                    None => return finish(unread, || Outcome::TryAlone),
                },
                None => return,
            }
            if unread.is_empty() {
                return rows.finish().await;
            }
        }
    }
}

/// Otherwise each load would only meet it again, and an overload would be multiplied.
fn may_be_one_rows(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Protocol | ErrorKind::Service)
}

/// Ends the loads of `key`, and those of earlier keys, which have no row.
fn pass(unread: &mut &mut [Sent<Load>], key: &[u8], outcome: impl Fn() -> Outcome) {
    while let Some(order) = unread.first().map(|sent| sent.call.key[..].cmp(key))
        && order.is_le()
        && let Some(first) = unread.split_off_mut(..1)
    {
        finish(first, || if order.is_eq() { outcome() } else { Outcome::Absent });
    }
}

fn finish(loads: &mut [Sent<Load>], outcome: impl Fn() -> Outcome) {
    for result in loads.iter_mut().filter_map(|sent| sent.call.result.take()) {
        // The caller may have left.
        let _ = result.send(outcome());
    }
}
