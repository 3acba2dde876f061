//! What the manual says each step does, in plain maps.

use std::collections::BTreeMap;

use super::steps::{Answer, Change, Doc, IDS, Step};
use crate::support::{Cell, ErrorKind, time};

const MAX_AGE: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Lease,
    Note,
    Zero,
    Plan,
    Tag(u8),
}

#[derive(Default)]
struct Row {
    /// Each column's values by their time in milliseconds.
    columns: BTreeMap<Column, BTreeMap<u64, u8>>,
    hits: i64,
}

impl Row {
    fn write(&mut self, column: Column, value: Option<u8>, now: u64, at: Option<u64>) {
        let versions = self.columns.entry(column).or_default();
        if column != Column::Plan {
            versions.retain(|time, _| at.is_some_and(|at| *time >= at));
        }
        let time = if column == Column::Zero { 0 } else { at.unwrap_or(now) };
        versions.extend(value.map(|value| (time, value)));
    }

    fn latest(&self, column: Column, now: u64) -> Option<u8> {
        let (time, value) = self.columns.get(&column)?.last_key_value()?;
        (!matches!(column, Column::Lease | Column::Note) || time + MAX_AGE >= now).then_some(*value)
    }
}

#[derive(Default)]
pub struct Model {
    now: u64,
    rows: BTreeMap<u8, Row>,
    /// The account's balance, and a number that stands for its revision.
    account: Option<(i64, u64)>,
    held: Option<u64>,
    revisions: u64,
}

impl Model {
    pub fn new(now: u64) -> Self {
        Self { now, ..Self::default() }
    }

    pub fn run(&mut self, step: &Step) -> Result<Answer, ErrorKind> {
        match step {
            Step::Wait(by) => self.now += by,
            Step::Create(doc) if self.load(doc.id).is_some() => {
                return Err(ErrorKind::AlreadyExists);
            }
            Step::Save(doc) | Step::Create(doc) => self.save(doc),
            Step::SaveAll(docs) => docs.iter().for_each(|doc| self.save(doc)),
            Step::DeleteRow(id) | Step::DeleteColumns(id) => drop(self.rows.remove(id)),
            Step::DeleteRows(ids) => self.rows.retain(|id, _| !ids.contains(id)),
            Step::Update { id, changes, note_is, ago, upsert } => {
                self.check_update(*id, changes, *note_is, ago.is_some(), *upsert)?;
                changes.iter().for_each(|change| self.change(*id, *change, *ago));
            }
            Step::Increment(id, by) => {
                let row = self.rows.entry(*id).or_default();
                row.hits += by;
                return Ok(Answer::Number(row.hits));
            }
            Step::Load(id) => return Ok(Answer::Docs(vec![self.load(*id)])),
            Step::LoadMany(ids) => {
                return Ok(Answer::Docs(ids.iter().map(|id| self.load(*id)).collect()));
            }
            Step::Exists(id) => return Ok(Answer::Number(self.load(*id).is_some().into())),
            Step::Scan(from, limit) => {
                let docs = (*from..IDS.end).map(|id| self.load(id)).filter(Option::is_some);
                return Ok(Answer::Docs(docs.take(*limit).collect()));
            }
            Step::History(id) => {
                let versions = self
                    .rows
                    .get(id)
                    .and_then(|row| row.columns.get(&Column::Plan))
                    .into_iter()
                    .flatten();
                return Ok(Answer::Versions(
                    versions.rev().take(3).map(|(at, plan)| (time(*at), *plan)).collect(),
                ));
            }
            Step::HoldAccount => {
                self.held = self.revision();
                return Ok(Answer::Number(self.account.map_or(-1, |(balance, _)| balance)));
            }
            Step::SaveHeldAccount(_) if self.held != self.revision() => {
                return Err(ErrorKind::Conflict);
            }
            Step::SaveHeldAccount(balance) => {
                self.store_account(*balance);
                self.held = self.revision();
            }
            Step::ModifyAccount => {
                let (balance, _) = self.account.ok_or(ErrorKind::NotFound)?;
                self.store_account(balance + 1);
                return Ok(Answer::Number(balance + 1));
            }
            Step::DeleteAccount => self.account = None,
        }
        Ok(Answer::Done)
    }

    pub fn cells(&self) -> Vec<(u8, Cell)> {
        let mut cells = Vec::new();
        for (id, row) in &self.rows {
            for (column, versions) in &row.columns {
                let (family, name) = match column {
                    Column::Lease => ("e", "lease".into()),
                    Column::Note => ("e", "note".into()),
                    Column::Zero => ("f", "zero".into()),
                    Column::Plan => ("f", "plan".into()),
                    Column::Tag(name) => ("m", format!("{name:03}")),
                };
                cells.extend(versions.iter().map(|(at, value)| {
                    (*id, Cell::new(family, &name, *at as i64 * 1000, [*value]))
                }));
            }
        }
        cells.sort();
        cells
    }

    fn load(&self, id: u8) -> Option<Doc> {
        let row = self.rows.get(&id)?;
        let latest = |column| row.latest(column, self.now);
        Some(Doc {
            id,
            lease: latest(Column::Lease)?,
            note: latest(Column::Note),
            zero: latest(Column::Zero),
            plan: latest(Column::Plan)?,
            tags: (0..3).filter_map(|name| Some((name, latest(Column::Tag(name))?))).collect(),
            hits: row.hits.into(),
        })
    }

    fn save(&mut self, doc: &Doc) {
        let fields = [
            (Column::Lease, Some(doc.lease)),
            (Column::Note, doc.note),
            (Column::Zero, doc.zero),
            (Column::Plan, Some(doc.plan)),
        ];
        let tags = (0..3).map(|name| (Column::Tag(name), doc.tags.get(&name).copied()));
        for (column, value) in fields.into_iter().chain(tags) {
            self.rows.entry(doc.id).or_default().write(column, value, self.now, None);
        }
    }

    fn check_update(
        &self,
        id: u8,
        changes: &[Change],
        note_is: Option<(bool, Option<u8>)>,
        dated: bool,
        upsert: bool,
    ) -> Result<(), ErrorKind> {
        let undatable = changes.iter().any(|change| {
            matches!(change, Change::ClearNote | Change::Zero(_) | Change::Tag(_, None))
        });
        let sets_required = changes.iter().any(|change| matches!(change, Change::Required(_)));
        if (dated && undatable) || (upsert && (note_is.is_some() || !sets_required)) {
            return Err(ErrorKind::InvalidInput);
        }
        match (self.load(id), note_is) {
            (None, None) if !upsert => Err(ErrorKind::NotFound),
            (doc, Some((equal, note)))
                if doc.as_ref().is_none_or(|doc| (doc.note == note) != equal) =>
            {
                Err(ErrorKind::Conflict)
            }
            _ => Ok(()),
        }
    }

    fn change(&mut self, id: u8, change: Change, ago: Option<u64>) {
        let (row, now) = (self.rows.entry(id).or_default(), self.now);
        let mut write = |column, value| row.write(column, value, now, ago.map(|ago| now - ago));
        match change {
            Change::Required(value) => [Column::Lease, Column::Plan]
                .into_iter()
                .for_each(|column| write(column, Some(value))),
            Change::Note(value) => write(Column::Note, Some(value)),
            Change::ClearNote => write(Column::Note, None),
            Change::Zero(value) => write(Column::Zero, Some(value)),
            Change::Tag(name, value) => write(Column::Tag(name), value),
        }
    }

    fn revision(&self) -> Option<u64> {
        self.account.map(|(_, revision)| revision)
    }

    fn store_account(&mut self, balance: i64) {
        self.revisions += 1;
        self.account = Some((balance, self.revisions));
    }
}
