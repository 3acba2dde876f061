//! Google's Python client as the other program.

use crate::stored_format::{Everything, everything};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Google's emulator, and in BIGTABLE_PYTHON a Python that has google-cloud-bigtable"]
async fn each_reads_every_form_that_the_other_wrote() -> Outcome {
    let server = TestServer::emulator().await?;
    let client = ready::<Everything>(&server).await?;
    everything("rust")?.save(&client).await?;
    Everything::increment(&client, "rust", Everything::COUNTER, 3).await?;

    let output = tokio::process::Command::new(std::env::var("BIGTABLE_PYTHON")?)
        .args(["python_client.py", TestServer::PROJECT, TestServer::INSTANCE])
        .env("BIGTABLE_EMULATOR_HOST", server.address().to_string())
        .output()
        .await?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(Everything::load(&client, "python").await?, Some(everything("python")?));
    Ok(())
}
