//! Google's `cbt` tool as the other program.

use crate::support::*;

async fn cbt(server: &TestServer, arguments: &[&str]) -> std::io::Result<String> {
    let output = tokio::process::Command::new("cbt")
        .env("BIGTABLE_EMULATOR_HOST", server.address().to_string())
        // With all three given, it has no cause to look for real credentials.
        .args([
            "-project",
            TestServer::PROJECT,
            "-instance",
            TestServer::INSTANCE,
            "-creds",
            "unused",
        ])
        .args(arguments)
        .output()
        .await?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

#[tokio::test]
async fn each_reads_what_the_other_wrote() -> Outcome {
    let Some(server) = emulator().await? else { return Ok(()) };
    let client = ready::<User>(&server).await?;
    for email in ["old@example.com", "new@example.com"] {
        user("ada", email).save(&client).await?;
        server.advance(millis(1));
    }
    let row = match cbt(&server, &["lookup", "users", "ada"]).await {
        Err(_) if std::env::var_os("REQUIRE_EMULATOR").is_none() => {
            eprintln!("skipped: cbt is not installed");
            return Ok(());
        }
        row => row?,
    };
    assert_eq!(
        (row.matches("profile:email").count(), row.matches("profile:plan").count()),
        (1, 2),
        "{row}"
    );
    assert!(row.contains("\"new@example.com\""), "{row}");

    cbt(&server, &["set", "users", "grace", "profile:email=g@example.com", "profile:plan=free"])
        .await?;
    assert_eq!(User::load(&client, "grace").await?, Some(user("grace", "g@example.com")));
    Ok(())
}
