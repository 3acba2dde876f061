//! What the manual says a write does to one `Doc`'s row, in plain maps.

use std::collections::BTreeMap;

use super::steps::{Change, Doc, Expiring, Test, VALUES};
use crate::support::Cell;

const MAX_AGE: u64 = 100;

/// Milliseconds since the Unix epoch, by each clock.
#[derive(Clone, Copy, Default)]
pub struct Now {
    pub server: u64,
    pub client: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Lease,
    Note,
    Zero,
    Plan,
    Tag(u8),
}

/// How one write dates its cells.
#[derive(Clone, Copy)]
pub struct Dating {
    pub now: Now,
    pub at: Option<u64>,
    /// Whether the write must show once it succeeds.
    pub is_checked: bool,
}

#[derive(Default)]
pub struct Row {
    /// Each column's values by their time.
    columns: BTreeMap<Column, BTreeMap<u64, u8>>,
    pub hits: i64,
    total: i64,
}

impl Row {
    pub fn load(&self, id: u8, now: Now) -> Option<Doc> {
        let latest = |column| self.latest(column, now);
        Some(Doc {
            id,
            expiring: Expiring { lease: latest(Column::Lease)?, note: latest(Column::Note) },
            zero: latest(Column::Zero),
            plan: latest(Column::Plan)?,
            tags: VALUES.filter_map(|name| Some((name, latest(Column::Tag(name))?))).collect(),
            hits: self.hits.into(),
            total: self.total.into(),
        })
    }

    pub fn meets(&self, test: Test, now: Now) -> bool {
        let latest = |column| self.latest(column, now);
        match test {
            Test::NoteIs(note) => latest(Column::Note) == note,
            Test::NoteIsNot(note) => latest(Column::Note) != note,
            Test::PlanIsNot(plan) => latest(Column::Plan) != Some(plan),
            Test::LeaseBelowOrMissing(bound) => {
                latest(Column::Lease).is_none_or(|lease| lease < bound)
            }
            Test::HasTag(name) => latest(Column::Tag(name)).is_some(),
        }
    }

    /// Whether a cell that these changes date `at` that time would be hidden, or already gone.
    pub fn would_hide(&self, changes: &[Change], at: u64, now: Now) -> bool {
        changes.iter().flat_map(writes).any(|(column, _)| {
            self.newest(column).is_some_and(|newest| newest > at) || !is_live(column, at, now)
        })
    }

    pub fn save(&mut self, doc: &Doc, dating: Dating) {
        let tags = VALUES.map(|name| (Column::Tag(name), doc.tags.get(&name).copied()));
        let fields = [
            (Column::Lease, Some(doc.expiring.lease)),
            (Column::Note, doc.expiring.note),
            (Column::Zero, doc.zero),
            (Column::Plan, Some(doc.plan)),
        ];
        self.write_all(fields.into_iter().chain(tags), dating);
    }

    pub fn change(&mut self, changes: &[Change], dating: Dating) {
        self.write_all(changes.iter().flat_map(writes), dating);
        for change in changes {
            self.total += if let Change::Add(amount) = change { *amount } else { 0 };
        }
    }

    pub fn plans(&self) -> impl Iterator<Item = (u64, u8)> {
        let versions = self.columns.get(&Column::Plan).into_iter().flatten();
        versions.rev().map(|(time, plan)| (*time, *plan))
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.columns.iter().flat_map(|(column, versions)| {
            let (family, name) = match column {
                Column::Lease => ("e", "lease".into()),
                Column::Note => ("e", "note".into()),
                Column::Zero => ("f", "zero".into()),
                Column::Plan => ("f", "plan".into()),
                Column::Tag(name) => ("m", format!("{name:03}")),
            };
            versions
                .iter()
                .map(move |(at, value)| Cell::new(family, &name, *at as i64 * 1000, [*value]))
        })
    }

    fn write_all(&mut self, writes: impl Iterator<Item = (Column, Option<u8>)>, dating: Dating) {
        let Dating { now, at, is_checked } = dating;
        let later_plan =
            self.newest(Column::Plan).filter(|&newest| is_checked && newest > now.client);
        for (column, value) in writes {
            let versions = self.columns.entry(column).or_default();
            if column != Column::Plan {
                versions.retain(|time, _| at.is_some_and(|at| *time >= at));
            }
            let time = at.unwrap_or(match column {
                Column::Zero => 0,
                Column::Plan => later_plan.map_or(now.server, |newest| newest + 1),
                _ => now.client,
            });
            versions.extend(value.map(|value| (time, value)));
        }
    }

    fn newest(&self, column: Column) -> Option<u64> {
        self.columns.get(&column)?.keys().next_back().copied()
    }

    fn latest(&self, column: Column, now: Now) -> Option<u8> {
        let (time, value) = self.columns.get(&column)?.last_key_value()?;
        is_live(column, *time, now).then_some(*value)
    }
}

fn is_live(column: Column, time: u64, now: Now) -> bool {
    !matches!(column, Column::Lease | Column::Note) || time + MAX_AGE >= now.client
}

fn writes(change: &Change) -> Vec<(Column, Option<u8>)> {
    match *change {
        Change::Required(value) => vec![(Column::Lease, Some(value)), (Column::Plan, Some(value))],
        Change::Note(note) => vec![(Column::Note, note)],
        Change::Zero(zero) => vec![(Column::Zero, zero)],
        Change::Tag(name, value) => vec![(Column::Tag(name), value)],
        Change::ClearTags => VALUES.map(|name| (Column::Tag(name), None)).collect(),
        Change::Add(_) => Vec::new(),
    }
}
