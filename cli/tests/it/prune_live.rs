//! `prune` beside writers, faults and interruptions.

use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use tokio::process::Child;
use tokio::sync::Notify;

use crate::support::*;

const PRUNE: &str = "prune users --family f --apply";

/// Starts the command, and returns once its write to this row has come and met the fault.
async fn start_until(server: &TestServer, key: &'static str, fault: Fault) -> Result<Child> {
    let arrived = Arc::new(Notify::new());
    let tell = arrived.clone();
    server.inject_with(move |call| {
        let write = (call.rpc == Rpc::CheckAndMutateRow).then(|| call.message.clone())?;
        (data::CheckAndMutateRowRequest::decode(write).ok()?.row_key == key.as_bytes()).then(|| {
            tell.notify_one();
            fault.clone()
        })
    })?;
    let child = command(server, PRUNE).spawn()?;
    tokio::time::timeout(Duration::from_secs(120), arrived.notified()).await?;
    Ok(child)
}

#[tokio::test]
async fn a_column_that_is_replaced_after_it_was_read_keeps_its_cell() -> Result<()> {
    for millis in [0, 1, 49, 50, 51] {
        let server = TestServer::start().await?;
        let writer = wasteful(&server, 1).await?;
        let gate = Gate::default();
        let child = start_until(&server, "user#0000", Fault::Hold(gate.clone())).await?;
        writer.write("user#0000", vec![delete("f", "a"), set("f", "a", millis, "new")]).await?;
        gate.open();
        let output = child.wait_with_output().await?;
        assert!(output.status.success());
        assert_eq!(times(&server, "user#0000").await?, format!("f:a[{millis}] f:b[60]"));
        assert_eq!(String::from_utf8(output.stdout)?.contains("rewritten meanwhile"), millis < 50);
    }
    Ok(())
}

#[tokio::test]
async fn several_new_cells_in_one_column_do_not_vouch_for_another() -> Result<()> {
    let server = TestServer::start().await?;
    let writer = wasteful(&server, 1).await?;
    let gate = Gate::default();
    let child = start_until(&server, "user#0000", Fault::Hold(gate.clone())).await?;
    let replaced = vec![delete("f", "a"), set("f", "a", 1, "new"), set("f", "b", 70, "new")];
    writer.write("user#0000", replaced).await?;
    gate.open();
    assert!(child.wait_with_output().await?.status.success());
    assert_eq!(times(&server, "user#0000").await?, "f:a[1] f:b[70, 60]");
    Ok(())
}

#[tokio::test]
async fn no_newest_cell_is_lost_beside_slow_clocks_and_faults() -> Result<()> {
    let server = TestServer::start().await?;
    let writer = wasteful(&server, 200).await?;
    let mut expected = newest(server.rows("users").await?);
    let mut random = fastrand::Rng::with_seed(1);
    let (mut faults, mut reads) = (random.fork(), 0);
    server.inject_with(move |call| match call.rpc {
        Rpc::ReadRows => {
            reads += 1;
            (reads <= 3).then_some(Fault::CutStream(203))
        }
        Rpc::CheckAndMutateRow => {
            let some = [
                Fault::LoseReply,
                Fault::ResetStream,
                Fault::Fail(Code::Unavailable),
                Fault::Fail(Code::ResourceExhausted),
            ];
            some.get(faults.usize(..16)).cloned()
        }
        _ => None,
    })?;

    let mut child = command(&server, PRUNE).spawn()?;
    let mut writes = 0;
    while child.try_wait()?.is_none() {
        // `f:b` is written in even rows only, so the odd ones show that it is pruned meanwhile.
        let row = random.usize(..expected.len());
        let column = if row.is_multiple_of(2) { random.usize(..2) } else { 0 };
        let (name, millis) = (["a", "b"][column], [0, 1, 45, 55][random.usize(..4)]);
        let (key, cells) = &mut expected[row];
        writes += 1;
        cells[column] = Cell::new("f", name, millis * 1000, writes.to_string());
        writer
            .write(key, vec![delete("f", name), set("f", name, millis, writes.to_string())])
            .await?;
    }
    let output = child.wait_with_output().await?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(server.rows("users").await?, expected);
    Ok(())
}

/// Follows the last line of a stopped job, and checks that the table ends fully pruned.
async fn resume(server: &TestServer, child: Child, status: i32, expected: Rows) -> Result<String> {
    let output = child.wait_with_output().await?;
    let message = String::from_utf8(output.stderr)?;
    assert_eq!(output.status.code(), Some(status), "{message}");
    server.clear_faults()?;
    assert_ne!(server.rows("users").await?, expected);

    let line = message.lines().last().and_then(|line| line.strip_prefix("  bigtable-entity "));
    assert!(message.contains(&format!("--emulator {}", server.address())), "{message}");
    let output = succeeds(bare_command(server, line.unwrap_or(&message))).await?;
    assert_eq!(server.rows("users").await?, expected);
    Ok(output)
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupted_job_resumes_from_its_first_unfinished_row() -> Result<()> {
    for signal in ["-INT", "-TERM"] {
        let server = TestServer::start().await?;
        wasteful(&server, 200).await?;
        let expected = newest(server.rows("users").await?);
        let child = start_until(&server, "user#0120", Fault::Stall).await?;
        let id = child.id().map(|id| id.to_string());
        assert!(
            tokio::process::Command::new("kill").arg(signal).args(id).status().await?.success()
        );
        let output = resume(&server, child, 130, expected).await?;
        assert!(!output.contains("of 200 rows"), "{output}");
    }
    Ok(())
}

#[tokio::test]
async fn a_job_that_fails_says_how_to_resume() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 200).await?;
    let expected = newest(server.rows("users").await?);
    let child = start_until(&server, "user#0120", Fault::Fail(Code::PermissionDenied)).await?;
    assert!(resume(&server, child, 1, expected).await?.contains("of 80 rows"));
    Ok(())
}
