//! Random sequences of every operation, against a plain model and each server.

mod expected;
mod steps;

use std::time::{Duration, UNIX_EPOCH};

use bigtable_entity::Revision;
use expected::Model;
use steps::{Answer, Change, Doc, Step};

use crate::support::*;

on_both_servers!(agrees_with_the_model);

async fn agrees_with_the_model(server: &TestServer) -> Outcome {
    // Ahead of the real time, so that the emulator's own collection finds nothing old.
    let start =
        (server.now().duration_since(UNIX_EPOCH)? + Duration::from_secs(86_400)).as_millis() as u64;
    server.set_time(time(start));
    let client = ready::<Doc>(server).await?;
    Account::ensure_table(&client).await?;

    let (mut model, mut held) = (Model::new(start), None);
    let mut outcomes = std::collections::HashSet::new();
    for (number, step) in samples(3000, steps::step()).into_iter().enumerate() {
        let expected = model.run(&step);
        let found = run(server, &step, &mut held).await.map_err(|error| error.kind());
        assert_eq!(found, expected, "step {number}: {step:?}");
        outcomes.insert((std::mem::discriminant(&step), found.err()));

        if number % 10 == 0 {
            assert_eq!(stored_cells(server).await?, model.cells(), "cells after step {number}");
        }
    }
    // Every step can succeed. An update can be refused in three ways, and a create, a checked save
    // and a modify in one each.
    assert_eq!(outcomes.len(), 18 + 6, "some outcome was never reached");
    Ok(())
}

/// Counters are left out, since each server stamps them by its own clock.
async fn stored_cells(server: &TestServer) -> Outcome<Vec<(u8, Cell)>> {
    let mut cells = Vec::new();
    for (key, row) in server.rows("docs").await? {
        let id = String::from_utf8(key)?.parse()?;
        cells.extend(row.into_iter().filter(|cell| cell.family != "n").map(|cell| (id, cell)));
    }
    cells.sort();
    Ok(cells)
}

async fn run(
    server: &TestServer,
    step: &Step,
    held: &mut Option<Revision>,
) -> Result<Answer, Error> {
    let client = server.client();
    match step {
        Step::Wait(by) => server.advance(millis(*by)),
        Step::Save(doc) => doc.save(&client).await?,
        Step::Create(doc) => doc.create(&client).await?,
        Step::SaveAll(docs) => Doc::save_all(&client, docs).await?,
        Step::DeleteRow(id) => Doc::delete_row(&client, id).await?,
        Step::DeleteColumns(id) => Doc::delete_columns(&client, id).await?,
        Step::DeleteRows(ids) => Doc::delete_rows(&client, ids).await?,
        Step::Update { id, changes, note_is, ago, upsert } => {
            let mut update = changes.iter().fold(Doc::update(id), |update, change| match *change {
                Change::Required(value) => update.set(Doc::LEASE, value).set(Doc::PLAN, value),
                Change::Note(value) => update.set(Doc::NOTE, value),
                Change::ClearNote => update.clear(Doc::NOTE),
                Change::Zero(value) => update.set(Doc::ZERO, value),
                Change::Tag(name, Some(value)) => update.set_entry(Doc::TAGS, name, value),
                Change::Tag(name, None) => update.clear_entry(Doc::TAGS, name),
            });
            update = match *note_is {
                Some((true, note)) => update.when_eq(Doc::NOTE, note),
                Some((false, note)) => update.when_ne(Doc::NOTE, note),
                None => update,
            };
            if let Some(ago) = ago {
                update = update.at(server.now() - millis(*ago));
            }
            if *upsert { update.upsert(&client).await? } else { update.apply(&client).await? }
        }
        Step::Increment(id, by) => {
            return Doc::increment(&client, id, Doc::HITS, *by).await.map(Answer::Number);
        }
        Step::Load(id) => return Ok(Answer::Docs(vec![Doc::load(&client, id).await?])),
        Step::LoadMany(ids) => return Doc::load_many(&client, ids).await.map(Answer::Docs),
        Step::Exists(id) => return Ok(Answer::Number(Doc::exists(&client, id).await?.into())),
        Step::Scan(from, limit) => {
            let docs = collect(Doc::scan(&client).range(from..).limit(*limit)).await?;
            return Ok(Answer::Docs(docs.into_iter().map(Some).collect()));
        }
        Step::History(id) => {
            let versions = Doc::history(&client, id, Doc::PLAN, 3).await?;
            return Ok(Answer::Versions(
                versions.into_iter().map(|version| (version.timestamp, version.value)).collect(),
            ));
        }
        Step::HoldAccount => {
            let loaded = Account::load(&client, "a").await?;
            *held = loaded.as_ref().map(|account| account.revision);
            return Ok(Answer::Number(loaded.map_or(-1, |account| account.balance)));
        }
        Step::SaveHeldAccount(balance) => {
            let mut account =
                Account { revision: held.unwrap_or_default(), ..account("a", *balance) };
            account.save_checked(&client).await?;
            *held = Some(account.revision);
        }
        Step::ModifyAccount => {
            return Ok(Answer::Number(
                Account::modify(&client, "a", |account| account.balance += 1).await?.balance,
            ));
        }
        Step::DeleteAccount => Account::delete_columns(&client, "a").await?,
    }
    Ok(Answer::Done)
}
