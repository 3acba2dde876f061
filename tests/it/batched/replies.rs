//! Replies that treat the entries of one request differently.

use bigtable_entity_testkit::Link;
use futures::future::join_all;
use prost::Message;
use proto::mutate_rows_response::Entry;

use crate::bulk::simulated;
use crate::support::*;

#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    delay: Option<prost_types::Duration>,
}

fn entry(index: i64, code: Code, message: &str, retry_seconds: Option<i64>) -> Entry {
    let mut entry = Entry { index, status: None };
    let status = entry.status.get_or_insert_default();
    (status.code, status.message) = (code.into(), message.into());
    status.details.extend(retry_seconds.map(|seconds| prost_types::Any {
        type_url: "type.googleapis.com/google.rpc.RetryInfo".into(),
        value:
            RetryInfo { delay: Some(prost_types::Duration { seconds, nanos: 0 }) }.encode_to_vec(),
    }));
    entry
}

/// A response for each entry, and then this status.
fn reply<const N: usize>(entries: [Entry; N], end: &Status) -> RawReply {
    let response = |entry| proto::MutateRowsResponse { entries: vec![entry], ..Default::default() };
    RawReply::grpc(entries.map(|entry| response(entry).encode_to_vec()), end)
}

#[tokio::test(start_paused = true)]
async fn a_delay_that_one_save_cannot_wait_for_fails_only_that_save() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let entries =
        [entry(0, Code::ResourceExhausted, "hot", Some(5)), entry(1, Code::Unavailable, "", None)];
    server.inject(Rpc::MutateRows, reply(entries, &Status::ok("")))?;
    let client = client.batched().with_timeout(millis(2000));
    let (hot, other) = tokio::join!(user("a", "x").save(&client), user("b", "x").save(&client));
    fails(hot, ErrorKind::Overloaded, &["hot"]);
    Ok(other?)
}

#[tokio::test(start_paused = true)]
async fn a_written_save_does_not_wait_for_its_companions_status() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    server.set_link(Link::default().bytes_per_second(20_000))?;
    let entries = [entry(0, Code::Ok, "", None), entry(1, Code::Ok, &"x".repeat(100_000), None)];
    server.inject(Rpc::MutateRows, reply(entries, &Status::ok("")))?;
    let (hasty, patient) = (client.batched().with_timeout(millis(2000)), client.batched());
    tokio::try_join!(user("a", "x").save(&hasty), user("b", "x").save(&patient))?;
    assert_eq!(super::sizes(&server, Rpc::MutateRows)?, [2]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_overloaded_read_is_not_sent_again_for_each_load() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.inject(Rpc::ReadRows, Fault::Fail(Code::ResourceExhausted))?;
    let client = client.batched();
    for loaded in join_all((0..100).map(|number| Reading::load(&client, ("t", number)))).await {
        fails(loaded, ErrorKind::Overloaded, &[]);
    }
    assert_eq!(super::sizes(&server, Rpc::ReadRows)?, [100]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_refusal_after_some_writes_leaves_the_others_unknown() -> Outcome {
    let (server, client) = simulated::<User>().await?;
    let cell = proto::mutation::SetCell {
        family_name: "profile".into(),
        timestamp_micros: -1,
        ..Default::default()
    };
    let once = vec![proto::Mutation { mutation: Some(proto::mutation::Mutation::SetCell(cell)) }];
    for end in
        [Status::unauthenticated(""), Status::permission_denied(""), Status::resource_exhausted("")]
    {
        server.inject(Rpc::MutateRows, reply([entry(0, Code::Ok, "", None)], &end))?;
        let written =
            client.table("users")?.mutate_rows(["a", "b"].map(|key| (key, once.clone()))).await;
        let error = written.err().ok_or("it succeeded")?;
        let kinds: Vec<_> = error.failures().iter().map(|failure| failure.error.kind()).collect();
        assert_eq!(kinds, [ErrorKind::OutcomeUnknown]);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn replies_that_write_nothing_earn_no_retries() -> Outcome {
    let (server, client) = simulated::<Reading>().await?;
    server.inject_with(|call| Some(Fault::FailEntries(vec![Code::Unavailable; call.rows()])))?;
    let client = client.batched().with_timeout(millis(5000));
    let save = async |number: i64| {
        tokio::time::sleep(millis(number.unsigned_abs() * 5)).await;
        reading("t", number).save(&client).await
    };
    assert!(join_all((0..200).map(save)).await.iter().all(Result::is_err));
    let requests = super::sizes(&server, Rpc::MutateRows)?.len();
    assert!(requests <= 400, "{requests}");
    Ok(())
}
