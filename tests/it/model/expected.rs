//! What the manual says each step does.

use std::collections::BTreeMap;

use super::doc_row::{Dating, Now, Row};
use super::steps::{Answer, Change, Doc, Event, IDS, Step, Test, Ticket, Update};
use crate::support::{Cell, ErrorKind, time};

type Expected<T = ()> = Result<T, ErrorKind>;

#[derive(Default)]
pub struct Model {
    now: Now,
    rows: BTreeMap<u8, Row>,
    /// The account's balance, and a number that stands for its revision.
    account: Option<(i64, u64)>,
    held: Option<u64>,
    revisions: u64,
    /// Each with its deadline.
    holder: Option<(u8, u64)>,
    seats: BTreeMap<u8, (u8, u64)>,
    /// The newest event's time and level.
    event: Option<(u64, u8)>,
}

impl Model {
    pub fn new(now: u64) -> Self {
        Self { now: Now { server: now, client: now }, ..Self::default() }
    }

    pub fn run(&mut self, step: &Step) -> Expected<Answer> {
        match step {
            Step::Wait(by) => {
                self.now = Now { server: self.now.server + by, client: self.now.client + by }
            }
            Step::Skew(by) => self.now.client = self.now.server.saturating_add_signed(*by),
            Step::Save(doc) => self.save(doc, false),
            Step::SaveAround(first, second) => {
                [first, second, first].into_iter().for_each(|doc| self.save(doc, false))
            }
            Step::Create(doc) if self.load(doc.id).is_some() => {
                return Err(ErrorKind::AlreadyExists);
            }
            Step::Create(doc) => self.save(doc, true),
            Step::SaveIf(doc, test) => {
                self.require(doc.id, Some(*test))?;
                self.save(doc, true);
            }
            Step::SaveAll(docs) => docs.iter().for_each(|doc| self.save(doc, false)),
            Step::DeleteRow(id, test) | Step::DeleteColumns(id, test) => {
                self.require(*id, *test)?;
                self.rows.remove(id);
            }
            Step::DeleteRows(ids) => self.rows.retain(|id, _| !ids.contains(id)),
            Step::Apply(update) => self.apply(update)?,
            Step::Upsert(update) => self.upsert(update)?,
            Step::UpsertAll(updates) => {
                let fails =
                    |update: &&Update| update.test.is_some() || self.upsert(update).is_err();
                return Ok(Answer::Number(updates.iter().filter(fails).count() as i64));
            }
            Step::Increment(id, by) => {
                self.row(*id).hits += by;
                return Ok(Answer::Number(self.row(*id).hits));
            }
            Step::Load(id) => return Ok(Answer::Docs(vec![self.load(*id)])),
            Step::LoadMany(ids) => {
                return Ok(Answer::Docs(ids.iter().map(|id| self.load(*id)).collect()));
            }
            Step::Exists(id) => return Ok(Answer::Number(self.load(*id).is_some().into())),
            Step::Scan(from, limit, test) => {
                let docs = (*from..IDS.end)
                    .filter_map(|id| self.require(id, *test).ok().and(self.load(id)));
                return Ok(Answer::Docs(docs.take(*limit).map(Some).collect()));
            }
            Step::History(id) => {
                let plans = self.row(*id).plans().take(3);
                return Ok(Answer::Versions(plans.map(|(at, plan)| (time(at), plan)).collect()));
            }
            Step::HoldAccount
            | Step::SaveHeldAccount(_)
            | Step::ModifyAccount
            | Step::DeleteAccount => {
                return self.run_on_account(step);
            }
            dated => return self.run_dated(dated),
        }
        Ok(Answer::Done)
    }

    pub fn cells(&self) -> Vec<(u8, Cell)> {
        let mut cells: Vec<_> =
            self.rows.iter().flat_map(|(id, row)| row.cells().map(|cell| (*id, cell))).collect();
        cells.sort();
        cells
    }

    fn row(&mut self, id: u8) -> &mut Row {
        self.rows.entry(id).or_default()
    }

    fn load(&self, id: u8) -> Option<Doc> {
        self.rows.get(&id)?.load(id, self.now)
    }

    fn require(&mut self, id: u8, test: Option<Test>) -> Expected {
        let now = self.now;
        test.is_none_or(|test| self.row(id).meets(test, now))
            .then_some(())
            .ok_or(ErrorKind::Conflict)
    }

    fn save(&mut self, doc: &Doc, is_checked: bool) {
        let dating = Dating { now: self.now, at: None, is_checked };
        self.row(doc.id).save(doc, dating);
    }

    fn apply(&mut self, update: &Update) -> Expected {
        check_datable(update)?;
        match (self.load(update.id), update.test) {
            (Some(_), _) => self.change(update),
            (None, None) => Err(ErrorKind::NotFound),
            (None, Some(_)) => Err(ErrorKind::Conflict),
        }
    }

    fn upsert(&mut self, update: &Update) -> Expected {
        let has = |test: fn(&Change) -> bool| update.changes.iter().any(test);
        let is_whole = has(|change| matches!(change, Change::Required(_)))
            && has(|change| matches!(change, Change::Zero(_)))
            && has(|change| matches!(change, Change::ClearTags));
        if !is_whole && has(|change| !matches!(change, Change::Add(_))) {
            return Err(ErrorKind::InvalidInput);
        }
        check_datable(update)?;
        self.change(update)
    }

    fn change(&mut self, Update { id, changes, test, ago }: &Update) -> Expected {
        self.require(*id, *test)?;
        let (now, is_checked) = (self.now, test.is_some());
        let at = ago.map(|ago| now.server - ago);
        if at.is_some_and(|at| is_checked && self.row(*id).would_hide(changes, at, now)) {
            return Err(ErrorKind::Conflict);
        }
        self.row(*id).change(changes, Dating { now, at, is_checked });
        Ok(())
    }

    fn run_on_account(&mut self, step: &Step) -> Expected<Answer> {
        let revision = self.account.map(|(_, revision)| revision);
        self.revisions += 1;
        match step {
            Step::HoldAccount => {
                self.held = revision;
                return Ok(Answer::Number(self.account.map_or(-1, |(balance, _)| balance)));
            }
            Step::SaveHeldAccount(_) if self.held != revision => return Err(ErrorKind::Conflict),
            Step::SaveHeldAccount(balance) => {
                (self.account, self.held) =
                    (Some((*balance, self.revisions)), Some(self.revisions));
            }
            Step::ModifyAccount => {
                let (balance, _) = self.account.ok_or(ErrorKind::NotFound)?;
                self.account = Some((balance + 1, self.revisions));
                return Ok(Answer::Number(balance + 1));
            }
            _ => self.account = None,
        }
        Ok(Answer::Done)
    }

    fn run_dated(&mut self, step: &Step) -> Expected<Answer> {
        let Now { server, client } = self.now;
        let holder = self.holder.filter(|(_, until)| *until > client);
        match step {
            Step::SaveTicket { holder, seats, lasts } => {
                let until = server.saturating_add_signed(*lasts);
                self.holder = Some((*holder, until));
                self.seats.extend(seats.iter().map(|(seat, value)| (*seat, (*value, until))));
            }
            Step::SetSeat { seat, value, lasts } => {
                holder.ok_or(ErrorKind::NotFound)?;
                self.seats.remove(seat);
                self.seats.extend(
                    value.map(|value| (*seat, (value, server.saturating_add_signed(*lasts)))),
                );
            }
            Step::LoadTicket => {
                let live = self.seats.iter().filter(|(_, (_, until))| *until > client);
                let seats = live.map(|(seat, (value, _))| (*seat, *value)).collect();
                return Ok(Answer::Ticket(holder.map(|(holder, until)| Ticket {
                    id: 0,
                    holder,
                    seats,
                    until: time(until),
                })));
            }
            Step::SaveEvent { level, ago, if_below } => {
                let is_late = self.event.is_some_and(|(at, _)| at > server - ago);
                let is_below = |bound| self.event.is_none_or(|(_, level)| level < bound);
                if if_below.is_some_and(|bound| is_late || !is_below(bound)) {
                    return Err(ErrorKind::Conflict);
                }
                self.event = self.event.filter(|_| is_late).or(Some((server - ago, *level)));
            }
            _ => {
                return Ok(Answer::Event(self.event.map(|(at, level)| Event {
                    id: 0,
                    level,
                    at: time(at),
                })));
            }
        }
        Ok(Answer::Done)
    }
}

fn check_datable(update: &Update) -> Expected {
    let is_undatable = |change: &Change| {
        matches!(
            change,
            Change::Note(None) | Change::Zero(_) | Change::Tag(_, None) | Change::ClearTags
        )
    };
    if update.ago.is_some() && update.changes.iter().any(is_undatable) {
        Err(ErrorKind::InvalidInput)
    } else {
        Ok(())
    }
}
