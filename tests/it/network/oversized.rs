//! Rows that are too large for Bigtable to read.

use bigtable_entity::ReadRows;
use futures::StreamExt;

use crate::support::*;
use crate::untyped::everything;

/// The rows `a` to `f`, of which `b`, `c` and `f` are too large.
async fn blobs() -> Outcome<(TestServer, Client)> {
    let (server, client) = watched::<Blob>().await?;
    let blob =
        |key| Blob { key: vec![key], data: vec![0; if b"bcf".contains(&key) { 2000 } else { 1 }] };
    Blob::save_all(&client, (b'a'..=b'f').map(blob)).await?;
    server.limit_row_size(1000)?;
    Ok((server, client))
}

/// Each row's key, in upper case for one that gave an error.
async fn items(read: ReadRows) -> String {
    let letter = |item: Result<bigtable_entity::Row, Error>| match item {
        Ok(row) => char::from(row.key()[0]),
        Err(error) => {
            assert_eq!(error.code(), Some(Code::FailedPrecondition));
            char::from(error.to_string().as_bytes()["row `".len()]).to_ascii_uppercase()
        }
    };
    read.stream().map(letter).collect().await
}

#[tokio::test]
async fn a_scan_gives_one_error_for_each_and_goes_on() -> Outcome {
    let (_server, client) = blobs().await?;
    let table = client.table("blobs")?;
    let read = || table.read_rows(everything(), None);
    assert_eq!(items(read()).await, "aBCdeF");
    assert_eq!(items(read().reverse()).await, "FedCBa");
    assert_eq!(items(read().limit(2)).await, "aB");

    let entities: Vec<_> = Blob::scan(&client).stream().collect().await;
    let read_well: Vec<_> = entities.iter().map(Result::is_ok).collect();
    assert_eq!(read_well, [true, false, false, true, true, false]);
    let past_b = entities[1].as_ref().err().and_then(Error::cursor).cloned();
    assert_eq!(items(read().after(past_b)).await, "CdeF");
    fails(Blob::load(&client, "b").await, ErrorKind::Service, &["`b`", "too large"]);
    Ok(())
}

#[tokio::test]
async fn rows_that_the_server_had_yet_to_send_are_not_skipped() -> Outcome {
    let (server, client) = blobs().await?;
    let table = client.table("blobs")?;
    let error = fails(table.read_row("f", None).await, ErrorKind::Service, &[]);
    let about_f =
        std::error::Error::source(&error).and_then(|source| source.downcast_ref::<Status>());
    server.inject(Rpc::ReadRows, Fault::FailWith(about_f.ok_or("no status")?.clone()))?;
    assert_eq!(items(table.read_rows(everything(), None)).await, "aBCdeF");
    Ok(())
}
