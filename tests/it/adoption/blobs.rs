//! Blobs whose timestamp is their deadline in one family, and permanent ones in another.

use std::time::{Duration, SystemTime};

use crate::support::*;

on_both_servers!(blobs_keep_their_deadlines);

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "blobs", family = "expiring")]
#[latest_only]
struct Blob {
    #[row_key]
    path: String,
    #[bigtable(column = "p")]
    expiring: Option<Vec<u8>>,
    #[bigtable(column = "t")]
    tombstone: Option<String>,
    #[bigtable(family = "permanent", column = "p")]
    permanent: Option<Vec<u8>>,
    #[bigtable(expires_at(family = "expiring"))]
    deadline: Option<SystemTime>,
}

async fn blobs_keep_their_deadlines(server: &TestServer) -> Outcome {
    create_table(server, "blobs", &[("expiring", Some(age(1))), ("permanent", None)]).await?;
    let (client, now) = (server.client(), stop_clock(server));
    let hours = |count| now + Duration::from_hours(count);
    server.put("blobs", "a/1", Cell::new("expiring", "p", micros(hours(2)), "data")).await?;
    server.put("blobs", "a/2", Cell::new("permanent", "p", 1000, "kept")).await?;
    server.put("blobs", "a/3", Cell::new("expiring", "t", micros(hours(1)), "moved")).await?;
    Blob::check_table(&client).await?;
    let expiring = |path: &str, until| Blob {
        path: path.into(),
        expiring: Some("data".into()),
        deadline: Some(until),
        ..Blob::default()
    };
    let permanent =
        |path: &str| Blob { path: path.into(), permanent: Some("kept".into()), ..Blob::default() };
    assert_eq!(
        Blob::load_many(&client, ["a/1", "a/2"]).await?,
        [Some(expiring("a/1", hours(2))), Some(permanent("a/2"))]
    );

    // A load and a save change nothing, and then the lifetime grows and shrinks.
    Blob::load(&client, "a/1").await?.ok_or("no blob")?.save(&client).await?;
    assert_eq!(
        server.cells("blobs", "a/1").await?,
        [Cell::new("expiring", "p", micros(hours(2)), "data")]
    );
    for until in [hours(9), hours(1)] {
        expiring("a/1", until).save(&client).await?;
        assert_eq!(
            server.cells("blobs", "a/1").await?,
            [Cell::new("expiring", "p", micros(until), "data")]
        );
    }

    let replace = |blob: Blob| blob.save_if(&client, Blob::TOMBSTONE.missing());
    replace(permanent("a/1")).await?;
    assert_eq!(
        server.cells("blobs", "a/1").await?,
        [Cell::new("permanent", "p", micros(now), "kept")]
    );
    fails(replace(expiring("a/3", hours(5))).await, ErrorKind::Conflict, &[]);
    server.advance(Duration::from_hours(1));
    replace(expiring("a/3", hours(5))).await?;
    assert_eq!(
        server.cells("blobs", "a/3").await?,
        [Cell::new("expiring", "p", micros(hours(5)), "data")]
    );

    let undated = Blob { deadline: Some(hours(5)), ..permanent("a/4") };
    fails(undated.save(&client).await, ErrorKind::InvalidInput, &["no cell for its `expires_at`"]);
    Ok(())
}
