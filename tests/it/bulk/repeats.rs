//! Items with one key, and items that may not be sent twice.

use std::collections::BTreeMap;

use bigtable_entity_testkit::Link;
use prost::Message;
use proto::mutation::{Mutation, SetCell};
use tokio::time::Instant;

use super::{failed, mentions, simulated};
use crate::support::*;

const SERVER_TIME: i64 = -1;

/// An untyped write to the `users` table. With the server's time it may not be sent twice.
fn item(key: &str, timestamp_micros: i64, value: impl ToString) -> (String, [proto::Mutation; 1]) {
    let (family_name, value) = ("profile".into(), value.to_string().into());
    let set = SetCell { family_name, column_qualifier: b"q".into(), timestamp_micros, value };
    (key.into(), [proto::Mutation { mutation: Some(Mutation::SetCell(set)) }])
}

/// The values that each request sets, with its entries apart.
fn sent(calls: Vec<Call>) -> Outcome<Vec<Vec<Vec<String>>>> {
    let value = |mutation: proto::Mutation| match mutation.mutation {
        Some(Mutation::SetCell(set)) => String::from_utf8(set.value).ok(),
        _ => None,
    };
    let values = |call: Call| {
        let entries = proto::MutateRowsRequest::decode(call.message)?.entries.into_iter();
        Ok(entries.map(|entry| entry.mutations.into_iter().filter_map(value).collect()).collect())
    };
    calls.into_iter().map(values).collect()
}

#[tokio::test(start_paused = true)]
async fn the_later_of_a_repeated_key_wins_across_batches_and_retries() -> Outcome {
    for distinct in [1, 7, 150, 900] {
        let (server, client) = simulated::<Reading>().await?;
        let mut random = fastrand::Rng::with_seed(distinct as u64);
        let all: Vec<_> = (0..2000)
            .map(|value| Reading { value, ..reading("t", random.i64(..).rem_euclid(distinct)) })
            .collect();
        server.inject_with(move |_| match random.u8(..6) {
            0 => Some(Fault::Fail(Code::Unavailable)),
            1 => Some(Fault::LoseReply),
            2 => Some(Fault::FailEntries(
                (0..100)
                    .map(|_| if random.bool() { Code::Ok } else { Code::Unavailable })
                    .collect(),
            )),
            _ => None,
        })?;
        Reading::save_all(&client, &all).await?;
        assert!(server.take_calls()?.len() < 100, "repeats still travel in full batches");

        server.inject_with(|_| None)?;
        let latest: BTreeMap<_, _> =
            all.into_iter().map(|reading| (reading.number, reading)).collect();
        assert_eq!(collect(Reading::scan(&client)).await?, Vec::from_iter(latest.into_values()));
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_hot_key_delays_no_other_row() -> Outcome {
    let mut took = Vec::new();
    for has_hot_key in [false, true] {
        let (server, client) = simulated::<Reading>().await?;
        server.set_link(Link::default().delay(millis(20)))?;
        let row = |value| if has_hot_key && value % 100 == 50 { -1 } else { value };
        let all = (0..10_000).map(|value| Reading { value, ..reading("t", row(value)) });
        let start = Instant::now();
        Reading::save_all(&client, all).await?;
        took.push(start.elapsed());
        let hot = Reading::load(&client, ("t", -1)).await?;
        assert_eq!(hot.map(|hot| hot.value), has_hot_key.then_some(9950));
    }
    assert!(took[1] <= took[0] + millis(50), "{took:?}");
    Ok(())
}

#[tokio::test]
async fn a_bad_item_does_not_fail_the_other_items_of_its_row() -> Outcome {
    for fault in
        [Fault::Fail(Code::InvalidArgument), Fault::FailEntries(vec![Code::InvalidArgument])]
    {
        let (server, client) = watched::<User>().await?;
        server.inject_with(move |call| mentions(call, "poison").then(|| fault.clone()))?;
        let email = |number| if number == 13 { "poison".into() } else { format!("v{number}") };
        let all = (0..40).map(|number| user("ada", &email(number)));
        let error = User::save_all(&client, all).await.unwrap_err();
        assert_eq!(failed(&error), [(13, ErrorKind::InvalidInput)]);
        assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "v39")));
    }
    Ok(())
}

#[tokio::test]
async fn endless_items_for_a_stalled_row_take_bounded_memory() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    server.inject(Rpc::MutateRows, Fault::Stall)?;
    let mut taken = 0;
    let input = std::iter::repeat_with(|| {
        taken += 1;
        Blob { key: vec![1], data: vec![0; 10 << 10] }
    });
    tokio::select! {
        ended = Blob::save_all(&client, input) => panic!("{ended:?}"),
        arrived = eventually("the first arrives", || Ok(!server.take_calls()?.is_empty())) => arrived?,
    }
    assert!(taken * (10 << 10) <= 8 << 20, "{taken}");
    Ok(())
}

#[tokio::test]
async fn an_item_that_may_have_landed_is_sent_again_only_if_that_is_safe() -> Outcome {
    let cut_short = Status::resource_exhausted("after the first status");
    let first = proto::mutate_rows_response::Entry { index: 2, status: Some(Default::default()) };
    let first = proto::MutateRowsResponse { entries: vec![first], rate_limit_info: None };
    for (fault, is_unsure) in [
        (Fault::LoseReply, true),
        (Fault::Fail(Code::Unavailable), true),
        (Fault::FailEntries(vec![Code::DeadlineExceeded; 2]), true),
        (RawReply::grpc([first.encode_to_vec()], &cut_short).into(), true),
        (Fault::RefuseStream, false),
        (Fault::Fail(Code::ResourceExhausted), false),
        (Fault::FailEntries(vec![Code::ResourceExhausted; 2]), false),
    ] {
        let (server, client) = watched::<User>().await?;
        server.inject(Rpc::MutateRows, fault.clone())?;
        let items = [item("a", SERVER_TIME, "once"), item("b", 0, "again"), item("c", 0, "other")];
        let outcome = client.table("users")?.mutate_rows(items).await;
        let unknown = Vec::from_iter(is_unsure.then_some((0, ErrorKind::OutcomeUnknown)));
        assert_eq!(
            outcome.err().map(|error| failed(&error)).unwrap_or_default(),
            unknown,
            "{fault:?}"
        );
        let second = sent(server.take_calls()?)?[1].concat();
        assert_eq!(second.contains(&"once".into()), !is_unsure, "{fault:?}");
        assert!(second.contains(&"again".into()));
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_row_of_both_kinds_of_item_keeps_its_order_under_lost_replies() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let mut random = fastrand::Rng::with_seed(3);
    let is_once: Vec<_> = (0..120).map(|_| random.bool()).collect();
    server.inject_with(move |_| (random.u8(..3) == 0).then_some(Fault::LoseReply))?;
    let time = |number: usize| if is_once[number] { SERVER_TIME } else { 0 };
    let items = (0..120).map(|number| item("k", time(number), number));
    let error = client.table("users")?.mutate_rows(items).await.unwrap_err();
    assert!(
        failed(&error)
            .iter()
            .all(|&(index, kind)| is_once[index] && kind == ErrorKind::OutcomeUnknown)
    );

    let mut entries = Vec::<Vec<usize>>::new();
    for entry in sent(server.take_calls()?)?.concat() {
        let entry = entry.iter().map(|value| value.parse()).collect::<Result<Vec<usize>, _>>()?;
        if entries.last() == Some(&entry) {
            assert!(entry.iter().all(|&number| !is_once[number]), "{entry:?} was sent twice");
        } else {
            entries.push(entry);
        }
    }
    assert_eq!(entries.concat(), Vec::from_iter(0..120));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_job_of_items_that_go_once_stops_when_the_server_stays_down() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.inject_with(|_| Some(Fault::Fail(Code::Unavailable)))?;
    let items = (0..).map(|number: u32| item(&number.to_string(), SERVER_TIME, ""));
    let error = client.table("users")?.mutate_rows(items).await.unwrap_err();
    assert!(error.fatal().is_some() && error.consumed() < 10_000, "{error}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_add_carries_a_token_and_is_never_counted_twice() -> Outcome {
    #[derive(BigtableEntity, PartialEq)]
    #[bigtable(table = "totals", family = "t")]
    struct Total {
        #[row_key]
        id: u8,
        #[bigtable(sum)]
        count: bigtable_entity::Counter,
    }
    let (server, client) = simulated::<Total>().await?;
    let faults = [Fault::LoseReply, Fault::RefuseStream, Fault::Fail(Code::ResourceExhausted)];
    for fault in faults.into_iter().chain([Fault::FailEntries(vec![Code::ResourceExhausted])]) {
        server.inject(Rpc::MutateRows, fault)?;
    }
    let adds = (0..3000).map(|number| Total::update((number % 250) as u8).add(Total::COUNT, 1));
    let error = Total::upsert_all(&client, adds).await.unwrap_err();
    assert_eq!(error.failures().len(), 100);
    assert!(failed(&error).iter().all(|(_, kind)| *kind == ErrorKind::OutcomeUnknown));

    let rows = server.rows("totals").await?;
    assert_eq!(rows.len(), 250);
    assert!(rows.iter().all(|(_, cells)| cells[0].value == 12_i64.to_be_bytes()));
    for request in requests::<proto::MutateRowsRequest>(&server)? {
        assert!(request.entries.iter().all(|entry| entry.idempotency.is_some()));
    }
    Ok(())
}
