//! Tables that Google's own tools wrote, on its emulator.

use tokio::process::Command;

use super::check;
use crate::support::*;

async fn cbt(server: &TestServer, line: &str) -> std::io::Result<()> {
    let output = Command::new("cbt")
        .env("BIGTABLE_EMULATOR_HOST", server.address().to_string())
        .env("HOME", env!("CARGO_TARGET_TMPDIR"))
        // With all three given, it has no cause to look for real credentials.
        .args([
            "-project",
            TestServer::PROJECT,
            "-instance",
            TestServer::INSTANCE,
            "-creds",
            "unused",
        ])
        .args(line.split(' '))
        .output()
        .await?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

#[tokio::test]
async fn a_table_that_cbt_wrote() -> Result<()> {
    let Some(server) = emulator().await? else { return Ok(()) };
    match cbt(&server, "createtable phones families=stats:maxversions=1,plan").await {
        Err(_) if may_skip() => return Ok(()),
        created => created?,
    }
    for line in [
        "phone#4c41#20240501 stats:connected=true stats:os-build=PQ2A stats:day=20240501 stats:gb=1.5 \
         stats:seen=1714564800000 stats:type=a stats:2fa=1 plan:name=basic",
        "phone#5c10#20240502 stats:connected=false stats:os-build=PQ2B stats:day=20240502 stats:gb=2 \
         stats:seen=1714651200123 stats:2fa=0 stats:apps=[\"maps\"] plan:name=pro plan:extra=yes",
    ] {
        cbt(&server, &format!("set phones {line}")).await?;
    }
    check!(&server, phones, Phone).map(drop)
}

#[tokio::test]
#[ignore = "needs Google's emulator, and in BIGTABLE_PYTHON a Python that has google-cloud-bigtable"]
async fn a_table_that_python_wrote() -> Result<()> {
    let server = TestServer::emulator().await?;
    Writer::create(&server, "orders", [("o", versions(1))]).await?;
    let mut python = Command::new(std::env::var("BIGTABLE_PYTHON")?);
    python
        .args(["tests/it/derive/orders.py", TestServer::PROJECT, TestServer::INSTANCE])
        .env("BIGTABLE_EMULATOR_HOST", server.address().to_string());
    succeeds(python).await?;
    check!(&server, orders, Order).map(drop)
}
