//! Bulk saves and deletes.

mod pace;
mod repeats;
mod trouble;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use bigtable_entity::{BulkError, Progress};
use bigtable_entity_testkit::Gate;
use futures::StreamExt;
use prost::Message;

use crate::support::*;

on_both_servers!(
    saves_and_deletes_many_rows,
    a_bad_entity_does_not_stop_the_rest,
    a_missing_table_stops_the_job
);

fn failed(error: &BulkError) -> Vec<(usize, ErrorKind)> {
    error.failures().iter().map(|failure| (failure.index, failure.error.kind())).collect()
}

fn endless() -> impl Iterator<Item = Reading> {
    (0..).map(|number| reading("t", number))
}

/// A server in simulated time that has `E`'s table and records calls from here on.
pub async fn simulated<E: BigtableEntity>() -> Outcome<(TestServer, Client)> {
    let server = TestServer::start_paused().await?;
    let client = ready::<E>(&server).await?;
    server.record_calls()?;
    Ok((server, client))
}

pub fn mentions(call: &Call, word: &str) -> bool {
    call.message.windows(word.len()).any(|bytes| bytes == word.as_bytes())
}

fn users(ids: &str) -> Vec<User> {
    ids.chars().map(|id| user(&id.to_string(), "x")).collect()
}

/// Each request's keys, run together.
fn batches(server: &TestServer) -> Outcome<Vec<String>> {
    let keys = |request: proto::MutateRowsRequest| {
        request.entries.iter().map(|entry| entry.row_key.escape_ascii().to_string()).collect()
    };
    Ok(requests(server)?.into_iter().map(keys).collect())
}

async fn saves_and_deletes_many_rows(server: &TestServer) -> Outcome {
    let (client, all) = (ready::<Reading>(server).await?, readings("t", 0..1234));
    Reading::save_all(&client, &all).await?;
    let mut reports = Vec::new();
    Reading::save_stream(&client, futures::stream::iter(all.clone()))
        .on_progress(|progress| reports.push(progress))
        .await?;
    assert!(matches!(
        reports[..],
        [_, .., Progress { consumed: 1234, written: 1234, failed: 0, .. }]
    ));
    assert!(reports.is_sorted_by_key(|progress| progress.written));
    assert_eq!(collect(Reading::scan(&client)).await?, all);
    assert!(server.rows("readings").await?.iter().all(|(_, cells)| cells.len() == 2));

    Reading::delete_rows(&client, (2..1234).map(|number| ("t", number))).await?;
    assert_eq!(collect(Reading::scan(&client)).await?, all[..2]);
    Ok(())
}

async fn a_bad_entity_does_not_stop_the_rest(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let error =
        User::save_all(&client, ["a", "", "b", ""].map(|id| user(id, "x"))).await.unwrap_err();
    assert_eq!(failed(&error), [(1, ErrorKind::InvalidInput), (3, ErrorKind::InvalidInput)]);
    assert!(error.consumed() == 4 && error.fatal().is_none());
    fails(Err::<(), _>(error.into()), ErrorKind::InvalidInput, &["2 of 4", "index 1", "empty"]);
    assert_eq!(row_keys(server, "users").await?, ["a", "b"]);
    Ok(())
}

async fn a_missing_table_stops_the_job(server: &TestServer) -> Outcome {
    let error = Reading::save_all(&server.client(), endless()).await.unwrap_err();
    assert_eq!(error.fatal().map(Error::kind), Some(ErrorKind::MissingTable));
    assert!(error.consumed() <= 1100);
    assert_eq!(
        failed(&error),
        Vec::from_iter((0..error.consumed()).map(|index| (index, ErrorKind::MissingTable)))
    );
    Ok(())
}

#[tokio::test]
async fn retries_only_the_entries_that_need_it() -> Outcome {
    let (server, client) = watched::<User>().await?;
    server.inject(
        Rpc::MutateRows,
        Fault::FailEntries(vec![
            Code::Ok,
            Code::Unavailable,
            Code::InvalidArgument,
            Code::DeadlineExceeded,
        ]),
    )?;
    // These indexes are into the second attempt.
    server.inject(Rpc::MutateRows, Fault::FailEntries(vec![Code::Ok, Code::Internal]))?;
    let error = User::save_all(&client, users("abcde")).await.unwrap_err();
    assert_eq!(failed(&error), [(2, ErrorKind::InvalidInput), (3, ErrorKind::Service)]);
    assert_eq!(batches(&server)?, ["abcde", "bd"]);
    assert_eq!(row_keys(&server, "users").await?, ["a", "b", "e"]);
    Ok(())
}

#[tokio::test]
async fn an_entry_without_a_status_has_not_succeeded() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let entry = |index, status| proto::mutate_rows_response::Entry { index, status };
    let later = crate::retries::retry_after(Code::ResourceExhausted, millis(1))?;
    let entries = vec![entry(0, Some(Default::default())), entry(1, None), entry(2, Some(later))];
    let mut reply = RawReply::grpc(
        [proto::MutateRowsResponse { entries, ..Default::default() }.encode_to_vec()],
        &Status::ok(""),
    );
    reply.headers.insert("x-goog-cbt-cookie-routing", "here".parse()?);
    server.inject(Rpc::MutateRows, reply)?;
    // The embedded server answers for the last entry first.
    server.inject(Rpc::MutateRows, Fault::CutStream(1))?;
    server.inject(Rpc::MutateRows, Fault::CutStream(2))?;
    server.inject_with(|call| {
        header(call, "x-goog-cbt-cookie-routing").is_none().then_some(Fault::Fail(Code::Internal))
    })?;
    User::save_all(&client, users("abcd")).await?;
    let calls = server.take_calls()?;
    assert_eq!(header(&calls[1], "x-goog-cbt-cookie-routing"), Some("here"));
    let sizes = calls
        .into_iter()
        .map(|call| Ok(proto::MutateRowsRequest::decode(call.message)?.entries.len()));
    assert_eq!(sizes.collect::<Outcome<Vec<_>>>()?, [4, 3, 2]);
    Ok(())
}

#[tokio::test]
async fn finds_the_entries_that_fail_a_whole_request() -> Outcome {
    for (code, kind) in [
        (Code::InvalidArgument, ErrorKind::InvalidInput),
        (Code::FailedPrecondition, ErrorKind::Service),
    ] {
        let (server, client) = watched::<User>().await?;
        server.inject_with(move |call| mentions(call, "poison").then_some(Fault::Fail(code)))?;
        let is_bad = |number: &usize| number % 50 == 37;
        let all = (0..2500)
            .map(|number| user(&number.to_string(), if is_bad(&number) { "poison" } else { "x" }));
        let error = User::save_all(&client, all).await.unwrap_err();
        assert_eq!(failed(&error), Vec::from_iter((0..2500).filter(is_bad).map(|at| (at, kind))));
        assert_eq!(server.rows("users").await?.len(), 2450);
    }
    Ok(())
}

#[tokio::test]
async fn a_server_that_refuses_every_row_stops_the_job() -> Outcome {
    let (server, client) = watched::<Reading>().await?;
    server.inject_with(|_| Some(Fault::Fail(Code::InvalidArgument)))?;
    let error = Reading::save_all(&client, endless()).concurrency(1).await.unwrap_err();
    assert!(error.fatal().is_some() && error.failures().len() == error.consumed());
    // It halves its way down to 33 single rows, and no further.
    let sizes: Vec<_> = server.take_calls()?.iter().map(Call::rows).collect();
    assert_eq!(sizes.iter().filter(|size| **size == 1).count(), 33);
    assert!(sizes.len() <= 2 * 33 + 7, "{sizes:?}");
    Ok(())
}

#[tokio::test]
async fn endless_bad_input_lets_other_work_run() -> Outcome {
    let (_server, client) = watched::<Reading>().await?;
    let mut failed = 0;
    let job = Reading::save_all(&client, (0..).map(|number| reading("a#b", number)))
        .on_progress(|progress| failed = progress.failed);
    assert!(futures::FutureExt::now_or_never(job).is_none());
    assert!(failed > 0);
    Ok(())
}

#[tokio::test]
async fn splits_by_entries_bytes_and_mutations() -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "maps", family = "m")]
    struct Map {
        #[row_key]
        id: u8,
        #[bigtable(columns)]
        entries: BTreeMap<u32, u8>,
    }
    let (server, client) = watched::<Blob>().await?;
    let sizes = |server| {
        Outcome::Ok(
            requests::<proto::MutateRowsRequest>(server)?
                .iter()
                .map(|request| request.entries.len())
                .collect::<Vec<_>>(),
        )
    };
    let blobs = |count: u8, size: usize| {
        (1..=count).map(move |key| Blob { key: vec![key], data: vec![0; size] })
    };
    Blob::save_all(&client, blobs(0, 0)).await?;
    Blob::save_all(&client, blobs(250, 1)).await?;
    assert_eq!(sizes(&server)?, [100, 100, 50]);
    Blob::save_all(&client, blobs(4, 50 << 10)).await?;
    Blob::save_all(&client, blobs(2, 5 << 20)).await?;
    assert_eq!(sizes(&server)?, [2, 2, 1, 1]);

    Map::ensure_table(&client).await?;
    server.take_calls()?;
    let maps = [(1, 60_000), (2, 100_000), (3, 60_000)]
        .map(|(id, size)| Map { id, entries: (0..size).map(|name| (name, 0)).collect() });
    let error = Map::save_all(&client, maps).await.unwrap_err();
    assert!(
        failed(&error) == [(1, ErrorKind::InvalidInput)]
            && error.to_string().contains("100,000 mutations")
    );
    assert_eq!(sizes(&server)?, [1, 1]);
    Ok(())
}

#[tokio::test]
async fn takes_input_only_as_fast_as_the_server_takes_rows() -> Outcome {
    let ((server, client), gate, taken) =
        (watched::<Reading>().await?, Gate::default(), AtomicUsize::new(0));
    let held = gate.clone();
    server.inject_with(move |_| Some(Fault::Hold(held.clone())))?;
    let input = futures::stream::iter(0..5000).map(|number| reading("t", number)).inspect(|_| {
        taken.fetch_add(1, Ordering::Relaxed);
    });
    let watch = async {
        eventually("ten batches arrive", || Ok(server.open_calls()? == 10)).await?;
        assert_eq!(taken.load(Ordering::Relaxed), 1100);
        gate.open();
        Outcome::Ok(())
    };
    let (saved, watched) = tokio::join!(Reading::save_stream(&client, input), watch);
    watched.and(saved.map_err(Into::into))?;
    assert_eq!(server.rows("readings").await?.len(), 5000);
    Ok(())
}

#[tokio::test]
async fn a_slow_stream_is_written_as_it_comes() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    let (report, mut written) = tokio::sync::watch::channel(0);
    let input = futures::stream::poll_fn(move |cx| receiver.poll_recv(cx));
    let job = tokio::spawn(
        User::save_stream(&client, input)
            .on_progress(move |progress| report.send_modify(|count| *count = progress.written)),
    );
    for (count, user) in (1..).zip(users("abc")) {
        sender.send(user).await?;
        written.wait_for(|written| *written == count).await?;
        assert_eq!(server.rows("users").await?.len(), count);
    }
    drop(sender);
    Ok(job.await??)
}
