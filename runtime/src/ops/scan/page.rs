//! A scan's entities, a page at a time.

use super::plan::Plan;
use crate::encoded::{self, Deadline, Rows};
use crate::row::DecodeRow;
use crate::row::filter::Wanted;
use crate::{Cursor, Error, Result};

/// Some of a scan's entities, from [`Scan::page`](crate::Scan::page).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page<E> {
    /// The entities, in the scan's order.
    pub items: Vec<E>,
    /// What to pass to [`Scan::after`](crate::Scan::after) for the next page, or `None` if this is
    /// the last.
    pub next: Option<Cursor>,
}

pub(super) async fn read<E>(plan: Plan, size: usize, decode: DecodeRow<E>) -> Result<Page<E>> {
    if size == 0 {
        return Err(Error::invalid("a page's size must be at least 1"));
    }
    let (query, mut sieve) = plan.start(Wanted::Entity)?;
    let (mut remaining, reversed) = (query.remaining(), query.reversed);
    // One more row tells whether there is a next page.
    let wanted = (size as u64).saturating_add(1);
    let mut rows = Rows::page(&sieve.table, query, wanted, Deadline::starting_now(&sieve.table))?;

    let (mut items, mut last_key) = (Vec::new(), Vec::new());
    loop {
        let item = match rows.advance().await {
            Ok(false) => return Ok(Page { items, next: None }),
            Ok(true) => sieve.item(rows.row(), decode),
            // A row that is too large to read starts a page of its own, as one that does not decode does.
            Err(error) if rows.has_failed() || items.is_empty() => return Err(error),
            Err(error) => Some(Err(error)),
        };
        let Some(item) = item else {
            rows.discard();
            continue;
        };
        if items.len() == size || (item.is_err() && !items.is_empty()) {
            rows.finish().await;
            return Ok(Page {
                items,
                next: Some(encoded::cursor_after(last_key, remaining, reversed)),
            });
        }
        rows.row().key().clone_into(&mut last_key);
        remaining = remaining.map(|items| items - 1);
        let past_it = || encoded::cursor_after(last_key.clone(), remaining, reversed);
        items.push(item.map_err(|error| error.with_cursor(past_it()))?);
    }
}
