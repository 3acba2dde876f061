//! The `bigtable-entity` command.

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::process::ExitCode {
    bigtable_entity_cli::run(std::env::args_os()).await
}
