//! Concurrent saves and loads that share requests.

mod faults;
mod leaving;
mod replies;

use bigtable_entity_testkit::{Gate, Link};
use futures::FutureExt;
use futures::future::{join_all, try_join_all};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::bulk::simulated;
use crate::support::*;

on_both_servers!(saves_and_loads_give_their_own_results);

fn sizes(server: &TestServer, rpc: Rpc) -> Outcome<Vec<usize>> {
    Ok(server.take_calls()?.iter().filter(|call| call.rpc == rpc).map(Call::rows).collect())
}

async fn save_each(client: &Client, readings: &[Reading]) -> Vec<Result<(), ErrorKind>> {
    let saves = readings.iter().map(|reading| reading.save(client));
    join_all(saves).await.into_iter().map(|saved| saved.map_err(|error| error.kind())).collect()
}

async fn saves_and_loads_give_their_own_results(server: &TestServer) -> Outcome {
    let client = ready::<Reading>(server).await?.batched();
    let all = readings("t", (0..500).step_by(2));
    assert_eq!(save_each(&client, &all).await, [Ok(()); 250]);
    assert!(server.rows("readings").await?.iter().all(|(_, cells)| cells.len() == 2));

    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<_> = (0..400).map(|_| random.i64(0..500)).collect();
    let loads = numbers.iter().map(|&number| Reading::load(&client, ("t", number)));
    let expected = numbers.iter().map(|&number| (number % 2 == 0).then(|| reading("t", number)));
    assert_eq!(try_join_all(loads).await?, Vec::from_iter(expected));
    Ok(())
}

#[tokio::test]
async fn only_a_batched_client_merges_and_its_clones_share_requests() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    let all = readings("t", 0..250);
    save_each(&client, &all[..5]).await;
    assert_eq!(sizes(&server, Rpc::MutateRow)?, [1; 5]);

    try_join_all(all.iter().map(|reading| reading.save(&client.batched()))).await?;
    let mut merged = sizes(&server, Rpc::MutateRows)?;
    merged.sort_unstable();
    assert_eq!(merged, [50, 100, 100]);

    let load =
        |number| Reading::load(&client.batched().with_timeout(millis(50_000)), ("t", number));
    try_join_all((0..60).map(|number| load(number / 2))).await?;
    assert_eq!(sizes(&server, Rpc::ReadRows)?, [30]);
    Ok(())
}

#[tokio::test]
async fn types_and_tables_are_kept_apart() -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "users", family = "profile")]
    struct Plan {
        #[row_key]
        id: String,
        plan: String,
    }
    let (server, client) = watched::<User>().await?;
    let (client, other) = (client.batched(), client.batched().with_table::<User>("others"));
    User::ensure_table(&other).await?;
    let (here, there) = (user("ada", "here"), user("ada", "there"));
    tokio::try_join!(here.save(&client), there.save(&other))?;

    server.take_calls()?;
    let loaded = tokio::try_join!(
        User::load(&client, "ada"),
        Plan::load(&client, "ada"),
        User::load(&other, "ada")
    )?;
    assert_eq!(
        loaded,
        (Some(here), Some(Plan { id: "ada".into(), plan: "free".into() }), Some(there))
    );
    assert_eq!(sizes(&server, Rpc::ReadRows)?, [1; 3]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_lone_call_leaves_at_once() -> Outcome {
    let (_server, client) = simulated::<User>().await?;
    let mut took = Vec::new();
    for client in [client.clone(), client.clone(), client.batched()] {
        let start = Instant::now();
        for _ in 0..10 {
            user("ada", "a").save(&client).await?;
            User::load(&client, "ada").await?;
        }
        took.push(start.elapsed());
    }
    assert!(took[2] <= took[1] + millis(5), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn sixty_four_callers_out_of_step_make_a_tenth_of_the_requests() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.set_link(Link::default().delay(millis(20)))?;
    for saves in [true, false] {
        let caller = |number: i64| {
            let client = client.batched();
            async move {
                let mut random = fastrand::Rng::with_seed(number as u64);
                for _ in 0..20 {
                    sleep(millis(random.u64(0..5))).await;
                    if saves {
                        reading("t", number).save(&client).await?;
                    } else {
                        assert_eq!(
                            Reading::load(&client, ("t", number)).await?,
                            Some(reading("t", number))
                        );
                    }
                }
                Outcome::Ok(())
            }
        };
        (0..64)
            .map(caller)
            .collect::<JoinSet<_>>()
            .join_all()
            .await
            .into_iter()
            .collect::<Outcome>()?;
        let requests = server.take_calls()?.len();
        assert!(requests <= 64 * 20 / 10, "{requests}");
    }
    Ok(())
}

#[tokio::test]
async fn a_load_never_joins_a_request_that_has_left() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let (client, gate) = (client.batched(), Gate::default());
    server.inject(Rpc::ReadRows, Fault::Hold(gate.clone()))?;
    let early = tokio::spawn(User::load(&client, "ada"));
    eventually("the first load arrives", || Ok(!server.take_calls()?.is_empty())).await?;

    user("ada", "a").save(&client).await?;
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "a")));
    gate.open();
    early.await??;
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_save_waits_for_an_earlier_one_of_its_row_and_for_no_other() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let (client, gate) = (client.batched(), Gate::default());
    server.inject(Rpc::MutateRows, Fault::Hold(gate.clone()))?;
    let mut saves = JoinSet::new();
    for email in ["first", "second", "third"] {
        saves.spawn(user("ada", email).save(&client));
        sleep(millis(100)).await;
    }
    user("bob", "b").save(&client).await?;
    assert_eq!(row_keys(&server, "users").await?, ["bob"]);

    gate.open();
    saves.join_all().await.into_iter().collect::<Result<(), _>>()?;
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "third")));
    assert_eq!(sizes(&server, Rpc::MutateRows)?, [1; 3]);
    Ok(())
}

#[tokio::test]
async fn a_save_that_is_cancelled_before_it_leaves_is_not_sent() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let client = client.batched();
    assert!(user("cancelled", "a").save(&client).now_or_never().is_none());
    fails(
        user("no time", "a").save(&client.with_timeout(millis(0))).await,
        ErrorKind::Timeout,
        &[],
    );
    user("kept", "a").save(&client).await?;
    assert_eq!(row_keys(&server, "users").await?, ["kept"]);
    Ok(())
}

#[tokio::test]
async fn merged_loads_leave_out_expired_cells() -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "sessions", family = "s", gc(max_age = "1h"))]
    struct Session {
        #[row_key]
        id: u8,
        #[latest_only]
        user: u8,
    }
    let (server, client) = watched::<Session>().await?;
    let client = client.batched();
    for id in [1, 2] {
        Session { id, user: id }.save(&client).await?;
        server.advance(millis(40 * 60 * 1000));
    }
    let loaded = tokio::try_join!(Session::load(&client, 1), Session::load(&client, 2))?;
    assert_eq!(loaded, (None, Some(Session { id: 2, user: 2 })));
    Ok(())
}

#[test]
fn a_call_that_was_left_on_an_idle_runtime_holds_up_no_other() -> Outcome {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (serving, idle) = (runtime()?, runtime()?);
    let (server, client) = serving.block_on(watched::<User>())?;
    let client = client.batched();
    assert!(idle.block_on(async { user("ada", "left").save(&client).now_or_never() }).is_none());
    serving.block_on(async {
        user("ada", "a").save(&client).await?;
        assert_eq!(row_keys(&server, "users").await?, ["ada"]);
        Ok(())
    })
}
