//! Settings, and what a wrong one gets.

use bigtable_entity_testkit::Status;
use tokio::process::Command;

use crate::support::*;

async fn fails(mut command: Command, words: &str) -> Result<()> {
    let output = command.output().await?;
    let message = String::from_utf8(output.stderr)?;
    assert!(!output.status.success() && output.stdout.is_empty(), "{message}");
    assert!(message.starts_with("error: ") && message.contains(words), "{message}");
    assert!(!message.trim_end().contains(char::is_control), "not one plain line: {message}");
    Ok(())
}

#[tokio::test]
async fn a_wrong_flag_table_or_family_gets_one_line() -> Result<()> {
    let server = TestServer::start().await?;
    Writer::create(&server, "users", [("f", no_rule())]).await?;
    for (line, words) in [
        ("inspect users --colour", "'--colour'"),
        ("inspect user", "no table `user` in the instance `test-instance`"),
        ("derive 'a b'", "not a valid table name"),
        ("derive users", "no rows"),
        ("prune users --apply", "--column"),
        ("prune users --column g:a", "no family `g`; its families are [f]"),
        ("prune users --family '\x1b[2J'", "no family"),
        ("inspect users --emulator localhost:port", "emulator address"),
    ] {
        fails(command(&server, line), words).await?;
    }
    fails(bare_command(&server, "inspect users"), "pass --project").await
}

#[tokio::test]
async fn refused_credentials_get_one_line_whatever_the_server_says() -> Result<()> {
    let server = TestServer::start().await?;
    let status = Status::unauthenticated("expired\n\x1b[2J");
    server.inject_with(move |_| Some(Fault::FailWith(status.clone())))?;
    fails(command(&server, "inspect users"), "gcloud auth application-default login").await
}

#[tokio::test]
async fn the_advice_for_multi_cluster_routing_works() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 1).await?;
    server.route_multi_cluster("")?;
    fails(command(&server, "prune users --family f --apply"), "pass --app-profile").await?;
    run(&server, "prune users --family f --apply --app-profile batch").await?;
    assert_eq!(times(&server, "user#0000").await?, "f:a[50] f:b[60]");
    Ok(())
}

#[tokio::test]
async fn cbtrc_gives_what_no_flag_does() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 2).await?;
    let home = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cbtrc-home");
    std::fs::create_dir_all(&home)?;
    std::fs::write(home.join(".cbtrc"), "project = test-project\ninstance = other\n")?;
    let at_home = |line| {
        let mut command = bare_command(&server, line);
        command.env("HOME", &home);
        command
    };
    fails(at_home("inspect users"), "the instance `other`").await?;
    assert!(succeeds(at_home("inspect users --instance test-instance")).await?.contains("2 rows"));
    Ok(())
}

#[tokio::test]
async fn a_reader_that_leaves_early_is_no_error() -> Result<()> {
    let server = TestServer::start().await?;
    wasteful(&server, 2).await?;
    let gate = Gate::default();
    server.inject(Rpc::GetTable, Fault::Hold(gate.clone()))?;
    let mut child = command(&server, "inspect users").spawn()?;
    drop(child.stdout.take());
    gate.open();
    assert!(child.wait_with_output().await?.status.success());
    Ok(())
}
