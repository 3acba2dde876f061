//! Runs each step through the public API.

use std::sync::Arc;
use std::time::SystemTime;

use bigtable_entity::{Condition, Revision};
use parking_lot::Mutex;

use super::steps::{self, Answer, Change, Doc, Event, Expiring, Step, Test, Ticket};
use crate::support::*;

pub struct Actual<'a> {
    server: &'a TestServer,
    client: Client,
    client_time: Arc<Mutex<SystemTime>>,
    held: Option<Revision>,
}

impl<'a> Actual<'a> {
    pub async fn new(server: &'a TestServer, table_prefix: &str) -> Outcome<Self> {
        let client_time = Arc::new(Mutex::new(server.now()));
        let clock = client_time.clone();
        let client = server
            .client_builder()
            .table_prefix(table_prefix)
            .clock(move || *clock.lock())
            .connect()
            .await?;
        Doc::ensure_table(&client).await?;
        Account::ensure_table(&client).await?;
        Ticket::ensure_table(&client).await?;
        Event::ensure_table(&client).await?;
        Ok(Self { server, client, client_time, held: None })
    }

    pub async fn run(&mut self, step: &Step) -> Result<Answer, Error> {
        let client = &self.client;
        match step {
            Step::Wait(by) => {
                self.server.advance(millis(*by));
                *self.client_time.lock() += millis(*by);
            }
            Step::Skew(by) => *self.client_time.lock() = self.after(*by),
            Step::Save(doc) => doc.save(client).await?,
            Step::SaveAround(first, second) => {
                save_around(
                    self.server,
                    first.save(client),
                    first.save(client),
                    second.save(client),
                )
                .await?;
            }
            Step::Create(doc) => doc.create(client).await?,
            Step::SaveIf(doc, test) => doc.save_if(client, condition(*test)).await?,
            Step::SaveAll(docs) => Doc::save_all(client, docs).await?,
            Step::DeleteRow(id, None) => Doc::delete_row(client, id).await?,
            Step::DeleteRow(id, Some(test)) => {
                Doc::delete_row_if(client, id, condition(*test)).await?
            }
            Step::DeleteColumns(id, None) => Doc::delete_columns(client, id).await?,
            Step::DeleteColumns(id, Some(test)) => {
                Doc::delete_columns_if(client, id, condition(*test)).await?
            }
            Step::DeleteRows(ids) => Doc::delete_rows(client, ids).await?,
            Step::Apply(update) => self.update(update).apply(client).await?,
            Step::Upsert(update) => self.update(update).upsert(client).await?,
            Step::UpsertAll(updates) => {
                let updates: Vec<_> = updates.iter().map(|update| self.update(update)).collect();
                let failed = Doc::upsert_all(client, updates).await.err();
                return Ok(Answer::Number(failed.map_or(0, |error| error.failures().len() as i64)));
            }
            Step::Increment(id, by) => {
                return Doc::increment(client, id, Doc::HITS, *by).await.map(Answer::Number);
            }
            Step::Load(id) => return Ok(Answer::Docs(vec![Doc::load(client, id).await?])),
            Step::LoadMany(ids) => return Doc::load_many(client, ids).await.map(Answer::Docs),
            Step::Exists(id) => return Ok(Answer::Number(Doc::exists(client, id).await?.into())),
            Step::Scan(from, limit, test) => {
                let scan = Doc::scan(client).range(from..).limit(*limit);
                let scan = test.iter().fold(scan, |scan, test| scan.filter(condition(*test)));
                let (count, docs) = (scan.clone().count().await?, collect(scan).await?);
                assert_eq!(count, docs.len());
                return Ok(Answer::Docs(docs.into_iter().map(Some).collect()));
            }
            Step::History(id) => {
                let versions = Doc::history(client, id, Doc::PLAN, 3).await?.into_iter();
                return Ok(Answer::Versions(
                    versions.map(|version| (version.timestamp, version.value)).collect(),
                ));
            }
            Step::HoldAccount => {
                let loaded = Account::load(client, "a").await?;
                self.held = loaded.as_ref().map(|account| account.revision);
                return Ok(Answer::Number(loaded.map_or(-1, |account| account.balance)));
            }
            Step::SaveHeldAccount(balance) => {
                let mut account =
                    Account { revision: self.held.unwrap_or_default(), ..account("a", *balance) };
                account.save_checked(client).await?;
                self.held = Some(account.revision);
            }
            Step::ModifyAccount => {
                let account = Account::modify(client, "a", |account| account.balance += 1).await?;
                return Ok(Answer::Number(account.balance));
            }
            Step::DeleteAccount => Account::delete_columns(client, "a").await?,
            Step::SaveTicket { holder, seats, lasts } => {
                Ticket { id: 0, holder: *holder, seats: seats.clone(), until: self.after(*lasts) }
                    .save(client)
                    .await?;
            }
            Step::SetSeat { seat, value, lasts } => {
                let update = Ticket::update(0).expires_at(self.after(*lasts));
                let update = match value {
                    Some(value) => update.set_entry(Ticket::SEATS, seat, value),
                    None => update.clear_entry(Ticket::SEATS, seat),
                };
                update.apply(client).await?;
            }
            Step::LoadTicket => return Ticket::load(client, 0).await.map(Answer::Ticket),
            Step::SaveEvent { level, ago, if_below } => {
                let event = Event { id: 0, level: *level, at: self.server.now() - millis(*ago) };
                match if_below {
                    Some(bound) => {
                        event
                            .save_if(client, Event::LEVEL.lt(bound).or(Event::LEVEL.missing()))
                            .await?
                    }
                    None => event.save(client).await?,
                }
            }
            Step::LoadEvent => return Event::load(client, 0).await.map(Answer::Event),
        }
        Ok(Answer::Done)
    }

    fn after(&self, by: i64) -> SystemTime {
        let (now, distance) = (self.server.now(), millis(by.unsigned_abs()));
        if by < 0 { now - distance } else { now + distance }
    }

    fn update(
        &self,
        steps::Update { id, changes, test, ago }: &steps::Update,
    ) -> bigtable_entity::Update<Doc> {
        let update = changes.iter().fold(Doc::update(id), |update, change| match *change {
            Change::Required(value) => {
                update.set(Doc::EXPIRING.field(Expiring::LEASE), value).set(Doc::PLAN, value)
            }
            Change::Note(Some(note)) => update.set(Doc::EXPIRING.field(Expiring::NOTE), note),
            Change::Note(None) => update.clear(Doc::EXPIRING.field(Expiring::NOTE)),
            Change::Zero(zero) => update.set(Doc::ZERO, zero),
            Change::Tag(name, Some(value)) => update.set_entry(Doc::TAGS, name, value),
            Change::Tag(name, None) => update.clear_entry(Doc::TAGS, name),
            Change::ClearTags => update.clear(Doc::TAGS),
            Change::Add(amount) => update.add(Doc::TOTAL, amount),
        });
        let update = test.iter().fold(update, |update, test| update.when(condition(*test)));
        ago.iter().fold(update, |update, ago| update.at(self.server.now() - millis(*ago)))
    }
}

fn condition(test: Test) -> Condition<Doc> {
    let (lease, note) = (Doc::EXPIRING.field(Expiring::LEASE), Doc::EXPIRING.field(Expiring::NOTE));
    match test {
        Test::NoteIs(value) => note.eq(value),
        Test::NoteIsNot(value) => note.ne(value),
        Test::PlanIsNot(plan) => Doc::PLAN.ne(plan),
        Test::LeaseBelowOrMissing(bound) => lease.lt(bound).or(lease.missing()),
        Test::HasTag(name) => Doc::TAGS.has_entry(name),
    }
}
