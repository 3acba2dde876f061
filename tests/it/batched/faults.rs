//! No merged call fails for another's fault.

use bigtable_entity_testkit::{Gate, Link, Outage};
use futures::future::{join_all, try_join_all};
use tokio::time::{Instant, sleep};

use super::{save_each, sizes};
use crate::bulk::{mentions, simulated};
use crate::support::*;

#[tokio::test]
async fn each_save_gets_its_own_status_and_only_its_own_retry() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    let codes = vec![Code::Ok, Code::InvalidArgument, Code::Unavailable, Code::Unavailable];
    server.inject(Rpc::MutateRows, Fault::FailEntries(codes))?;
    let results = save_each(&client.batched(), &readings("t", 0..5)).await;
    assert_eq!(results, [Ok(()), Err(ErrorKind::InvalidInput), Ok(()), Ok(()), Ok(())]);
    assert_eq!(sizes(&server, Rpc::MutateRows)?, [5, 2]);
    assert_eq!(server.rows("readings").await?.len(), 4);
    Ok(())
}

#[tokio::test]
async fn a_save_that_fails_a_whole_request_fails_alone() -> Outcome {
    for (status, kind) in [
        (Status::invalid_argument("no"), ErrorKind::InvalidInput),
        (Status::internal("no"), ErrorKind::Service),
        (Status::not_found("Requested column family not found"), ErrorKind::MissingFamily),
    ] {
        let (server, client) = watched::<Reading>().await?;
        server.inject_with(move |call| {
            mentions(call, "poison").then(|| Fault::FailWith(status.clone()))
        })?;
        let mut all: Vec<_> =
            (0..30).map(|value| Reading { value, ..reading("t", value % 10) }).collect();
        all[17].unit = "poison".into();
        let expected = (0..30).map(|index| if index == 17 { Err(kind) } else { Ok(()) });
        assert_eq!(save_each(&client.batched(), &all).await, Vec::from_iter(expected));
        assert_eq!(collect(Reading::scan(&client)).await?, all[20..]);
    }
    Ok(())
}

#[tokio::test]
async fn an_error_that_all_would_meet_takes_one_request() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    server.inject(Rpc::MutateRows, Fault::Fail(Code::PermissionDenied))?;
    let results = save_each(&client.batched(), &readings("t", 0..20)).await;
    assert_eq!(results, [Err(ErrorKind::PermissionDenied); 20]);
    assert_eq!(server.take_calls()?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_row_that_cannot_be_read_fails_only_its_own_loads() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let client = client.batched();
    User::save_all(&client, [user("a", "x"), user("large", &"x".repeat(99)), user("z", "x")])
        .await?;
    server.put("users", "corrupt", Cell::new("profile", "plan", 0, "no email")).await?;
    server.limit_row_size(50)?;
    server.inject_with(|call| {
        mentions(call, "poison").then_some(Fault::Fail(Code::InvalidArgument))
    })?;

    for keys in [&["z", "large", "corrupt", "absent", "a"][..], &["z", "poison", "a"]] {
        for (key, result) in
            keys.iter().zip(join_all(keys.iter().map(|key| User::load(&client, *key))).await)
        {
            match *key {
                "a" | "z" => assert_eq!(result?, Some(user(key, "x"))),
                "absent" => assert_eq!(result?, None),
                _ => assert!(result.is_err(), "{key}"),
            }
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn each_call_keeps_its_own_deadline() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let (patient, hasty) = (client.batched(), client.batched().with_timeout(millis(100)));
    server.set_link(Link::default().delay(millis(400)))?;
    let start = Instant::now();
    let timed = async { (user("hasty", "a").save(&hasty).await, start.elapsed()) };
    let ((late, after), saved) = tokio::join!(timed, user("patient", "a").save(&patient));
    fails(late, ErrorKind::Timeout, &["with_timeout"]);
    assert!(after < millis(110));
    saved?;

    let (late, loaded) =
        tokio::join!(User::load(&hasty, "patient"), User::load(&patient, "patient"));
    fails(late, ErrorKind::Timeout, &[]);
    assert_eq!(loaded?, Some(user("patient", "a")));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_request_is_cancelled_only_when_all_its_callers_have_left() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let client = client.batched();
    for rpc in [Rpc::MutateRows, Rpc::ReadRows] {
        let call = |id: &'static str| match rpc {
            Rpc::ReadRows => {
                tokio::spawn(futures::TryFutureExt::map_ok(User::load(&client, id), drop))
            }
            _ => tokio::spawn(user(id, "a").save(&client)),
        };
        let gate = Gate::default();
        server.inject(rpc, Fault::Hold(gate.clone()))?;
        let (leaves, stays) = (call("a"), call("b"));
        sleep(millis(100)).await;
        leaves.abort();
        sleep(millis(100)).await;
        gate.open();
        stays.await??;
        assert_eq!(sizes(&server, rpc)?, [2]);

        server.inject(rpc, Fault::Stall)?;
        let calls = [call("a"), call("b")];
        eventually("it arrives", || Ok(server.open_calls()? == 1)).await?;
        calls.iter().for_each(|call| call.abort());
        sleep(millis(100)).await;
        assert_eq!(server.open_calls()?, 0);
        call("a").await??;
        server.take_calls()?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn stalled_requests_do_not_hold_up_later_calls() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    let client = client.batched();
    server.inject_with(|call| mentions(call, "stalled").then_some(Fault::Stall))?;
    let mut stalled = tokio::task::JoinSet::new();
    for number in 0..8 {
        stalled.spawn(reading("stalled", number).save(&client));
        sleep(millis(15)).await;
    }
    sleep(millis(50)).await;
    reading("t", 0).save(&client.with_timeout(millis(100))).await?;
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn saves_of_one_row_land_in_order_under_faults() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    let client = client.batched();
    let mut random = fastrand::Rng::with_seed(5);
    server.inject_with(move |call| match random.u8(..8) {
        _ if call.rpc != Rpc::MutateRows => None,
        0 => Some(Fault::LoseReply),
        1 => Some(Fault::CutStream(1)),
        2 => Some(Fault::FailEntries(vec![Code::Unavailable])),
        3 => Some(Fault::DropConnection),
        _ => None,
    })?;
    for round in 0..10 {
        let save = |turn: i64| {
            let client = &client;
            async move {
                sleep(millis(turn as u64)).await;
                let version = |value| Reading { value, ..reading("t", value % 3) };
                try_join_all((0..6).map(|step| version(round * 300 + turn * 6 + step).save(client)))
                    .await
            }
        };
        try_join_all((0..20).map(save)).await?;
        let values: Vec<_> = collect(Reading::scan(&client))
            .await?
            .iter()
            .map(|row| row.value - round * 300)
            .collect();
        assert_eq!(values, [117, 118, 119]);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn merged_calls_outlast_an_outage() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    let (client, all) = (client.batched(), readings("t", 0..300));
    reading("old", 0).save(&client).await?;
    server.begin_outage(Outage::Refuse)?;
    let loads = try_join_all((0..20).map(|_| Reading::load(&client, ("old", 0))));
    let mend = async {
        sleep(millis(1000)).await;
        server.end_outage()
    };
    let (saved, loaded, mended) = tokio::join!(save_each(&client, &all), loads, mend);
    mended?;
    assert_eq!(saved, [Ok(()); 300]);
    assert_eq!(loaded?, vec![Some(reading("old", 0)); 20]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_stalled_read_is_retried_in_time_for_its_hastiest_load() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let (patient, hasty) = (client.batched(), client.batched().with_timeout(millis(3000)));
    user("ada", "a").save(&client).await?;
    server.inject(Rpc::ReadRows, Fault::Stall)?;
    let loaded = tokio::try_join!(User::load(&patient, "bob"), User::load(&hasty, "ada"))?;
    assert_eq!(loaded, (None, Some(user("ada", "a"))));
    Ok(())
}

#[tokio::test]
async fn on_call_hears_of_each_shared_request() -> Outcome {
    let (server, _) = watched::<Reading>().await?;
    let (heard, calls) = std::sync::mpsc::channel();
    let builder = server.client_builder().on_call(move |call| {
        let _ = heard.send((call.name, call.rows, call.error_kind, call.cancelled));
    });
    let client = builder.connect().await?.batched();
    save_each(&client, &readings("t", 0..7)).await;
    try_join_all((0..7).map(|number| Reading::load(&client, ("t", number)))).await?;
    let mut all = Vec::new();
    eventually("both are reported", || {
        all.extend(calls.try_iter());
        Ok(all.len() >= 2)
    })
    .await?;
    assert_eq!(all, [("MutateRows", 7, None, false), ("ReadRows", 7, None, false)]);
    Ok(())
}
