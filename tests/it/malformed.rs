//! Replies that break the protocol give errors, never a panic or a wrong row.

use bytes::Bytes;
use proptest::prelude::*;
use prost::Message;
use proto::read_rows_response::CellChunk;
use proto::read_rows_response::cell_chunk::RowStatus;

use crate::support::*;

fn row(key: &str) -> CellChunk {
    let (family_name, qualifier) = (Some("b".into()), Some(b"data".into()));
    CellChunk {
        row_key: key.into(),
        family_name,
        qualifier,
        value: b"value".into(),
        row_status: Some(RowStatus::CommitRow(true)),
        ..Default::default()
    }
}

fn response(chunks: Vec<CellChunk>) -> Vec<u8> {
    proto::ReadRowsResponse { chunks, ..Default::default() }.encode_to_vec()
}

fn ok(messages: impl IntoIterator<Item = Vec<u8>>) -> RawReply {
    RawReply::grpc(messages, &Status::ok(""))
}

fn body(data: impl IntoIterator<Item = impl Into<Bytes>>) -> RawReply {
    RawReply { data: data.into_iter().map(Into::into).collect(), ..ok([Vec::new()]) }
}

#[tokio::test]
async fn a_broken_read_is_a_protocol_error() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    let open = CellChunk { row_status: None, ..row("k") };
    for (reply, words) in [
        (body([&[0, 0, 0][..]]), "inside a message"),
        (body([&[0, 0x0f, 0xff, 0xff, 0xff, 1][..]]), "inside a message"),
        (body([&[0, 0xff, 0xff, 0xff, 0xff][..]]), "256 MiB"),
        (body([&[1, 0, 0, 0, 0][..]]), "compressed"),
        (ok([vec![0x0a, 0xff, 0xff, 0xff, 0xff, 0x0f]]), "protobuf"),
        (ok([vec![0xff; 20]]), "protobuf"),
        (ok([response(vec![open.clone()])]), "inside a row"),
        (ok([response(vec![CellChunk { value_size: i32::MAX, ..open.clone() }])]), "inside a row"),
        (ok([response(vec![CellChunk { value_size: -1, ..open }])]), "protobuf"),
        (ok([response(vec![row("other")])]), "not asked for"),
        (ok([response(vec![row("k"), row("k")])]), "out of order"),
    ] {
        server.inject(Rpc::ReadRows, reply)?;
        fails(Blob::load(&client, "k").await, ErrorKind::Protocol, &[words]);
        assert_eq!(server.take_calls()?.len(), 1);
    }

    server.inject(Rpc::ReadRows, ok([response(vec![row("b"), row("a")])]))?;
    fails(collect(Blob::scan(&client)).await, ErrorKind::Protocol, &["out of order"]);
    server.inject(Rpc::ReadRows, ok([response(vec![row("a"), row("b")])]))?;
    fails(collect(Blob::scan(&client).limit(1)).await, ErrorKind::Protocol, &["not asked for"]);
    Ok(())
}

#[tokio::test]
async fn a_broken_write_reply_is_never_taken_for_success() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    let blob = Blob { key: b"k".into(), data: Vec::new() };
    for reply in [ok([]), ok([vec![], vec![]]), ok([vec![0xff]])] {
        server.inject(Rpc::MutateRow, reply.clone())?;
        fails(blob.save(&client).await, ErrorKind::Protocol, &[]);
        server.inject(Rpc::CheckAndMutateRow, reply)?;
        fails(blob.create(&client).await, ErrorKind::OutcomeUnknown, &[]);
    }
    for index in [-1, 1, i64::MAX] {
        let entries =
            vec![proto::mutate_rows_response::Entry { index, status: Some(Default::default()) }];
        server.inject(
            Rpc::MutateRows,
            ok([proto::MutateRowsResponse { entries, ..Default::default() }.encode_to_vec()]),
        )?;
        fails(
            Blob::save_all(&client, [&blob]).await.map_err(Error::from),
            ErrorKind::Protocol,
            &["no entry"],
        );
    }
    Ok(())
}

#[tokio::test]
async fn odd_statuses_are_errors() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    for (name, value) in [
        ("grpc-status-details-bin", "!not base64!"),
        ("grpc-message", "%ff%zz"),
        ("grpc-status", "banana"),
        ("grpc-status", ""),
    ] {
        let mut reply = RawReply::grpc([], &Status::data_loss("lost"));
        reply.headers.insert(name, value.parse()?);
        server.inject(Rpc::ReadRows, reply)?;
        fails(Blob::load(&client, "k").await, ErrorKind::Service, &[]);
    }
    let page = RawReply {
        status: http::StatusCode::NOT_FOUND,
        data: vec!["<html>".into()],
        ..RawReply::default()
    };
    server.inject(Rpc::ReadRows, page)?;
    fails(Blob::load(&client, "k").await, ErrorKind::Service, &["HTTP 404"]);

    // With no status at all, "no rows" would be a guess.
    Blob { key: b"k".into(), data: Vec::new() }.save(&client).await?;
    server.inject(Rpc::ReadRows, RawReply { trailers: None, ..ok([Vec::new()]) })?;
    assert!(Blob::exists(&client, "k").await?);
    Ok(())
}

#[tokio::test]
async fn any_framing_and_unknown_fields_read_the_same() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    // Field 15 as a number, as 8 bytes, as 4 bytes and as a string.
    let unknown = [&[0x78, 1, 0x79][..], &[0; 8], &[0x7d], &[0; 4], &[0x7a, 1, 0]].concat();
    let whole =
        ok([Vec::new(), [unknown, response(vec![row("a")])].concat(), response(vec![row("b")])])
            .data
            .concat();
    for size in 1..=whole.len() {
        server.inject(Rpc::ReadRows, body(whole.chunks(size).map(Vec::from)))?;
        assert_eq!(
            collect(Blob::scan(&client)).await?,
            ["a", "b"].map(|key| Blob { key: key.into(), data: b"value".into() })
        );
    }
    Ok(())
}

/// The parts of a `ReadRowsResponse` that rows are made of, with names that need not be UTF-8.
#[derive(Message)]
struct Lenient {
    #[prost(message, repeated, tag = "1")]
    chunks: Vec<LenientChunk>,
}

#[derive(Message)]
struct LenientChunk {
    #[prost(bytes = "vec", tag = "1")]
    key: Vec<u8>,
    #[prost(message, optional, tag = "2")]
    family: Option<Vec<u8>>,
    #[prost(message, optional, tag = "3")]
    qualifier: Option<Vec<u8>>,
    #[prost(bytes = "vec", tag = "6")]
    value: Vec<u8>,
}

/// Rows come out only from a message that prost also accepts, and then they are prost's rows.
#[tokio::test]
async fn damaged_replies_agree_with_prost_or_fail() -> Outcome {
    let (server, client) = watched::<Blob>().await?;
    let valid = response(vec![row("a"), row("bb"), row("ccc")]);
    let edits = prop::collection::vec((0..valid.len(), any::<u8>()), 1..4);
    let mut accepted = 0;
    let length = prop_oneof![3 => Just(valid.len()), 1 => 0..valid.len()];
    check(3000, (edits, length), async |(edits, length)| {
        let mut damaged = valid.clone();
        edits.into_iter().for_each(|(at, byte)| damaged[at] = byte);
        damaged.truncate(length);
        server.inject(Rpc::ReadRows, ok([damaged.clone()]))?;
        match (collect(Blob::scan(&client)).await, proto::ReadRowsResponse::decode(&damaged[..])) {
            (Err(error), _) => assert_eq!(error.kind(), ErrorKind::Protocol),
            (Ok(blobs), Ok(decoded)) => {
                accepted += 1;
                let ours = |chunk: &&CellChunk| {
                    chunk.family_name.as_deref() == Some("b")
                        && chunk.qualifier.as_deref() == Some(b"data")
                };
                let rows = decoded
                    .chunks
                    .iter()
                    .filter(ours)
                    .map(|chunk| Blob { key: chunk.row_key.clone(), data: chunk.value.clone() });
                assert_eq!(blobs, rows.collect::<Vec<_>>(), "{damaged:?}");
            }
            // Prost is stricter only about parts that are never used, such as a foreign family's name.
            (Ok(blobs), Err(_)) => {
                let lenient = Lenient::decode(&damaged[..])?.chunks.into_iter();
                let ours = lenient.filter(|chunk| {
                    chunk.family.as_deref() == Some(b"b")
                        && chunk.qualifier.as_deref() == Some(b"data")
                });
                let rows = ours.map(|chunk| Blob { key: chunk.key, data: chunk.value });
                assert_eq!(blobs, rows.collect::<Vec<_>>(), "{damaged:?}");
            }
        }
        Ok(())
    })
    .await?;
    assert!(accepted > 100);
    Ok(())
}
