//! No client's clock can tear an entity, or make a check pass that should not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use bigtable_entity::Revision;
use futures::future::try_join_all;

use crate::support::*;

on_both_servers!(
    concurrent_saves_leave_one_saves_values,
    a_retry_around_another_save_leaves_one_saves_values,
    a_slow_clock_adds_a_version_and_deletes_none,
    one_bad_reading_is_forgotten,
    two_late_workers_cannot_both_win,
    a_checked_write_shows_over_a_cell_from_the_future,
    an_upsert_cannot_revive_what_an_expired_entity_held,
);

fn numbered(number: usize) -> User {
    User { plan: number.to_string(), ..user("ada", &number.to_string()) }
}

async fn behind_by(server: &TestServer, lag: Duration) -> Outcome<Client> {
    Ok(server.client_builder().clock(move || SystemTime::now() - lag).connect().await?)
}

async fn concurrent_saves_leave_one_saves_values(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let clients = try_join_all((0..4).map(|lag| behind_by(server, millis(lag * 7000)))).await?;
    for _ in 0..10 {
        let saves = (0..40).map(|number| numbered(number).save(&clients[number % 4]));
        try_join_all(saves).await?;
        let loaded = User::load(&client, "ada").await?.ok_or("no user")?;
        assert_eq!(loaded.email, loaded.plan);
    }
    Ok(())
}

async fn a_retry_around_another_save_leaves_one_saves_values(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let (first, again) = (numbered(1).save(&client), numbered(1).save(&client));
    let other = async {
        tokio::time::sleep(millis(2)).await;
        numbered(2).save(&client).await
    };
    save_around(server, first, again, other).await?;
    assert_eq!(User::load(&client, "ada").await?, Some(numbered(1)));
    Ok(())
}

async fn a_slow_clock_adds_a_version_and_deletes_none(server: &TestServer) -> Outcome {
    let (client, slow) = (ready::<User>(server).await?, behind_by(server, millis(60_000)).await?);
    numbered(1).save(&client).await?;
    server.advance(millis(1));
    numbered(2).save(&slow).await?;
    assert_eq!(
        stored(server, "users", "ada").await?,
        ["profile:email=2", "profile:plan=2", "profile:plan=1"]
    );
    Ok(())
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "leases", family = "l", gc(max_age = "1h"))]
#[latest_only]
struct Lease {
    #[row_key]
    id: u8,
    owner: String,
    #[bigtable(family = "lasting")]
    role: Option<String>,
}

fn lease(owner: &str) -> Lease {
    Lease { id: 1, owner: owner.into(), role: None }
}

async fn one_bad_reading_is_forgotten(server: &TestServer) -> Outcome {
    let is_wrong = Arc::new(AtomicBool::new(false));
    let clock = is_wrong.clone();
    let error = move || Duration::from_hours(if clock.load(Ordering::Relaxed) { 24 } else { 0 });
    let client =
        server.client_builder().clock(move || SystemTime::now() + error()).connect().await?;
    Lease::ensure_table(&client).await?;
    lease("ada").save(&client).await?;

    is_wrong.store(true, Ordering::Relaxed);
    assert_eq!(Lease::load(&client, 1).await?, None);
    is_wrong.store(false, Ordering::Relaxed);
    assert_eq!(Lease::load(&client, 1).await?, Some(lease("ada")));
    fails(lease("grace").create(&client).await, ErrorKind::AlreadyExists, &[]);
    Ok(())
}

async fn two_late_workers_cannot_both_win(server: &TestServer) -> Outcome {
    let client = ready::<Lease>(server).await?;
    lease("free").save(&client).await?;
    let take = |me, at| {
        Lease::update(1).set(Lease::OWNER, me).when_eq(Lease::OWNER, "free").at(at).apply(&client)
    };
    let (now, expired) = (server.now(), server.now() - Duration::from_hours(2));
    for (me, at) in
        [("ada", now - millis(60_000)), ("grace", now - millis(30_000)), ("alan", expired)]
    {
        fails(take(me, at).await, ErrorKind::Conflict, &["nothing was written"]);
    }
    assert_eq!(stored(server, "leases", "001").await?, ["l:owner=free"]);

    take("ada", now + millis(1)).await?;
    fails(take("grace", now + millis(2)).await, ErrorKind::Conflict, &[]);
    assert_eq!(Lease::load(&client, 1).await?, Some(lease("ada")));
    Ok(())
}

async fn a_checked_write_shows_over_a_cell_from_the_future(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug)]
    #[bigtable(table = "ledgers", family = "l")]
    struct Ledger {
        #[row_key]
        id: String,
        state: String,
        #[bigtable(revision)]
        revision: Revision,
    }
    let client = ready::<Ledger>(server).await?;
    let tomorrow = micros(server.now() + Duration::from_hours(24));
    server.put("ledgers", "a", Cell::new("l", "state", tomorrow, "open")).await?;
    Ledger::modify(&client, "a", |ledger| ledger.state = "closed".into()).await?;
    let versions = Ledger::history(&client, "a", Ledger::STATE, 9).await?;
    assert_eq!(
        versions.iter().map(|version| &version.value).collect::<Vec<_>>(),
        ["closed", "open"]
    );
    Ok(())
}

async fn an_upsert_cannot_revive_what_an_expired_entity_held(server: &TestServer) -> Outcome {
    let client = ready::<Lease>(server).await?;
    Lease { role: Some("admin".into()), ..lease("ada") }.save(&client).await?;
    server.advance(Duration::from_hours(2));
    let take = || Lease::update(1).set(Lease::OWNER, "grace");
    fails(
        take().upsert(&client).await,
        ErrorKind::InvalidInput,
        &["`Lease::role`", "set or clear it"],
    );
    assert_eq!(Lease::load(&client, 1).await?, None);

    take().clear(Lease::ROLE).upsert(&client).await?;
    assert_eq!(Lease::load(&client, 1).await?, Some(lease("grace")));
    Ok(())
}
