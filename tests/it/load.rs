//! What a load reads, and how it reports a row that does not fit.

use prost::Message;

use crate::support::*;

on_both_servers!(
    an_empty_cell_is_a_value,
    suggests_text_for_numbers_stored_as_text,
    names_a_missing_column,
    errors_hold_no_values,
    matches_names_literally,
    reads_a_projection,
    fills_in_defaults_and_skipped_fields,
    leaves_read_only_columns_alone,
    reads_large_values,
    a_struct_too_wide_for_a_filter_drops_the_extras,
);

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "loose", family = "f")]
#[latest_only]
struct Loose {
    #[row_key]
    id: String,
    text: Option<String>,
    number: Option<i64>,
    flag: Option<bool>,
    #[bigtable(codec = Json)]
    list: Option<Vec<u8>>,
    #[bigtable(codec = Text)]
    address: Option<std::net::IpAddr>,
}

async fn load_with(
    server: &TestServer,
    column: &str,
    value: &[u8],
) -> Outcome<Result<Option<Loose>, Error>> {
    let client = ready::<Loose>(server).await?;
    Loose::delete_row(&client, "row-7").await?;
    server.put("loose", "row-7", Cell::new("f", column, 0, value)).await?;
    Ok(Loose::load(&client, "row-7").await)
}

async fn an_empty_cell_is_a_value(server: &TestServer) -> Outcome {
    assert_eq!(
        load_with(server, "text", b"").await??.and_then(|row| row.text),
        Some(String::new())
    );
    let words = [
        "table `loose`",
        "row `row-7`",
        "`f:number`",
        "`Loose::number`",
        "8 bytes",
        "found 3 bytes",
    ];
    fails(load_with(server, "number", b"\0\0\0").await?, ErrorKind::Decode, &words);
    Ok(())
}

async fn suggests_text_for_numbers_stored_as_text(server: &TestServer) -> Outcome {
    fails(
        load_with(server, "number", b"42").await?,
        ErrorKind::Decode,
        &["codec = Text", "found 2 bytes"],
    );
    fails(load_with(server, "flag", b"0").await?, ErrorKind::Decode, &["codec = Text"]);
    let narrow = fails(
        load_with(server, "number", &[0, 0, 0, 1]).await?,
        ErrorKind::Decode,
        &["found 4 bytes"],
    );
    assert!(!narrow.to_string().contains("codec = Text"));
    assert_eq!(load_with(server, "flag", &[0xff]).await??.and_then(|row| row.flag), Some(true));
    Ok(())
}

async fn names_a_missing_column(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    server.put("users", "ada", Cell::new("profile", "plan", 0, "pro")).await?;
    fails(
        User::load(&client, "ada").await,
        ErrorKind::Decode,
        &["`profile:email`", "`User::email`", "found none", "`Option`"],
    );
    Ok(())
}

async fn errors_hold_no_values(server: &TestServer) -> Outcome {
    let cells: [(_, &[u8]); 5] = [
        ("text", b"secret\xff"),
        ("number", b"secret"),
        ("list", b"[\"secret\"]"),
        ("list", b"secret"),
        ("address", b"secret"),
    ];
    for (column, value) in cells {
        let error = fails(load_with(server, column, value).await?, ErrorKind::Decode, &[column]);
        assert!(!full_text(&error).contains("secret"), "{error}");
    }
    Ok(())
}

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "odd", family = "f.1")]
#[latest_only]
struct OddNames {
    #[row_key]
    id: String,
    #[bigtable(column = "a.b")]
    dot: Option<u8>,
    #[bigtable(column = "(x|y)é\\<")]
    symbols: Option<u8>,
    #[bigtable(column = "line\n\0 *")]
    controls: Option<u8>,
    #[bigtable(column = "")]
    empty: Option<u8>,
    #[bigtable(family = "g", column = "")]
    alone: Option<u8>,
}

/// The columns of a row that the filter of the latest load passes, as another client sees them.
async fn transferred(server: &TestServer) -> Outcome<Vec<Vec<u8>>> {
    let request = requests::<proto::ReadRowsRequest>(server)?.pop().ok_or("no load")?;
    let channel = channel(server).await?;
    let mut responses =
        proto::bigtable_client::BigtableClient::new(channel).read_rows(request).await?.into_inner();
    let mut values = Vec::new();
    while let Some(response) = responses.message().await? {
        values.extend(response.chunks.into_iter().map(|chunk| chunk.value));
    }
    Ok(values)
}

async fn matches_names_literally(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "odd", family = "fx1")]
    struct Lookalike {
        #[row_key]
        id: String,
        #[bigtable(column = "a.b")]
        dot: u8,
    }
    let client = ready::<OddNames>(server).await?;
    ready::<Lookalike>(server).await?;
    Lookalike { id: "k".into(), dot: 9 }.save(&client).await?;
    for (family, decoy) in
        [("f.1", "axb"), ("f.1", "a.bc"), ("f.1", "xé<"), ("f.1", "line\n\0"), ("g", "z")]
    {
        server.put("odd", "k", Cell::new(family, decoy, 0, [9])).await?;
    }
    assert!(!OddNames::exists(&client, "k").await?);

    // `create` leaves the choice of columns to the server's filter alone.
    let odd = OddNames {
        id: "k".into(),
        dot: Some(1),
        symbols: Some(2),
        controls: Some(3),
        empty: Some(4),
        alone: Some(5),
    };
    odd.create(&client).await?;
    assert_eq!(OddNames::load(&client, "k").await?, Some(odd));
    Ok(())
}

#[tokio::test]
async fn transfers_one_version_and_for_exists_no_value() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    for version in 1..=100 {
        server
            .put(
                "blobs",
                "k",
                Cell::new("b", "data", i64::from(version) * 1000, vec![version; 70 << 10]),
            )
            .await?;
    }
    server.put("blobs", "k", Cell::new("b", "other", 0, "not wanted")).await?;
    assert_eq!(Blob::load(&client, "k").await?.map(|blob| blob.data), Some(vec![100; 70 << 10]));
    assert_eq!(transferred(&server).await?, [vec![100; 70 << 10]]);
    assert!(Blob::exists(&client, "k").await?);
    assert_eq!(transferred(&server).await?, [b""]);
    Ok(())
}

async fn reads_a_projection(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "users", family = "profile")]
    struct Contact {
        #[row_key]
        id: String,
        #[bigtable(read_only)]
        email: String,
    }
    let client = ready::<User>(server).await?;
    user("ada", "a@example.com").save(&client).await?;
    assert_eq!(
        Contact::load(&client, "ada").await?,
        Some(Contact { id: "ada".into(), email: "a@example.com".into() })
    );
    fails(Contact::delete_columns(&client, "ada").await, ErrorKind::InvalidInput, &["no column"]);
    Ok(())
}

async fn fills_in_defaults_and_skipped_fields(server: &TestServer) -> Outcome {
    fn seven() -> u8 {
        7
    }
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "users", family = "profile")]
    struct Grown {
        #[row_key]
        id: String,
        email: String,
        #[bigtable(default)]
        age: u8,
        #[bigtable(default = seven)]
        level: u8,
        #[bigtable(skip)]
        cache: Vec<String>,
        #[bigtable(skip, default = "seven")]
        hits: u8,
    }
    let client = ready::<User>(server).await?;
    user("ada", "a").save(&client).await?;
    let grown =
        Grown { id: "ada".into(), email: "a".into(), age: 0, level: 7, cache: Vec::new(), hits: 7 };
    assert_eq!(Grown::load(&client, "ada").await?.as_ref(), Some(&grown));

    Grown { id: "new".into(), cache: vec!["x".into()], ..grown }.save(&client).await?;
    assert_eq!(
        stored(server, "users", "new").await?,
        ["profile:age=\\x00", "profile:email=a", "profile:level=\\x07"]
    );
    Ok(())
}

async fn leaves_read_only_columns_alone(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "shared", family = "f")]
    #[latest_only]
    struct Shared {
        #[row_key]
        id: String,
        ours: String,
        #[bigtable(read_only)]
        theirs: Option<String>,
    }
    let client = ready::<Shared>(server).await?;
    server.put("shared", "k", Cell::new("f", "theirs", 0, "score")).await?;
    assert_eq!(Shared::load(&client, "k").await?, None);

    Shared { id: "k".into(), ours: "x".into(), theirs: Some("ignored".into()) }
        .create(&client)
        .await?;
    assert_eq!(
        Shared::load(&client, "k").await?.and_then(|row| row.theirs).as_deref(),
        Some("score")
    );
    Shared::delete_columns(&client, "k").await?;
    assert_eq!(stored(server, "shared", "k").await?, ["f:theirs=score"]);
    Ok(())
}

fn large(bytes: usize) -> Blob {
    Blob { key: b"k".into(), data: (0..bytes).map(|at| (at % 251) as u8).collect() }
}

async fn reads_large_values(server: &TestServer) -> Outcome {
    let (client, blob) = (ready::<Blob>(server).await?, large(5 << 20));
    blob.save(&client).await?;
    assert!(Blob::load(&client, "k").await? == Some(blob));
    Ok(())
}

#[tokio::test]
async fn joins_a_value_from_three_responses() -> Outcome {
    let ((server, client), blob) = (watched::<Blob>().await?, large(3 << 20));
    blob.save(&client).await?;
    server.inject(Rpc::ReadRows, Fault::SplitChunks(1 << 20))?;
    assert!(Blob::load(&client, "k").await? == Some(blob));
    Ok(())
}

seq_macro::seq!(N in 0..400 {
    #[derive(BigtableEntity, Debug, Default, PartialEq)]
    #[bigtable(table = "wide", family = "f")]
    #[latest_only]
    struct Wide {
        #[row_key]
        id: u8,
        #(a_name_so_long_that_four_hundred_overflow_a_filter_~N: Option<u8>,)*
    }
});

async fn a_struct_too_wide_for_a_filter_drops_the_extras(server: &TestServer) -> Outcome {
    let client = ready::<Wide>(server).await?;
    server.put("wide", "001", Cell::new("f", "extra", 0, "not a u8")).await?;
    assert_eq!(Wide::load(&client, 1).await?, None);
    assert!(!Wide::exists(&client, 1).await?);

    let wide = Wide {
        id: 1,
        a_name_so_long_that_four_hundred_overflow_a_filter_0: Some(1),
        a_name_so_long_that_four_hundred_overflow_a_filter_399: Some(2),
        ..Wide::default()
    };
    wide.save(&client).await?;
    fails(wide.create(&client).await, ErrorKind::InvalidInput, &["20,480"]);
    assert_eq!(Wide::load(&client, 1).await?, Some(wide));
    Ok(())
}

#[tokio::test]
async fn sends_one_request_for_one_key() -> Outcome {
    let (server, client) = watched::<User>().await?;
    User::load(&client, "ada").await?;
    let [request] = &requests::<proto::ReadRowsRequest>(&server)?[..] else {
        panic!("not one request")
    };
    assert_eq!(
        request.rows,
        Some(proto::RowSet { row_keys: vec![b"ada".into()], row_ranges: Vec::new() })
    );
    assert!(request.filter.as_ref().is_some_and(|filter| filter.encoded_len() < 100));
    Ok(())
}
