//! Retries, deadlines and headers, as the server sees them.

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use base64::Engine;
use bigtable_proto::google::rpc;
use parking_lot::Mutex;
use prost::Message;
use tokio::time::Instant;

use crate::support::*;

/// A status whose `RetryInfo` asks for this delay.
pub fn retry_after(code: Code, delay: Duration) -> Outcome<rpc::Status> {
    let value = rpc::RetryInfo { retry_delay: Some(delay.try_into()?) }.encode_to_vec();
    let detail =
        prost_types::Any { type_url: "type.googleapis.com/google.rpc.RetryInfo".into(), value };
    Ok(rpc::Status { code: code.into(), message: "later".into(), details: vec![detail] })
}

fn fail_with(status: &rpc::Status) -> Fault {
    Fault::FailWith(Status::with_details(
        status.code.into(),
        &status.message,
        status.encode_to_vec().into(),
    ))
}

#[tokio::test]
async fn retries_what_is_transient_and_nothing_else() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let codes = (1..=16).map(Code::from_i32).map(|code| {
        let transient = matches!(code, Code::Unavailable | Code::DeadlineExceeded);
        (Fault::Fail(code), transient || matches!(code, Code::Aborted | Code::Cancelled), transient)
    });
    let proxy =
        Fault::FailWith(Status::internal("stream terminated by RST_STREAM with error code: 2"));
    let auth_backend =
        Fault::FailWith(Status::internal("Authentication backend internal server error"));
    let gateway = RawReply { status: http::StatusCode::BAD_GATEWAY, ..RawReply::default() };
    let breaks = [
        Fault::ResetStream,
        Fault::RefuseStream,
        Fault::LoseReply,
        Fault::DropConnection,
        Fault::GoAway,
        proxy,
        auth_backend,
        gateway.into(),
    ];

    for (fault, read_retried, write_retried) in codes.chain(breaks.map(|fault| (fault, true, true)))
    {
        server.inject(Rpc::ReadRows, fault.clone())?;
        assert_eq!(User::load(&client, "ada").await.is_ok(), read_retried, "{fault:?}");
        assert_eq!(server.take_calls()?.len(), 1 + usize::from(read_retried), "{fault:?}");

        server.inject(Rpc::MutateRow, fault.clone())?;
        assert_eq!(user("ada", "a").save(&client).await.is_ok(), write_retried, "{fault:?}");
        let calls = server.take_calls()?;
        assert_eq!(calls.len(), 1 + usize::from(write_retried), "{fault:?}");
        assert!(
            calls.iter().all(|call| call.message == calls[0].message),
            "a retry sends the same bytes"
        );
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn backoff_starts_at_10_ms_and_doubles_up_to_a_second() -> Outcome {
    let (server, client) = crate::network::simulated::<User>().await?;
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let seen = arrivals.clone();
    server.inject_with(move |_| {
        seen.lock().push(Instant::now());
        (seen.lock().len() <= 10).then_some(Fault::Fail(Code::Aborted))
    })?;
    User::load(&client, "ada").await?;
    let gaps: Vec<_> = arrivals.lock().windows(2).map(|pair| pair[1] - pair[0]).collect();
    let delays = [10, 20, 40, 80, 160, 320, 640, 1000, 1000, 1000];
    // Jitter takes off up to half, and the round trip adds a few milliseconds.
    let fits =
        |(gap, delay): (&Duration, u64)| (millis(delay / 2)..=millis(delay + 5)).contains(gap);
    assert!(gaps.len() == 10 && gaps.iter().zip(delays).all(fits), "{gaps:?}");
    Ok(())
}

#[tokio::test]
async fn retry_info_sets_the_delay_and_the_code_within_the_deadline() -> Outcome {
    let (server, client) = watched::<User>().await?;
    server
        .inject(Rpc::MutateRow, fail_with(&retry_after(Code::ResourceExhausted, millis(200))?))?;
    let start = Instant::now();
    user("ada", "a").save(&client).await?;
    assert!(start.elapsed() >= millis(200));
    assert_eq!(server.take_calls()?.len(), 2);

    for too_long in [Duration::from_secs(61), Duration::from_secs(i64::MAX as u64)] {
        server.inject(Rpc::ReadRows, fail_with(&retry_after(Code::Unavailable, too_long)?))?;
        fails(User::load(&client, "ada").await, ErrorKind::Unavailable, &["later"]);
        assert_eq!(server.take_calls()?.len(), 1);
    }

    server
        .inject(Rpc::CheckAndMutateRow, fail_with(&retry_after(Code::Unavailable, millis(1))?))?;
    fails(user("new", "a").create(&client).await, ErrorKind::OutcomeUnknown, &[]);
    assert_eq!(server.take_calls()?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn cookies_are_echoed_within_one_operation_until_replaced() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let with_cookie = |name: &'static str, value: &str| -> Outcome<Status> {
        let mut status = Status::unavailable("moved");
        status.metadata_mut().insert(name, value.parse()?);
        Ok(status)
    };
    let mut both =
        RawReply::grpc([Vec::new()], &with_cookie("x-goog-cbt-cookie-routing", "trailer")?);
    both.headers.insert("x-goog-cbt-cookie-other", "header".parse()?);
    both.headers.insert("x-goog-unrelated", "no".parse()?);
    server.inject(Rpc::ReadRows, both)?;
    server.inject(Rpc::ReadRows, Fault::ResetStream)?;
    server.inject(
        Rpc::ReadRows,
        Fault::FailWith(with_cookie("x-goog-cbt-cookie-routing", "newer")?),
    )?;
    User::load(&client, "ada").await?;
    User::load(&client, "ada").await?;

    let calls = server.take_calls()?;
    let cookies: Vec<_> = calls
        .iter()
        .map(|call| {
            ["routing", "other"].map(|name| header(call, &format!("x-goog-cbt-cookie-{name}")))
        })
        .collect();
    let first = [Some("trailer"), Some("header")];
    assert_eq!(
        cookies,
        [[None, None], first, first, [Some("newer"), Some("header")], [None, None]]
    );
    assert!(calls.iter().all(|call| header(call, "x-goog-unrelated").is_none()));
    Ok(())
}

#[tokio::test]
async fn every_call_carries_the_headers_and_the_app_profile() -> Outcome {
    let server = TestServer::start().await?;
    server.record_calls()?;
    let client = server.client_builder().app_profile("a&b=c").connect().await?;
    WebPage::ensure_table(&client).await?;
    let page = WebPage { url: "u".into(), title: "t".into(), visits: 0.into() };
    page.create(&client).await?;
    page.save(&client).await?;
    WebPage::save_all(&client, [&page]).await?;
    WebPage::load(&client, "u").await?;
    WebPage::increment(&client, "u", WebPage::VISITS, 1).await?;
    WebPage::scan(&client).shards().await?;

    let instance = "projects%2Ftest-project%2Finstances%2Ftest-instance";
    let calls = server.take_calls()?;
    assert_eq!(calls.len(), 8);
    for call in calls {
        macro_rules! profile {
            ($request:ident) => {{
                assert_eq!(proto::$request::decode(call.message.clone())?.app_profile_id, "a&b=c");
                format!("table_name={instance}%2Ftables%2Fpages&app_profile_id=a%26b%3Dc")
            }};
        }
        let routing = match call.rpc {
            Rpc::GetTable => format!("name={instance}%2Ftables%2Fpages"),
            Rpc::CreateTable => format!("parent={instance}"),
            Rpc::CheckAndMutateRow => profile!(CheckAndMutateRowRequest),
            Rpc::MutateRow => profile!(MutateRowRequest),
            Rpc::MutateRows => profile!(MutateRowsRequest),
            Rpc::ReadRows => profile!(ReadRowsRequest),
            Rpc::ReadModifyWriteRow => profile!(ReadModifyWriteRowRequest),
            _ => profile!(SampleRowKeysRequest),
        };
        assert_eq!(header(&call, "x-goog-request-params"), Some(routing.as_str()));
        assert!(
            header(&call, "user-agent").is_some_and(|agent| agent.starts_with("bigtable-entity/"))
        );
        assert!(
            header(&call, "grpc-timeout").is_some() && header(&call, "authorization").is_none()
        );

        let features = header(&call, "bigtable-features").ok_or("no features")?;
        let flags = proto::FeatureFlags::decode(
            &base64::engine::general_purpose::URL_SAFE.decode(features)?[..],
        )?;
        let wanted = proto::FeatureFlags {
            reverse_scans: true,
            last_scanned_row_responses: true,
            routing_cookie: true,
            retry_info: true,
            ..Default::default()
        };
        assert!(flags == wanted && features.ends_with('='));
    }
    Ok(())
}

#[tokio::test]
async fn deadlines_are_sent_to_the_server() -> Outcome {
    let (server, client) = watched::<User>().await?;
    user("ada", "a").save(&client).await?;
    User::load(&client, "ada").await?;
    User::load(&client.with_timeout(Duration::from_secs(7)), "ada").await?;
    collect(User::scan(&client)).await?;
    user("ada", "a").save(&client.with_timeout(Duration::MAX)).await?;

    let calls = server.take_calls()?;
    for (call, seconds) in calls.iter().zip([60, 60, 7, 1800]) {
        let told: u64 = header(call, "grpc-timeout")
            .and_then(|text| text.strip_suffix('m'))
            .ok_or("no timeout")?
            .parse()?;
        assert!((seconds * 500..=seconds * 1000).contains(&told), "{told} ms for {seconds} s");
    }
    assert!(
        header(&calls[4], "grpc-timeout")
            .is_some_and(|text| text.len() <= 9 && text.ends_with('S'))
    );

    fails(
        user("ada", "a").save(&client.with_timeout(Duration::ZERO)).await,
        ErrorKind::Timeout,
        &[],
    );
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}

#[tokio::test]
async fn an_outage_is_not_met_with_a_storm() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let attempts = Arc::new(AtomicUsize::new(0));
    let counted = attempts.clone();
    server.inject_with(move |_| {
        counted.fetch_add(1, Ordering::Relaxed);
        Some(Fault::Fail(Code::Unavailable))
    })?;

    let (start, hurried) = (Instant::now(), client.with_timeout(millis(1000)));
    let results = futures::future::join_all((0..300).map(|_| User::load(&hurried, "ada"))).await;
    assert!(results.iter().all(Result::is_err));
    // Each call alone would retry six times or more.
    let allowed = 300 + 100 + 1 + start.elapsed().as_millis() as usize / 100;
    assert!(attempts.load(Ordering::Relaxed) <= allowed, "{attempts:?} attempts");

    server.inject_with(|_| None)?;
    server.inject(Rpc::ReadRows, Fault::Fail(Code::Unavailable))?;
    assert_eq!(User::load(&client, "ada").await?, None);
    Ok(())
}

/// The stated exception to "a load gives what was saved".
#[tokio::test]
async fn an_abandoned_save_can_land_late_unless_there_is_a_revision() -> Outcome {
    let (server, client) = watched::<User>().await?;
    Account::ensure_table(&client).await?;
    let mut current = account("ada", 0);
    current.save_checked(&client).await?;

    let gate = bigtable_entity_testkit::Gate::default();
    server.inject(Rpc::CheckAndMutateRow, Fault::Hold(gate.clone()))?;
    server.inject(Rpc::MutateRow, Fault::Hold(gate.clone()))?;
    let mut late = Account { balance: 1, ..current.clone() };
    tokio::select! {
        _ = futures::future::join(late.save_checked(&client), user("ada", "late").save(&client)) => panic!("the calls are held"),
        held = eventually("both calls arrive", || Ok(server.open_calls()? == 2)) => held?,
    }
    current.balance = 2;
    current.save_checked(&client).await?;
    user("ada", "acknowledged").save(&client).await?;

    gate.open();
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "late")));
    assert_eq!(Account::load(&client, "ada").await?, Some(current));
    Ok(())
}

#[tokio::test]
async fn errors_say_what_to_do() -> Outcome {
    #[derive(BigtableEntity, Debug)]
    #[bigtable(table = "users", family = "absent")]
    struct Elsewhere {
        #[row_key]
        id: u8,
        value: u8,
    }
    for server in [Some(TestServer::start().await?), emulator().await?].into_iter().flatten() {
        let client = server.client();
        let missing = fails(
            User::load(&client, "ada").await,
            ErrorKind::MissingTable,
            &["`users`", "ensure_table"],
        );
        assert_eq!(
            missing.source().and_then(|source| source.downcast_ref()).map(Status::code),
            Some(Code::NotFound)
        );

        User::ensure_table(&client).await?;
        let elsewhere = Elsewhere { id: 1, value: 1 };
        fails(elsewhere.save(&client).await, ErrorKind::MissingFamily, &["ensure_table"]);
        fails(elsewhere.create(&client).await, ErrorKind::MissingFamily, &[]);
        fails(
            Elsewhere::save_all(&client, [elsewhere]).await.map_err(Error::from),
            ErrorKind::MissingFamily,
            &[],
        );
    }

    let (server, client) = watched::<User>().await?;
    fails(Elsewhere::load(&client, 1).await, ErrorKind::MissingFamily, &[]);
    server.inject_with(|_| Some(Fault::Fail(Code::PermissionDenied)))?;
    fails(User::load(&client, "ada").await, ErrorKind::PermissionDenied, &["roles/bigtable.user"]);
    fails(
        User::check_table(&client).await,
        ErrorKind::PermissionDenied,
        &["roles/bigtable.reader"],
    );
    server.inject(Rpc::GetTable, Fault::Fail(Code::NotFound))?;
    fails(
        User::ensure_table(&client).await,
        ErrorKind::PermissionDenied,
        &["roles/bigtable.admin"],
    );
    server.inject(Rpc::ReadRows, Fault::Fail(Code::Unauthenticated))?;
    fails(User::load(&client, "ada").await, ErrorKind::Credentials, &["gcloud auth"]);
    Ok(())
}
