//! Tables that are slow to create.

use super::*;

fn count(calls: &[Call], rpc: Rpc) -> usize {
    calls.iter().filter(|call| call.rpc == rpc).count()
}

#[tokio::test(start_paused = true)]
async fn a_slow_table_is_created_once_and_polled_until_it_is_usable() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    server.slow_table_creation(seconds(90))?;
    let (ensured, took) = timed(User::ensure_table(&client)).await;
    ensured?;
    user("ada", "a").save(&client).await?;
    let calls = server.take_calls()?;
    assert_eq!(count(&calls, Rpc::CreateTable), 1);
    assert!(took < seconds(93) && count(&calls, Rpc::GetTable) < 100, "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_creation_that_left_no_table_is_repeated_a_few_times() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    server.inject_with(|call| {
        (call.rpc == Rpc::CreateTable).then_some(Fault::Fail(Code::Unavailable))
    })?;
    fails(
        User::ensure_table(&client.with_timeout(seconds(60))).await,
        ErrorKind::Unavailable,
        &["CreateTable"],
    );
    assert_eq!(count(&server.take_calls()?, Rpc::CreateTable), 3);

    server.inject_with(|_| None)?;
    server.inject(Rpc::CreateTable, Fault::Fail(Code::Unavailable))?;
    let (ensured, took) = timed(User::ensure_table(&client)).await;
    assert!(ensured.is_ok() && took < seconds(3), "{took:?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_table_that_is_described_before_it_takes_reads_is_waited_for() -> Outcome {
    let (server, client) = simulated::<Blob>().await?;
    server.inject(Rpc::CreateTable, Fault::LoseReply)?;
    (0..3).try_for_each(|_| server.inject(Rpc::ReadRows, Fault::Fail(Code::FailedPrecondition)))?;
    User::ensure_table(&client).await?;
    let calls = server.take_calls()?;
    assert_eq!((count(&calls, Rpc::CreateTable), count(&calls, Rpc::ReadRows)), (1, 4));
    Ok(())
}
