//! What is traced, and what never is.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::process::in_own_process;
use crate::support::*;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn spans_follow_the_database_conventions_and_hold_no_data() -> Outcome {
    in_own_process!();
    let log = Log::default();
    let writer = log.clone();
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(move || writer.clone())
        .try_init()?;

    let (server, client) = watched::<User>().await?;
    server.inject(Rpc::MutateRow, Fault::Fail(Code::Unavailable))?;
    server.inject(Rpc::MutateRow, Fault::ResetStream)?;
    user("secret-key", "secret-value").save(&client).await?;
    User::save_all(&client, [user("secret-a", "secret"), user("secret-b", "secret")]).await?;
    collect(User::scan(&client)).await?;
    server.inject(Rpc::ReadRows, Fault::Fail(Code::PermissionDenied))?;
    assert!(User::load(&client, "secret-key").await.is_err());

    #[derive(BigtableEntity)]
    #[bigtable(table = "users", family = "profile", gc(max_versions = 3))]
    struct Stricter {
        #[row_key]
        id: String,
        plan: String,
    }
    Stricter::check_table(&client).await?;

    let log = String::from_utf8(log.0.lock().clone())?;
    assert!(!log.contains("secret"));
    let ours: Vec<_> = log.lines().filter(|line| line.contains(" bigtable_entity: ")).collect();
    let count = |words: &[&str]| {
        ours.iter().filter(|line| words.iter().all(|word| line.contains(word))).count()
    };
    let port = format!("server.port={}", server.address().port());
    let save = [
        "otel.name=MutateRow users",
        "otel.kind=\"client\"",
        "db.system.name=\"gcp.bigtable\"",
        "db.collection.name=\"users\"",
        "db.namespace=\"projects/test-project/instances/test-instance\"",
        "db.operation.name=\"MutateRow\"",
        "server.address=\"127.0.0.1\"",
        &port,
        "close",
    ];
    assert_eq!(count(&save), 1, "{ours:#?}");
    assert_eq!(count(&["MutateRow", "retrying", "code=\"UNAVAILABLE\"", "attempt="]), 2);
    assert_eq!(count(&["WARN", "family=\"profile\"", "live=\"no rule\"", "max_versions = 3"]), 1);
    assert_eq!(count(&["MutateRows", "db.operation.batch.size=2"]), 1);
    assert_eq!(
        count(&[
            "ReadRows",
            "otel.status_code=\"ERROR\"",
            "error.type=PermissionDenied",
            "db.response.status_code=\"PERMISSION_DENIED\""
        ]),
        1
    );
    Ok(())
}
