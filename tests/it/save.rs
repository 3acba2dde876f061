//! What a save leaves stored, and what it refuses.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use crate::support::*;

on_both_servers!(
    leaves_one_cell_and_other_columns,
    none_deletes_the_column,
    beats_a_cell_from_the_future,
    timestamp_zero_clears_dated_cells,
    stamps_whole_milliseconds_and_the_later_save_wins,
    timestamps_follow_the_clock_in_both_directions,
    refuses_json_that_would_not_load,
    refuses_an_entity_with_no_cell,
    deletes_own_columns_or_the_row,
    concurrent_writers_never_mix,
);

async fn leaves_one_cell_and_other_columns(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    server.put("users", "ada", Cell::new("profile", "theirs", 1000, "kept")).await?;
    user("ada", "a").save(&client).await?;
    server.advance(millis(1));
    let second = User { plan: "pro".into(), ..user("ada", "b") };
    second.save(&client).await?;

    let cells = ["profile:email=b", "profile:plan=pro", "profile:plan=free", "profile:theirs=kept"];
    assert_eq!(stored(server, "users", "ada").await?, cells);
    assert_eq!(User::load(&client, "ada").await?, Some(second));
    Ok(())
}

async fn none_deletes_the_column(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    server.set_time(time(5));
    User { nickname: Some("countess".into()), ..user("ada", "a") }.save(&client).await?;
    user("ada", "a").save(&client).await?;
    assert_eq!(stored(server, "users", "ada").await?, ["profile:email=a", "profile:plan=free"]);
    Ok(())
}

async fn beats_a_cell_from_the_future(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    server.set_time(time(1_000_000));
    server.put("users", "ada", Cell::new("profile", "email", 4_600_000_000, "future")).await?;
    user("ada", "new").save(&client).await?;
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "new")));
    assert_eq!(stored(server, "users", "ada").await?, ["profile:email=new", "profile:plan=free"]);
    Ok(())
}

async fn timestamp_zero_clears_dated_cells(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "zero", family = "f")]
    #[latest_only(timestamp_zero)]
    struct Zero {
        #[row_key]
        id: String,
        a: String,
        b: Option<String>,
    }
    let client = ready::<Zero>(server).await?;
    for (column, micros) in [("a", 0), ("a", 1000), ("a", 9000), ("b", 0), ("b", 5000)] {
        server.put("zero", "k", Cell::new("f", column, micros, "old")).await?;
    }
    let zero = Zero { id: "k".into(), a: "new".into(), b: None };
    zero.save(&client).await?;
    assert_eq!(server.cells("zero", "k").await?, [Cell::new("f", "a", 0, "new")]);
    assert_eq!(Zero::load(&client, "k").await?, Some(zero));
    Ok(())
}

async fn stamps_whole_milliseconds_and_the_later_save_wins(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    server.set_time(UNIX_EPOCH + Duration::from_micros(1_700_000_000_123_456));
    user("ada", "first").save(&client).await?;
    User { plan: "pro".into(), ..user("ada", "second") }.save(&client).await?;
    let cell = |column, value| Cell::new("profile", column, 1_700_000_000_123_000, value);
    assert_eq!(server.cells("users", "ada").await?, [cell("email", "second"), cell("plan", "pro")]);
    Ok(())
}

async fn timestamps_follow_the_clock_in_both_directions(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let before_epoch = UNIX_EPOCH - Duration::from_micros(1);
    for (now, stamped) in [(before_epoch, 1000), (time(50), 50_000), (time(20), 20_000)] {
        server.set_time(now);
        user("ada", "a").save(&client).await?;
        assert_eq!(server.cells("users", "ada").await?[0].timestamp_micros, stamped);
    }
    Ok(())
}

async fn refuses_json_that_would_not_load(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Clone, Debug, PartialEq)]
    #[bigtable(table = "json", family = "f")]
    #[latest_only]
    struct Document {
        #[row_key]
        id: String,
        #[bigtable(codec = Json)]
        scores: Vec<Option<f64>>,
        #[bigtable(codec = Json)]
        trees: Vec<Option<serde_json::Value>>,
    }
    let nested =
        |depth| (0..depth).fold(serde_json::json!(1), |inner, _| serde_json::json!([inner]));
    let client = ready::<Document>(server).await?;
    let good =
        Document { id: "k".into(), scores: vec![Some(0.1), None], trees: vec![Some(nested(126))] };
    good.save(&client).await?;

    for (bad, words) in [
        (Document { scores: vec![Some(f64::NAN)], ..good.clone() }, ["Document::scores", "NaN"]),
        (
            Document { scores: vec![Some(f64::INFINITY)], ..good.clone() },
            ["Document::scores", "infinity"],
        ),
        (
            Document { trees: vec![Some(serde_json::Value::Null)], ..good.clone() },
            ["Document::trees", "`None`"],
        ),
        (Document { trees: vec![Some(nested(127))], ..good.clone() }, ["Document::trees", "127"]),
    ] {
        fails(bad.save(&client).await, ErrorKind::InvalidInput, &words);
    }
    assert_eq!(Document::load(&client, "k").await?, Some(good));
    Ok(())
}

async fn refuses_an_entity_with_no_cell(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "sparse", family = "f")]
    struct Sparse {
        #[row_key]
        id: u8,
        #[latest_only]
        note: Option<String>,
    }
    let client = ready::<Sparse>(server).await?;
    let empty_text = Sparse { id: 1, note: Some(String::new()) };
    empty_text.save(&client).await?;
    fails(
        Sparse { id: 1, note: None }.save(&client).await,
        ErrorKind::InvalidInput,
        &["no cell", "delete_columns"],
    );
    assert_eq!(Sparse::load(&client, 1).await?, Some(empty_text));
    Ok(())
}

async fn deletes_own_columns_or_the_row(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    user("ada", "a").save(&client).await?;
    server.put("users", "ada", Cell::new("profile", "theirs", 0, "kept")).await?;
    assert!(User::exists(&client, "ada").await?);

    User::delete_columns(&client, "ada").await?;
    assert_eq!(stored(server, "users", "ada").await?, ["profile:theirs=kept"]);
    assert!(!User::exists(&client, "ada").await?);
    assert_eq!(User::load(&client, "ada").await?, None);

    User::delete_row(&client, "ada").await?;
    assert_eq!(server.rows("users").await?, []);
    Ok(())
}

async fn concurrent_writers_never_mix(server: &TestServer) -> Outcome {
    /// A family for each column, since Google's emulator tears reads within one (docs/testing.md).
    #[derive(BigtableEntity)]
    #[bigtable(table = "contended")]
    #[latest_only]
    struct Pair {
        #[row_key]
        id: u8,
        #[bigtable(family = "a")]
        unit: String,
        #[bigtable(family = "b")]
        value: i64,
    }
    let client = ready::<Pair>(server).await?;
    let version = |value: i64| Pair { id: 0, value, unit: value.to_string() };
    version(-1).save(&client).await?;

    let mut writers = tokio::task::JoinSet::new();
    for writer in 0..8 {
        let client = server.client_builder().connect().await?;
        writers.spawn(async move {
            for round in 0..1000 {
                version(writer * 1000 + round).save(&client).await?;
            }
            Ok::<_, Error>(())
        });
    }
    let done = Arc::new(AtomicBool::new(false));
    let finish = async {
        let results = writers.join_all().await;
        done.store(true, Ordering::Relaxed);
        results.into_iter().collect::<Result<(), _>>().map_err(Into::into)
    };
    let watch = async {
        let mut seen = std::collections::HashSet::new();
        while !done.load(Ordering::Relaxed) {
            let cells = server.cells("contended", "000").await?;
            let [unit, value] = &cells[..] else { panic!("not one cell a column: {cells:?}") };
            assert_eq!(
                i64::from_be_bytes(value.value[..].try_into()?).to_string().as_bytes(),
                unit.value
            );
            assert_eq!(unit.timestamp_micros, value.timestamp_micros);
            seen.insert(unit.value.clone());
        }
        Outcome::Ok(seen.len())
    };
    let ((), versions_seen) = tokio::try_join!(finish, watch)?;
    assert!(versions_seen > 10, "the reader saw only {versions_seen} versions");
    Ok(())
}

#[tokio::test]
async fn refuses_what_is_past_a_limit_and_sends_nothing() -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "blobs", family = "b")]
    struct Triple {
        #[row_key]
        key: u8,
        a: bytes::Bytes,
        b: bytes::Bytes,
        c: bytes::Bytes,
    }

    let (server, client) = watched::<Blob>().await?;
    let blob = |key, data| Blob { key: vec![b'k'; key], data: vec![0; data] };
    fails(blob(4097, 1).save(&client).await, ErrorKind::InvalidInput, &["4097", "4 KiB"]);
    fails(blob(0, 1).save(&client).await, ErrorKind::InvalidInput, &["empty", "1 to 4,096"]);
    fails(
        blob(1, 101 << 20).save(&client).await,
        ErrorKind::InvalidInput,
        &["Blob::data", "100 MiB"],
    );
    fails(Blob::load(&client, b"").await, ErrorKind::InvalidInput, &["empty"]);
    let part = bytes::Bytes::from(vec![0; 70 << 20]);
    let triple = Triple { key: 1, a: part.clone(), b: part.clone(), c: part };
    fails(triple.save(&client).await, ErrorKind::InvalidInput, &["Triple", "200 MiB"]);
    assert_eq!(server.take_calls()?.len(), 0);

    blob(4096, 1).save(&client).await?;
    assert_eq!(Blob::load(&client, vec![b'k'; 4096]).await?, Some(blob(4096, 1)));
    Ok(())
}

#[tokio::test]
async fn a_future_borrows_neither_entity_nor_client() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let saves: Vec<_> =
        ["a", "b"].map(|id| tokio::spawn(user(id, "x").save(&client.clone()))).into();
    futures::future::try_join_all(saves).await?.into_iter().collect::<Result<(), _>>()?;
    assert_eq!(row_keys(&server, "users").await?, ["a", "b"]);
    Ok(())
}

#[tokio::test]
async fn refuses_json_that_serde_writes_but_cannot_read() -> Outcome {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Serialize};

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        Levels {
            scores: BTreeMap<u32, u32>,
        },
        Huge {
            number: u128,
        },
        Lenient {
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            items: Vec<u8>,
        },
        Strict {
            #[serde(skip_serializing_if = "Vec::is_empty")]
            items: Vec<u8>,
        },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Plain(BTreeMap<u32, u128>),
        Tagged(Tagged),
        Sparse(Sparse),
        Flat {
            #[serde(flatten)]
            inner: Sparse,
        },
    }
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "json", family = "f")]
    struct Document {
        #[row_key]
        id: u8,
        #[latest_only]
        #[bigtable(codec = Json)]
        shape: Shape,
    }

    let (_server, client) = watched::<Document>().await?;
    // What is learned from one place in a type must not excuse another that looks like it.
    for shape in [
        Shape::Tagged(Tagged::Lenient { items: Vec::new() }),
        Shape::Flat { inner: Sparse { items: vec![1] } },
    ] {
        Document { id: 1, shape }.save(&client).await?;
    }
    let good = Document { id: 1, shape: Shape::Plain([(1, u128::MAX)].into()) };
    good.save(&client).await?;
    for shape in [
        Shape::Tagged(Tagged::Levels { scores: [(1, 2)].into() }),
        Shape::Tagged(Tagged::Huge { number: u128::MAX }),
        Shape::Tagged(Tagged::Strict { items: Vec::new() }),
        Shape::Sparse(Sparse { items: Vec::new() }),
        Shape::Flat { inner: Sparse { items: Vec::new() } },
    ] {
        let saved = Document { id: 1, shape }.save(&client).await;
        fails(saved, ErrorKind::InvalidInput, &["Document::shape", "parses back"]);
    }
    assert_eq!(Document::load(&client, 1).await?, Some(good));
    Ok(())
}
