//! Creates a table or its missing families, and waits until they can be used.
//!
//! A project may create only 500 tables a day, and a change that fails with `UNAVAILABLE` has often
//! begun all the same. So a change is not retried. The table is polled, and the change is sent
//! again only if it has still not shown after a growing wait.

use std::time::Duration;

use prost::Message;
use tokio::time::Instant;
use tonic::Code;

use super::{Families, call, live_families};
use crate::backoff::Backoff;
use crate::call::{Deadline, Effect, Rpc};
use crate::client::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::read::read_row;
use crate::wire::admin::modify_column_families_request::{Modification, modification};
use crate::wire::admin::{self, CreateTableRequest, ModifyColumnFamiliesRequest};
use crate::wire::data::RowFilter;
use crate::wire::data::row_filter::Filter;

const LONGEST_POLL_WAIT: Duration = Duration::from_secs(2);
/// The wait before a change is sent again, which grows eightfold each time.
const FIRST_REPEAT_WAIT: Duration = Duration::from_secs(1);

type Judge<'a> = &'a (dyn Fn(&Families) -> Result<()> + Sync);

#[derive(PartialEq)]
enum Change {
    CreateTable,
    AddFamilies(Families),
}

/// A change whose call failed.
struct Failed {
    change: Change,
    error: Error,
    at: Instant,
    repeat_wait: Duration,
}

/// Creates the table, or those of the `wanted` families that it lacks.
///
/// `judge` sees the families of a table that exists, before anything is added, and can refuse them.
pub async fn ensure_families(table: &Table, wanted: &Families, judge: Judge<'_>) -> Result<()> {
    let (deadline, mut backoff) = (Deadline::long(table), Backoff::up_to(LONGEST_POLL_WAIT));
    let (mut failed, mut has_waited) = (None::<Failed>, false);
    loop {
        let error = match needed_change(table, wanted, judge, deadline).await {
            Ok(None) if !has_waited => return Ok(()),
            Ok(None) => match why_unusable(table, deadline).await {
                None => return Ok(()),
                Some(error) => error,
            },
            Ok(Some(change)) => match failed.as_ref().filter(|failed| failed.change == change) {
                Some(same) if same.at.elapsed() < same.repeat_wait => same.error.clone(),
                same => {
                    let repeat_wait = same.map_or(FIRST_REPEAT_WAIT, |same| 8 * same.repeat_wait);
                    let error = match send(table, &change, wanted, deadline).await {
                        Err(error) if may_be_under_way(&error) => error,
                        outcome => return outcome,
                    };
                    failed = Some(Failed {
                        change,
                        error: error.clone(),
                        at: Instant::now(),
                        repeat_wait,
                    });
                    error
                }
            },
            Err(error) if is_being_changed(&error) => error,
            Err(error) => return Err(error),
        };
        has_waited = true;
        if !backoff.wait(deadline).await {
            return Err(error);
        }
    }
}

async fn needed_change(
    table: &Table,
    wanted: &Families,
    judge: Judge<'_>,
    deadline: Deadline,
) -> Result<Option<Change>> {
    let live = match live_families(table, deadline).await {
        Err(error) if error.kind() == ErrorKind::MissingTable => {
            return Ok(Some(Change::CreateTable));
        }
        live => live?,
    };
    judge(&live)?;
    let mut missing = wanted.clone();
    missing.retain(|name, _| !live.contains_key(name));
    Ok((!missing.is_empty()).then_some(Change::AddFamilies(missing)))
}

async fn send(table: &Table, change: &Change, wanted: &Families, deadline: Deadline) -> Result<()> {
    match change {
        Change::CreateTable => {
            let column_families = wanted.clone().into_iter().collect();
            let request = CreateTableRequest {
                parent: table.instance_name().into(),
                table_id: table.id().into(),
                table: Some(admin::Table { column_families, ..Default::default() }),
                ..Default::default()
            };
            call(table, Rpc::CreateTable, Effect::Once, deadline, &request).await
        }
        Change::AddFamilies(families) => {
            let modifications = families.iter().map(|(name, family)| Modification {
                id: name.clone(),
                r#mod: Some(modification::Mod::Create(family.clone())),
                ..Default::default()
            });
            let request = ModifyColumnFamiliesRequest {
                name: table.name().into(),
                modifications: modifications.collect(),
                ..Default::default()
            };
            call(table, Rpc::ModifyColumnFamilies, Effect::Once, deadline, &request).await
        }
    }
}

/// A table may be described before it takes reads. Any other error, such as a lack of permission
/// for data, says nothing about that.
async fn why_unusable(table: &Table, deadline: Deadline) -> Option<Error> {
    let nothing = RowFilter { filter: Some(Filter::BlockAllFilter(true)) }.encode_to_vec();
    let error = read_row(table, &[0], nothing.into(), deadline, |_| ()).await.err()?;
    (is_being_changed(&error) || error.kind() == ErrorKind::MissingTable).then_some(error)
}

fn is_being_changed(error: &Error) -> bool {
    matches!(error.code(), Some(Code::Aborted | Code::FailedPrecondition))
}

/// Whether this change, or the same one by another process, may yet show.
fn may_be_under_way(error: &Error) -> bool {
    is_being_changed(error)
        || matches!(
            error.code(),
            Some(
                Code::AlreadyExists | Code::Cancelled | Code::DeadlineExceeded | Code::Unavailable
            )
        )
}
