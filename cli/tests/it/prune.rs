//! `prune`, on a table that nobody else is using.

use prost::Message;

use crate::support::*;

on_both_servers!(
    only_the_named_columns_and_rows_change_and_only_with_apply,
    a_cell_at_timestamp_zero_goes_only_if_a_newer_one_is_there,
    any_name_is_pruned_and_no_other,
    aggregate_families_are_left_alone,
);

async fn only_the_named_columns_and_rows_change_and_only_with_apply(
    server: &TestServer,
) -> Result<()> {
    wasteful(server, 20).await?;
    let before = server.rows("users").await?;
    let output = run(server, "prune users --family f --column f:a --family f").await?;
    assert!(output.starts_with("Would delete 60 stale cells in 20 of 20 rows."), "{output}");
    assert_eq!(server.rows("users").await?, before);

    let output = run(server, "prune users --column f:a --prefix user#001 --apply").await?;
    assert_eq!(output, "Deleted 20 stale cells in 10 of 10 rows.\n");
    assert_eq!(times(server, "user#0009").await?, "f:a[50, 1, 0] f:b[60, 40]");
    assert_eq!(times(server, "user#0010").await?, "f:a[50] f:b[60, 40]");

    run(server, "prune users --column f:a --column f:b --apply").await?;
    assert_eq!(server.rows("users").await?, newest(before));
    Ok(())
}

async fn a_cell_at_timestamp_zero_goes_only_if_a_newer_one_is_there(
    server: &TestServer,
) -> Result<()> {
    let writer = Writer::create(server, "users", [("f", no_rule())]).await?;
    writer.write("k", [history("f", "only", [0]), history("f", "older", [0, 1])].concat()).await?;
    run(server, "prune users --family f --apply").await?;
    assert_eq!(times(server, "k").await?, "f:older[1] f:only[0]");
    Ok(())
}

async fn any_name_is_pruned_and_no_other(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "users", [("f", no_rule())]).await?;
    let long = "n".repeat(16_000) + ".*\0";
    let names = ["", "\0", ".*", "a", &long];
    writer.write("k", names.iter().flat_map(|name| history("f", name, [1, 2])).collect()).await?;
    let flags = ["f:", r"'f:\x00'", "'f:.*'", "f:a"];
    for flag in flags {
        let output = run(server, &format!("prune users --column {flag} --apply")).await?;
        assert_eq!(output, "Deleted 1 stale cell in 1 of 1 row.\n", "{flag}");
    }
    run(server, "prune users --family f --apply").await?;
    let cells = server.cells("users", "k").await?;
    assert_eq!(Vec::from_iter(cells.iter().map(|cell| cell.timestamp_micros)), [2000; 5]);
    Ok(())
}

async fn aggregate_families_are_left_alone(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "users", [("f", no_rule()), ("totals", sums())]).await?;
    let totals = vec![add("totals", "views", 1, 5), add("totals", "views", 2, 5)];
    writer.write("k", [history("f", "a", [1, 2]), totals].concat()).await?;
    assert!(run(server, "inspect users").await?.contains("would free 1 cell and"));

    let alone = command(server, "prune users --column totals:views --apply").output().await?;
    assert!(!alone.status.success() && String::from_utf8(alone.stderr)?.contains("aggregate"));
    run(server, "prune users --family f --family totals --apply").await?;
    assert_eq!(times(server, "k").await?, "f:a[2] totals:views[2, 1]");
    Ok(())
}

#[tokio::test]
async fn a_row_of_several_pages_takes_several_requests() -> Result<()> {
    let server = TestServer::start().await?;
    let writer =
        Writer::create(&server, "users", [("deep", no_rule()), ("wide", no_rule())]).await?;
    writer
        .write("k", [history("deep", "a", 0..45_000), history("deep", "b", [1, 2])].concat())
        .await?;
    let columns = (0..300).flat_map(|n| history("wide", format!("{n:0200}"), [1, 2]));
    writer.write("k", columns.collect()).await?;
    let before = server.rows("users").await?;
    let output = run(&server, "prune users --family deep --family wide --apply").await?;
    assert_eq!(output, "Deleted 45,300 stale cells in 1 of 1 row.\n");
    assert_eq!(server.rows("users").await?, newest(before));
    Ok(())
}

#[tokio::test]
async fn no_value_is_transferred_and_a_row_takes_one_request() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 10).await?;
    // A read that held one byte of a value would fail.
    server.limit_row_size(0)?;
    let inspected = command(&server, "inspect users").output().await?;
    assert_eq!(String::from_utf8(inspected.stderr)?.matches("too large").count(), 10);
    server.record_calls()?;
    run(&server, "prune users --family f --apply").await?;
    let writes = server.take_calls()?.into_iter().filter(|call| call.rpc == Rpc::CheckAndMutateRow);
    let deletes = |call: bigtable_entity_testkit::Call| {
        Ok(data::CheckAndMutateRowRequest::decode(call.message)?.true_mutations.len())
    };
    assert_eq!(writes.map(deletes).collect::<Result<Vec<_>>>()?, [2; 10]);
    Ok(())
}

#[tokio::test]
async fn the_rate_is_not_exceeded() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 11).await?;
    let start = std::time::Instant::now();
    run(&server, "prune users --family f --apply --rows-per-second 20").await?;
    assert!(start.elapsed().as_millis() >= 500);
    Ok(())
}

#[tokio::test]
async fn an_empty_prefix_is_refused() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 2).await?;
    let before = server.rows("users").await?;
    let output = command(&server, "prune users --family f --prefix '' --apply").output().await?;
    assert_eq!((output.status.code(), server.rows("users").await?), (Some(2), before));
    Ok(())
}
