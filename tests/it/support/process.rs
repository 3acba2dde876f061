//! Runs a test in a process of its own, since the environment and memory belong to a process.

use std::process::Command;

use super::Outcome;

const MARK: &str = "BIGTABLE_ENTITY_TEST_CHILD";

/// In a test's own process, what its parent passed.
pub fn argument() -> Option<String> {
    std::env::var(MARK).ok()
}

/// Runs the calling test again with only these Google settings, and asserts that it passes.
pub async fn rerun(argument: &str, variables: &[(&str, &str)]) -> Outcome {
    let thread = std::thread::current();
    let test = thread.name().ok_or("a test's thread has its name")?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args([test, "--exact", "--include-ignored", "--nocapture"])
        .env(MARK, argument)
        .env_remove("BIGTABLE_EMULATOR_HOST");
    // Should default credentials ever be looked up, this stops short of any metadata server.
    command.env("GOOGLE_APPLICATION_CREDENTIALS", "no-such-credentials.json");
    // Nothing may go to a proxy that the machine names.
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.env("NO_PROXY", "*").envs(variables.iter().copied());

    let output = tokio::process::Command::from(command).output().await?;
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    print!("{text}");
    Ok(())
}

/// Ends the calling test once it has passed in a process of its own.
macro_rules! in_own_process {
    () => {
        if crate::support::process::argument().is_none() {
            return crate::support::process::rerun("", &[]).await;
        }
    };
}
pub(crate) use in_own_process;
