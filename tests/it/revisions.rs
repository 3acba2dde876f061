//! `save_checked` and `modify`.

use bigtable_entity::Revision;

use crate::support::*;

on_both_servers!(
    a_stale_revision_is_a_conflict,
    a_row_made_again_has_another_revision,
    a_legacy_row_gains_a_revision_once,
    apply_replaces_the_revision,
    modify_can_refuse,
    a_slow_clock_loses_no_checked_write,
    concurrent_modifications_all_count,
);

async fn a_stale_revision_is_a_conflict(server: &TestServer) -> Outcome {
    let client = ready::<Account>(server).await?;
    let mut first = account("ada", 1);
    first.save_checked(&client).await?;
    fails(account("ada", 2).save_checked(&client).await, ErrorKind::Conflict, &["already exists"]);

    let mut stale = first.clone();
    first.balance = 3;
    first.save_checked(&client).await?;
    fails(stale.save_checked(&client).await, ErrorKind::Conflict, &["has changed"]);
    assert_eq!(Account::load(&client, "ada").await?.as_ref(), Some(&first));

    let cells = server.cells("accounts", "ada").await?;
    assert!(cells.len() == 2 && cells[1].qualifier == b"revision" && cells[1].value.len() == 16);
    let by_text: Revision = serde_json::from_str(&serde_json::to_string(&first.revision)?)?;
    assert!(by_text == first.revision && by_text != stale.revision && !by_text.is_new());
    fails("forged".parse::<Revision>(), ErrorKind::InvalidInput, &["not a revision"]);
    Ok(())
}

async fn a_row_made_again_has_another_revision(server: &TestServer) -> Outcome {
    let client = ready::<Account>(server).await?;
    let mut old = account("ada", 1);
    old.save_checked(&client).await?;
    Account::delete_row(&client, "ada").await?;
    fails(old.save_checked(&client).await, ErrorKind::Conflict, &[]);
    account("ada", 1).save_checked(&client).await?;
    fails(old.save_checked(&client).await, ErrorKind::Conflict, &[]);
    Ok(())
}

async fn a_legacy_row_gains_a_revision_once(server: &TestServer) -> Outcome {
    let client = ready::<Account>(server).await?;
    server.put("accounts", "ada", Cell::new("a", "balance", 0, 5_i64.to_be_bytes())).await?;
    fails(account("ada", 0).save_checked(&client).await, ErrorKind::Conflict, &[]);

    let legacy = Account::load(&client, "ada").await?.ok_or("absent")?;
    assert!(legacy.revision.is_legacy());
    legacy.clone().save_checked(&client).await?;
    fails(legacy.clone().save_checked(&client).await, ErrorKind::Conflict, &[]);
    Account::delete_row(&client, "ada").await?;
    fails(legacy.clone().save_checked(&client).await, ErrorKind::Conflict, &[]);
    Ok(())
}

async fn apply_replaces_the_revision(server: &TestServer) -> Outcome {
    let client = ready::<Account>(server).await?;
    let mut held = account("ada", 1);
    held.save_checked(&client).await?;
    let update = || {
        Account::update("ada")
            .set(Account::BALANCE, 2)
            .when_eq(Account::REVISION, held.revision)
            .at(server.now() + millis(5))
    };
    update().apply(&client).await?;
    fails(update().apply(&client).await, ErrorKind::Conflict, &[]);
    fails(held.save_checked(&client).await, ErrorKind::Conflict, &[]);
    Ok(())
}

async fn modify_can_refuse(server: &TestServer) -> Outcome {
    let client = ready::<Account>(server).await?;
    fails(Account::modify(&client, "ada", |_| {}).await, ErrorKind::NotFound, &[]);
    account("ada", 1).save_checked(&client).await?;
    let saved = Account::modify(&client, "ada", |loaded| *loaded = account("ada", 2)).await?;

    let refused: Outcome<_> = Account::try_modify(&client, "ada", |account| {
        account.balance = -1;
        Err("too poor".into())
    })
    .await;
    assert!(refused.is_err_and(|error| error.to_string() == "too poor"));
    fails(
        Account::modify(&client, "ada", |account| account.id = "eve".into()).await,
        ErrorKind::InvalidInput,
        &["changed the key"],
    );
    assert_eq!(collect(Account::scan(&client)).await?, [saved]);
    Ok(())
}

/// A family for each column, since Google's emulator tears reads within one (docs/testing.md).
#[derive(BigtableEntity)]
#[bigtable(table = "contended")]
struct Contended {
    #[row_key]
    id: String,
    #[latest_only]
    #[bigtable(family = "a")]
    balance: i64,
    #[bigtable(family = "b", revision)]
    revision: Revision,
}

async fn open(server: &TestServer) -> Outcome {
    let mut account = Contended { id: "ada".into(), balance: 0, revision: Revision::default() };
    Ok(account.save_checked(&ready::<Contended>(server).await?).await?)
}

/// Has 32 tasks add 1 a hundred times, and gives the successes, the unknown outcomes and the total.
async fn contend(server: &TestServer) -> Outcome<(i64, i64, i64)> {
    let client = server.client();
    let task = |client: Client| async move {
        let (mut successes, mut unknown) = (0, 0);
        for _ in 0..100 {
            match Contended::modify(&client, "ada", |account| account.balance += 1).await {
                Ok(_) => successes += 1,
                Err(error) if error.kind() == ErrorKind::OutcomeUnknown => unknown += 1,
                Err(error) => return Err(error),
            }
        }
        Ok((successes, unknown))
    };
    let counts = futures::future::try_join_all((0..32).map(|_| task(client.clone()))).await?;
    let total = Contended::load(&client, "ada").await?.ok_or("absent")?.balance;
    Ok((counts.iter().map(|count| count.0).sum(), counts.iter().map(|count| count.1).sum(), total))
}

async fn concurrent_modifications_all_count(server: &TestServer) -> Outcome {
    open(server).await?;
    assert_eq!(contend(server).await?, (3200, 0, 3200));
    Ok(())
}

#[tokio::test]
async fn with_lost_replies_the_total_is_bounded() -> Outcome {
    let server = TestServer::start().await?;
    open(&server).await?;
    let mut random = fastrand::Rng::with_seed(9);
    server.inject_with(move |call| match random.u8(..20) {
        _ if call.rpc != Rpc::CheckAndMutateRow => None,
        0 | 1 => Some(Fault::LoseReply),
        2 => Some(Fault::ResetStream),
        _ => None,
    })?;
    let (successes, unknown, total) = contend(&server).await?;
    assert!(
        unknown > 0 && (successes..=successes + unknown).contains(&total),
        "{successes} + {unknown} against {total}"
    );
    Ok(())
}

#[tokio::test]
async fn only_our_own_token_proves_that_a_write_landed() -> Outcome {
    let (server, client) = watched::<Account>().await?;
    let mut saved = account("ada", 1);
    server.inject(Rpc::CheckAndMutateRow, Fault::LoseReply)?;
    saved.save_checked(&client).await?;
    assert_eq!(
        server.take_calls()?.iter().map(|call| call.rpc).collect::<Vec<_>>(),
        [Rpc::CheckAndMutateRow, Rpc::ReadRows]
    );
    assert_eq!(Account::load(&client, "ada").await?.as_ref(), Some(&saved));

    server.inject(Rpc::CheckAndMutateRow, Fault::LoseReply)?;
    Account::update("ada").set(Account::BALANCE, 2).apply(&client).await?;

    let mut runs = 0;
    server.inject(Rpc::CheckAndMutateRow, Fault::ResetStream)?;
    fails(Account::modify(&client, "ada", |_| runs += 1).await, ErrorKind::OutcomeUnknown, &[]);
    assert_eq!(runs, 1);
    Ok(())
}

#[tokio::test]
async fn modify_gives_up_at_the_deadline() -> Outcome {
    let (server, client) = watched::<Account>().await?;
    account("ada", 1).save_checked(&client).await?;
    let did_not_match = RawReply::grpc([Vec::new()], &Status::ok(""));
    server.inject_with(move |call| {
        (call.rpc == Rpc::CheckAndMutateRow).then(|| did_not_match.clone().into())
    })?;
    let mut runs = 0;
    let error =
        Account::modify(&client.with_timeout(millis(500)), "ada", |_| runs += 1).await.unwrap_err();
    // The deadline can also fall inside the last round's load or write.
    assert!(
        matches!(
            error.kind(),
            ErrorKind::Conflict | ErrorKind::Timeout | ErrorKind::OutcomeUnknown
        ),
        "{error}"
    );
    assert!((1..10).contains(&runs), "{runs} runs");
    Ok(())
}

async fn a_slow_clock_loses_no_checked_write(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug)]
    #[bigtable(table = "ledgers", family = "f")]
    struct Ledger {
        #[row_key]
        id: u8,
        balance: i64,
        #[bigtable(revision)]
        revision: Revision,
    }
    let client = ready::<Ledger>(server).await?;
    User::ensure_table(&client).await?;
    let start = time(2_000_000_000_000);
    server.set_time(start);
    let slow = server.client_builder().clock(move || start - millis(5000)).connect().await?;

    let mut stale = Ledger { id: 1, balance: 0, revision: Revision::default() };
    stale.save_checked(&client).await?;
    for writer in [&slow, &client, &slow, &slow, &client] {
        server.advance(millis(10));
        Ledger::modify(writer, 1, |ledger| ledger.balance += 1).await?;
    }
    Ledger::update(1).set(Ledger::BALANCE, 6).apply(&slow).await?;
    fails(stale.save_checked(&slow).await, ErrorKind::Conflict, &[]);
    let versions = Ledger::history(&client, 1, Ledger::BALANCE, 10).await?;
    assert!(versions.iter().map(|version| version.value).eq((0..=6).rev()), "{versions:?}");

    user("ada", "a").save(&client).await?;
    let upgrade = || User::update("ada").set(User::PLAN, "pro").when_eq(User::PLAN, "free");
    upgrade().apply(&slow).await?;
    fails(upgrade().apply(&slow).await, ErrorKind::Conflict, &[]);
    assert_eq!(
        stored(server, "users", "ada").await?[1..],
        ["profile:plan=pro", "profile:plan=free"]
    );
    Ok(())
}
