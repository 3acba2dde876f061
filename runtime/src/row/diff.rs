//! Works out what `modify` must write.

use std::collections::{BTreeMap, BTreeSet};

use super::{Edit, Edits};
use crate::encoded::RawRow;
use crate::schema::{Dating, Schema};
use crate::time::Timestamp;

/// A column's index, and the name of the entry if it is a map.
type Name<'a> = (usize, Option<&'a [u8]>);

/// The edits that turn the entity that was loaded from `row` into the changed one, and renew what
/// expires. `before` and `after` are what saving each of them would write.
pub(crate) fn changes(
    schema: &Schema,
    before: &Edits,
    after: &Edits,
    row: &RawRow,
    now: Timestamp,
) -> Edits {
    let mut changes = Edits::default();
    changes.dates = after.dates;
    if let Err(error) = after.check() {
        changes.fail(error);
        return changes;
    }
    let (old, new) = (cells(before), cells(after));
    let differing = old.keys().chain(new.keys()).filter(|name| old.get(name) != new.get(name));
    // An `Option` of a group is written whole, so that what is left still says `Some` or `None`.
    let outermost = |column| schema.optional_groups_of(column).next();
    let groups = differing.filter_map(|(column, _)| outermost(*column));
    let in_changed_group: BTreeSet<_> = groups.flat_map(|(columns, _)| columns.clone()).collect();

    let mut removed: BTreeSet<Name<'_>> = old.keys().copied().collect();
    let cells_of_groups =
        in_changed_group.iter().filter(|&&index| schema.columns[index].qualifier().is_some());
    removed.extend(cells_of_groups.map(|&index| (index, None)));
    for &(index, entry) in removed.iter().filter(|name| !new.contains_key(name)) {
        changes.push(index, entry.map_or(Edit::Clear, Edit::ClearEntry));
    }

    let stored: BTreeMap<_, _> =
        row.cells().map(|cell| ((cell.family, cell.qualifier), cell)).collect();
    // A cell that was given a later deadline keeps it, unless the revision has to outlast it.
    let is_dated = |index: usize| schema.columns[index].dating == Dating::Deadline;
    let same_deadline = after.dates.deadline.filter(|&deadline| {
        before.dates.deadline == Some(deadline) && !schema.revision.is_some_and(is_dated)
    });
    for (name @ &(index, entry), &value) in &new {
        let column = &schema.columns[index];
        let value = if old.get(name) != Some(&value) {
            value
        } else if column.expires() || in_changed_group.contains(&index) {
            // The stored bytes may hold more than this struct reads, such as a newer JSON member.
            let cell = entry
                .or(column.qualifier())
                .and_then(|name| stored.get(&(column.family.as_bytes(), name)));
            let outlasts =
                |deadline: Timestamp| cell.is_some_and(|cell| cell.micros > deadline.micros());
            if is_dated(index) && same_deadline.is_some_and(outlasts) {
                changes.dates.must_store_deadline = false;
                continue;
            }
            cell.filter(|cell| column.is_live(cell.micros, now)).map_or(value, |cell| cell.value)
        } else {
            continue;
        };
        changes.push(index, entry.map_or(Edit::Set(value), |entry| Edit::SetEntry(entry, value)));
    }
    changes
}

fn cells(edits: &Edits) -> BTreeMap<Name<'_>, &[u8]> {
    let stored = edits.iter().filter_map(|(column, edit)| Some((column, edit.stored()?)));
    stored.map(|(column, (entry, value))| ((column, entry), value)).collect()
}
