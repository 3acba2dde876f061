//! Merged calls whose callers leave, or run out of time, before their companions.

use bigtable_entity_testkit::{Link, Outage};
use tokio::time::{sleep, timeout};

use crate::bulk::{mentions, simulated};
use crate::support::*;

/// A batched client that is already connected.
async fn warm() -> Outcome<(TestServer, Client)> {
    let (server, client) = simulated::<User>().await?;
    user("warm", "x").save(&client).await?;
    Ok((server, client.batched()))
}

#[tokio::test(start_paused = true)]
async fn a_dropped_save_is_not_sent_again_over_a_later_delete() -> Outcome {
    let (server, client) = warm().await?;
    server.set_link(Link::default().delay(millis(40)))?;
    server.inject_with(|call| {
        mentions(call, "poison").then_some(Fault::Fail(Code::InvalidArgument))
    })?;
    let save_then_delete = async {
        assert!(timeout(millis(5), user("gone", "x").save(&client)).await.is_err());
        User::delete_row(&client, "gone").await
    };
    let save = |id, email| user(id, email).save(&client);
    let (first, deleted, poisoned, last) =
        tokio::join!(save("a", "x"), save_then_delete, save("p", "poison"), save("z", "x"));
    first.and(deleted).and(last)?;
    fails(poisoned, ErrorKind::InvalidInput, &[]);
    sleep(millis(500)).await;
    assert_eq!(row_keys(&server, "users").await?, ["a", "warm", "z"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn calls_that_end_in_an_outage_name_it_and_are_never_sent() -> Outcome {
    let (server, client) = warm().await?;
    server.begin_outage(Outage::Refuse)?;
    sleep(millis(100)).await;
    let hasty = client.with_timeout(millis(3000));
    let mend = async {
        sleep(millis(30_000)).await;
        server.end_outage()
    };
    let (saved, loaded, dropped, patient, mended) = tokio::join!(
        user("hasty", "x").save(&hasty),
        User::load(&hasty, "warm"),
        timeout(millis(50), user("dropped", "x").save(&client)),
        user("patient", "x").save(&client),
        mend,
    );
    patient?;
    mended?;
    assert!(dropped.is_err());
    fails(saved, ErrorKind::Unavailable, &["refused"]);
    fails(loaded, ErrorKind::Unavailable, &["refused"]);
    assert_eq!(row_keys(&server, "users").await?, ["patient", "warm"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_load_does_not_start_again_at_a_companions_deadline() -> Outcome {
    let (server, client) = warm().await?;
    server.set_link(Link::default().delay(millis(400)))?;
    let (hasty, patient) = (client.with_timeout(millis(350)), client.with_timeout(millis(700)));
    let (late, loaded) = tokio::join!(User::load(&hasty, "other"), User::load(&patient, "warm"));
    fails(late, ErrorKind::Timeout, &[]);
    assert!(loaded?.is_some());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_row_is_free_at_its_own_saves_deadline() -> Outcome {
    let (server, client) = warm().await?;
    server.inject_with(|call| mentions(call, "stall").then_some(Fault::Stall))?;
    let hasty = client.with_timeout(millis(1000));
    let stalled = tokio::spawn(user("hot", "stall").save(&hasty));
    let _companion = tokio::spawn(user("other", "stall").save(&client));
    fails(stalled.await?, ErrorKind::Timeout, &[]);
    Ok(user("hot", "new").save(&hasty).await?)
}
