//! Saves and loads on several threads, in real time and under constant faults.

use super::{operations, random_fault};
use crate::support::*;

const TASKS: usize = 64;
const SHARED_ROW: i64 = -1;

fn version(row: i64, value: i64) -> Reading {
    Reading { value, unit: value.to_string(), ..reading("soak", row) }
}

/// Each task owns a row, and all of them also fight over one.
async fn work(client: Client, task: i64, rounds: i64) -> Outcome {
    for round in 0..rounds {
        let row = if round % 4 == 0 { SHARED_ROW } else { task };
        let saved = version(row, task * rounds + round);
        saved.save(&client).await?;
        let loaded =
            Reading::load(&client, ("soak", row)).await?.ok_or("an acknowledged save was lost")?;
        assert_eq!(loaded, if row == SHARED_ROW { version(row, loaded.value) } else { saved });
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_lost_or_mixed() -> Outcome {
    let server = TestServer::start().await?;
    let client = ready::<Reading>(&server).await?;
    let mut random = fastrand::Rng::with_seed(7);
    server.inject_with(move |_| random_fault(&mut random, 100))?;

    let rounds = operations()?.div_ceil(2 * TASKS) as i64;
    let client = |task| if task % 2 == 0 { client.clone() } else { client.batched() };
    let tasks: tokio::task::JoinSet<_> =
        (0..TASKS as i64).map(|task| work(client(task), task, rounds)).collect();
    let mut finished = std::pin::pin!(tasks.join_all());
    let results = loop {
        match tokio::time::timeout(millis(100), &mut finished).await {
            Ok(results) => break results,
            Err(_) => server.drop_connections()?,
        }
    };
    results.into_iter().collect::<Outcome>()?;
    assert!(server.rows("readings").await?.iter().all(|(_, cells)| cells.len() == 2));
    Ok(())
}
