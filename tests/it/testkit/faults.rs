//! A test that does not test what it meant to fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{code, generated, set, write};
use crate::support::*;

fn complaint(server: TestServer) -> Option<String> {
    catch_unwind(AssertUnwindSafe(|| drop(server))).err()?.downcast().ok().map(|text| *text)
}

#[tokio::test]
async fn a_fault_that_never_fires_fails_the_test() -> Outcome {
    let server = TestServer::start().await?;
    server.inject(Rpc::MutateRows, Fault::LoseReply)?;
    generated(&server).await?.mutate_row(write("k", vec![set("profile", b"")])).await?;
    let complaint = complaint(server).ok_or("no panic")?;
    assert!(complaint.contains("LoseReply was injected for MutateRows"), "{complaint}");
    Ok(())
}

#[tokio::test]
async fn a_fault_that_cannot_apply_fails_the_test() -> Outcome {
    let server = TestServer::start().await?;
    let refused = server.inject(Rpc::MutateRow, Fault::ResetChunks);
    assert!(refused.is_err_and(|error| error.to_string().contains("only to ReadRows")));

    server.inject_with(|_| Some(Fault::FailEntries(vec![Code::Aborted])))?;
    generated(&server).await?.mutate_row(write("k", vec![set("profile", b"")])).await?;
    assert!(complaint(server).is_some_and(|text| text.contains("applies only to MutateRows")));
    Ok(())
}

#[tokio::test]
async fn a_waiting_fault_can_be_excused_and_never_hides_another_panic() -> Outcome {
    let server = TestServer::start().await?;
    server.inject(Rpc::ReadRows, Fault::Stall)?;
    server.clear_faults()?;
    assert_eq!(complaint(server), None);

    let server = TestServer::start().await?;
    server.inject(Rpc::ReadRows, Fault::Stall)?;
    let panic = catch_unwind(AssertUnwindSafe(move || {
        let _server = server;
        panic!("the test's own");
    }));
    assert!(panic.is_err_and(|payload| payload.downcast_ref() == Some(&"the test's own")));
    Ok(())
}

#[tokio::test]
async fn calls_cannot_be_taken_without_recording() -> Outcome {
    let server = TestServer::start().await?;
    assert!(server.take_calls().is_err_and(|error| error.to_string().contains("record_calls")));
    Ok(())
}

#[tokio::test]
async fn pings_are_unseen_until_a_test_asks() -> Outcome {
    let server = TestServer::start().await?;
    let mut generated = generated(&server).await?;
    let ping = proto::PingAndWarmRequest::default;
    server.record_calls()?;
    server.inject_with(|_| Some(Fault::Fail(Code::Internal)))?;
    assert_eq!(code(generated.ping_and_warm(ping()).await), Code::Ok);
    assert!(server.take_calls()?.is_empty());

    server.watch_pings()?;
    assert_eq!(code(generated.ping_and_warm(ping()).await), Code::Internal);
    assert!(!server.take_calls()?.is_empty());
    Ok(())
}
