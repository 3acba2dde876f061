//! Many saves and loads under constant faults. `SOAK_OPERATIONS` sets how many.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::support::process::in_own_process;
use crate::support::*;

const TASKS: usize = 64;
const SHARED_ROW: i64 = -1;

fn version(row: i64, value: i64) -> Reading {
    Reading { value, unit: value.to_string(), ..reading("soak", row) }
}

/// Each task owns a row, and all of them also fight over one.
async fn work(client: Client, task: i64, rounds: i64, done: Arc<AtomicUsize>) -> Outcome {
    for round in 0..rounds {
        let row = if round % 4 == 0 { SHARED_ROW } else { task };
        let saved = version(row, task * rounds + round);
        saved.save(&client).await?;
        let loaded =
            Reading::load(&client, ("soak", row)).await?.ok_or("an acknowledged save was lost")?;
        assert_eq!(loaded, if row == SHARED_ROW { version(row, loaded.value) } else { saved });
        done.fetch_add(2, Ordering::Relaxed);
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_lost_mixed_or_leaked() -> Outcome {
    in_own_process!();
    let operations: usize =
        std::env::var("SOAK_OPERATIONS").map_or(Ok(10_000), |count| count.parse())?;
    let server = TestServer::start().await?;
    let client = ready::<Reading>(&server).await?;

    let faults = [
        Fault::Fail(Code::Unavailable),
        Fault::Fail(Code::DeadlineExceeded),
        Fault::LoseReply,
        Fault::ResetStream,
        Fault::RefuseStream,
        Fault::CutStream(1),
        Fault::SplitChunks(3),
        Fault::ResetChunks,
    ];
    let mut random = fastrand::Rng::with_seed(7);
    server.inject_with(move |_| match random.u32(..1000) {
        0 => Some(Fault::DropConnection),
        1 => Some(Fault::GoAway),
        2..100 => random.choice(&faults).cloned(),
        _ => None,
    })?;

    let done = Arc::new(AtomicUsize::new(0));
    let rounds = operations.div_ceil(2 * TASKS) as i64;
    let tasks: tokio::task::JoinSet<_> =
        (0..TASKS as i64).map(|task| work(client.clone(), task, rounds, done.clone())).collect();
    let mut finished = std::pin::pin!(tasks.join_all());
    let mut memory = Vec::new();
    let results = loop {
        if let Ok(results) = tokio::time::timeout(Duration::from_millis(100), &mut finished).await {
            break results;
        }
        server.drop_connections()?;
        memory.push(memory_stats::memory_stats().ok_or("no memory figures")?.physical_mem);
    };
    results.into_iter().collect::<Outcome>()?;

    server.inject_with(|_| None)?;
    assert!(server.rows("readings").await?.iter().all(|(_, cells)| cells.len() == 2));
    if let (Some(early), Some(last)) = (memory.get(memory.len() / 4), memory.last()) {
        println!(
            "{done:?} operations; resident memory {} KiB a quarter of the way in, {} KiB at the end",
            early >> 10,
            last >> 10
        );
        assert!(*last < early + (16 << 20));
    }
    Ok(())
}
