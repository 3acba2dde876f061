//! `written_at`, `event_time` and `expires_at`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use admin::gc_rule::Rule;
use bigtable_entity::Revision;

use crate::support::*;

on_both_servers!(
    a_revision_outlasts_optional_fields_too,
    modify_keeps_a_later_deadline,
    written_at_is_the_newest_timestamp_and_is_not_written,
    the_newest_event_wins_as_a_whole,
    cells_are_gone_from_their_deadline_on,
    an_update_dates_only_what_it_sets,
    a_revision_expires_with_the_rest,
    the_live_rule_must_suit_deadlines,
);

const HOUR: Duration = Duration::from_hours(1);

async fn written_at_is_the_newest_timestamp_and_is_not_written(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, PartialEq)]
    #[bigtable(table = "notes", family = "n")]
    #[latest_only]
    struct Note {
        #[row_key]
        id: String,
        text: String,
        #[bigtable(read_only)]
        review: Option<String>,
        #[bigtable(written_at)]
        at: jiff::Timestamp,
    }
    let (client, now) = (ready::<Note>(server).await?, stop_clock(server));
    let written =
        async || Outcome::Ok(Note::load(&client, "a").await?.ok_or("no note")?.at.as_microsecond());
    Note { id: "a".into(), text: "x".into(), review: None, at: jiff::Timestamp::MIN }
        .save(&client)
        .await?;
    assert_eq!(server.cells("notes", "a").await?, [Cell::new("n", "text", micros(now), "x")]);
    assert_eq!(written().await?, micros(now));
    server.put("notes", "a", Cell::new("n", "review", micros(now + HOUR), "fine")).await?;
    assert_eq!(written().await?, micros(now + HOUR));
    Ok(())
}

async fn the_newest_event_wins_as_a_whole(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Clone, Debug, PartialEq)]
    #[bigtable(table = "positions", family = "p")]
    struct Position {
        #[row_key]
        id: u8,
        #[latest_only]
        x: u8,
        trail: u8,
        #[bigtable(event_time)]
        at: SystemTime,
    }
    let client = ready::<Position>(server).await?;
    let event = |id, at: u8| Position { id, x: at, trail: at, at: time(at.into()) };
    let orders = [[1, 2, 3], [3, 2, 1], [2, 3, 1], [3, 1, 3]];
    for (id, order) in (0..).zip(orders) {
        for at in order {
            event(id, at).save(&client).await?;
        }
        Position::save_all(&client, order.map(|at| event(id + 10, at))).await?;
        assert_eq!(
            Position::load_many(&client, [id, id + 10]).await?,
            [Some(event(id, 3)), Some(event(id + 10, 3))]
        );
    }
    let expected = [r"p:trail=\x03", r"p:trail=\x02", r"p:trail=\x01", r"p:x=\x03"];
    assert_eq!(stored(server, "positions", "000").await?, expected);

    let tie = Position { x: 9, ..event(0, 3) };
    tie.save_if(&client, Position::X.eq(3)).await?;
    fails(
        event(0, 2).save_if(&client, Position::X.eq(9)).await,
        ErrorKind::Conflict,
        &["newer event"],
    );
    fails(
        event(0, 0).save(&client).await,
        ErrorKind::InvalidInput,
        &["`Position::at`", "1 ms after"],
    );
    assert_eq!(Position::load(&client, 0).await?, Some(tie));
    Ok(())
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "sessions", family = "s")]
struct Session {
    #[row_key]
    id: u8,
    user: String,
    note: Option<String>,
    #[bigtable(expires_at)]
    until: Option<SystemTime>,
}

fn session(until: impl Into<Option<SystemTime>>) -> Session {
    Session { id: 1, user: "ada".into(), note: None, until: until.into() }
}

async fn cells_are_gone_from_their_deadline_on(server: &TestServer) -> Outcome {
    let (client, now) = (ready::<Session>(server).await?, stop_clock(server));
    session(None).save(&client).await?;
    assert_eq!(
        server.cells("sessions", "001").await?,
        [Cell::new("s", "user", 253_370_764_800_000_000, "ada")]
    );
    assert_eq!(Session::load(&client, 1).await?, Some(session(None)));
    fails(
        session(time(253_370_764_800_000)).save(&client).await,
        ErrorKind::InvalidInput,
        &["9999"],
    );

    // The last write wins, so a lifetime can shrink.
    session(now + millis(2)).save(&client).await?;
    server.advance(millis(1));
    assert_eq!(Session::load(&client, 1).await?, Some(session(now + millis(2))));
    server.advance(millis(1));
    assert_eq!(Session::load(&client, 1).await?, None);
    assert_eq!(Session::scan(&client).count().await?, 0);
    let row = client.table("sessions")?.read_row(Session::row_key(1)?, None).await?;
    assert_eq!(Session::from_row(&row.ok_or("the cell is still stored")?)?, None);
    fails(
        Session::delete_row_if(&client, 1, Session::USER.eq("ada")).await,
        ErrorKind::Conflict,
        &[],
    );

    session(now + HOUR).create(&client).await?;
    session(UNIX_EPOCH - HOUR).save(&client).await?;
    assert!(!Session::exists(&client, 1).await?);
    Ok(())
}

async fn an_update_dates_only_what_it_sets(server: &TestServer) -> Outcome {
    let (client, now) = (ready::<Session>(server).await?, stop_clock(server));
    session(now + 2 * HOUR).save(&client).await?;
    let note = || Session::update(1).set(Session::NOTE, "n");
    fails(
        note().apply(&client).await,
        ErrorKind::InvalidInput,
        &["`Session::note`", ".expires_at(time)"],
    );
    fails(note().expires_at(None).at(now).apply(&client).await, ErrorKind::InvalidInput, &["`at`"]);

    let renewed = Session::update(1).expires_at(now + HOUR).apply(&client).await;
    fails(renewed, ErrorKind::InvalidInput, &["to renew", "save it"]);

    note().expires_at(now + HOUR).apply(&client).await?;
    assert_eq!(
        Session::load(&client, 1).await?,
        Some(Session { note: Some("n".into()), ..session(now + 2 * HOUR) })
    );
    server.advance(HOUR);
    assert_eq!(Session::load(&client, 1).await?, Some(session(now + 2 * HOUR)));

    let renewals = [Session::update(1).set(Session::USER, "ada").expires_at(None)];
    Session::upsert_all(&client, renewals).await?;
    Session::update(1).clear(Session::NOTE).apply(&client).await?;
    assert_eq!(Session::load(&client, 1).await?, Some(session(None)));
    Ok(())
}

async fn a_revision_expires_with_the_rest(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "locks", family = "l")]
    struct Lock {
        #[row_key]
        id: u8,
        owner: String,
        depth: u8,
        #[bigtable(revision)]
        revision: Revision,
        #[bigtable(expires_at)]
        until: SystemTime,
    }
    let (client, now) = (ready::<Lock>(server).await?, stop_clock(server));
    let lock =
        |until| Lock { id: 1, owner: "ada".into(), depth: 1, revision: Revision::default(), until };
    let deadlines = async || {
        Outcome::Ok(
            server
                .cells("locks", "001")
                .await?
                .iter()
                .map(|cell| cell.timestamp_micros)
                .collect::<Vec<_>>(),
        )
    };
    lock(now + HOUR).save_checked(&client).await?;
    Lock::modify(&client, 1, |lock| lock.until += HOUR).await?;
    assert_eq!(deadlines().await?, [micros(now + 2 * HOUR); 3]);

    let deepen = || Lock::update(1).set(Lock::DEPTH, 2).expires_at(now + 3 * HOUR);
    fails(deepen().apply(&client).await, ErrorKind::InvalidInput, &["`Lock::owner`"]);
    deepen().set(Lock::OWNER, "ada").apply(&client).await?;
    assert_eq!(deadlines().await?, [micros(now + 3 * HOUR); 3]);

    let mut held = Lock::load(&client, 1).await?.ok_or("no lock")?;
    server.advance(3 * HOUR);
    fails(held.save_checked(&client).await, ErrorKind::Conflict, &[]);
    Ok(lock(now + 4 * HOUR).save_checked(&client).await?)
}

async fn the_live_rule_must_suit_deadlines(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "sessions", family = "s", gc(max_age = "1d"))]
    struct Declared {
        #[row_key]
        id: u8,
        user: String,
        #[bigtable(expires_at)]
        until: SystemTime,
    }
    #[derive(BigtableEntity)]
    #[bigtable(table = "sessions", family = "s")]
    struct Unaware {
        #[row_key]
        id: u8,
        user: String,
    }
    let client = ready::<Session>(server).await?;
    assert_eq!(live_rules(server, "sessions").await?, [("s".into(), Some(age(1)))]);
    fails(
        Unaware::ensure_table(&client).await,
        ErrorKind::SchemaMismatch,
        &["`#[bigtable(expires_at)]`"],
    );

    let rules = [
        (Some(age(60)), true),
        (Some(age(86_400)), false),
        (Some(Rule::MaxNumVersions(1)), false),
        (None, false),
    ];
    for (number, (rule, suits)) in rules.into_iter().enumerate() {
        let table = format!("t{number}");
        create_table(server, &table, &[("s", rule)]).await?;
        let checked = Session::check_table(&client.with_table::<Session>(&table)).await;
        assert_eq!(
            checked.map_err(|error| error.kind()).err(),
            (!suits).then_some(ErrorKind::SchemaMismatch)
        );
    }
    Ok(Declared::check_table(&client.with_table::<Declared>("t1")).await?)
}

#[tokio::test]
async fn a_family_with_no_limit_is_created_with_an_empty_rule() -> Outcome {
    let (server, _) = watched::<User>().await?;
    assert_eq!(
        live_families(&server, "users").await?["profile"].gc_rule,
        Some(admin::GcRule::default())
    );
    Ok(())
}

async fn a_revision_outlasts_optional_fields_too(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, Default)]
    #[bigtable(table = "wallets", family = "w")]
    struct Wallet {
        #[row_key]
        id: u8,
        balance: Option<u8>,
        hold: Option<u8>,
        #[bigtable(revision)]
        revision: Revision,
        #[bigtable(expires_at)]
        until: Option<SystemTime>,
    }
    let client = ready::<Wallet>(server).await?;
    Wallet { balance: Some(5), ..Wallet::default() }.save_checked(&client).await?;
    let hold = || Wallet::update(0).set(Wallet::HOLD, 1).expires_at(server.now() + HOUR);
    fails(hold().apply(&client).await, ErrorKind::InvalidInput, &["Wallet::balance", "modify"]);
    Ok(hold().set(Wallet::BALANCE, 4).apply(&client).await?)
}

async fn modify_keeps_a_later_deadline(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, Default)]
    #[bigtable(table = "holders", family = "h")]
    struct Holder {
        #[row_key]
        id: u8,
        name: String,
        #[bigtable(family = "t", columns, merge)]
        tokens: std::collections::BTreeMap<u8, u8>,
        #[bigtable(revision)]
        revision: Revision,
        #[bigtable(expires_at(family = "t"))]
        until: Option<SystemTime>,
    }
    let (client, now) = (ready::<Holder>(server).await?, stop_clock(server));
    Holder { tokens: [(1, 1)].into(), ..Holder::default() }.save_checked(&client).await?;
    Holder::update(0).set_entry(Holder::TOKENS, 2, 2).expires_at(now + HOUR).apply(&client).await?;
    Holder::modify(&client, 0, |holder| holder.name = "Ada".into()).await?;

    server.set_time(now + 2 * HOUR);
    assert_eq!(Holder::load(&client, 0).await?.ok_or("no holder")?.tokens, [(1, 1)].into());
    Ok(())
}
