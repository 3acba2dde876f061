//! Hand-written bytes against the generated prost types, in both directions.

use std::collections::BTreeMap;

use proptest::prelude::*;
use prost::Message;
use proto::mutation::{DeleteFromColumn, DeleteFromFamily, Mutation, SetCell};

use crate::support::*;

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "wire", family = "f")]
struct Sample {
    #[row_key]
    key: Vec<u8>,
    #[latest_only]
    latest: Option<Vec<u8>>,
    #[latest_only(timestamp_zero)]
    zero: Option<Vec<u8>>,
    #[bigtable(column = "")]
    history: Vec<u8>,
    #[bigtable(family = "m", columns)]
    map: BTreeMap<Vec<u8>, Vec<u8>>,
}

/// Lengths gather where a length prefix gains a byte.
fn sample() -> impl Strategy<Value = Sample> {
    let bytes = || {
        (prop_oneof![0..3_usize, 90..140_usize, 16_340..16_390_usize], any::<u8>())
            .prop_map(|(length, byte)| vec![byte; length])
    };
    let name = |least| prop::collection::vec(any::<u8>(), least..140);
    (
        name(1),
        prop::option::of(bytes()),
        prop::option::of(bytes()),
        bytes(),
        prop::collection::btree_map(name(0), bytes(), 0..3),
    )
        .prop_map(|(key, latest, zero, history, map)| Sample {
            key,
            latest,
            zero,
            history,
            map,
        })
}

const SERVER_TIME: i64 = -1;

fn expected_mutations(sample: &Sample, now: i64) -> Vec<proto::Mutation> {
    let set = |family: &str, qualifier: &[u8], timestamp_micros, value: &Vec<u8>| {
        Mutation::SetCell(SetCell {
            family_name: family.into(),
            column_qualifier: qualifier.into(),
            timestamp_micros,
            value: value.clone(),
        })
    };
    let delete = |qualifier: &str, time_range| {
        Mutation::DeleteFromColumn(DeleteFromColumn {
            family_name: "f".into(),
            column_qualifier: qualifier.into(),
            time_range,
        })
    };
    let from_one_millisecond =
        proto::TimestampRange { start_timestamp_micros: 1000, end_timestamp_micros: 0 };

    let mut mutations = vec![delete("latest", None)];
    mutations.extend(sample.latest.iter().map(|value| set("f", b"latest", now, value)));
    mutations.push(delete("zero", sample.zero.as_ref().map(|_| from_one_millisecond)));
    mutations.extend(sample.zero.iter().map(|value| set("f", b"zero", 0, value)));
    mutations.push(set("f", b"", SERVER_TIME, &sample.history));
    mutations.push(Mutation::DeleteFromFamily(DeleteFromFamily { family_name: "m".into() }));
    mutations.extend(sample.map.iter().map(|(name, value)| set("m", name, now, value)));
    mutations.into_iter().map(|mutation| proto::Mutation { mutation: Some(mutation) }).collect()
}

const TABLE: &str = "projects/test-project/instances/test-instance/tables/wire";

#[tokio::test]
async fn writes_are_the_bytes_that_prost_would_write() -> Outcome {
    let (server, client) = watched::<Sample>().await?;
    // Timestamps of every encoded length.
    check(200, (sample(), 0..50), async |(sample, bits)| {
        let now = 1_u64 << bits;
        server.set_time(time(now));
        let (row_key, mutations) =
            (sample.key.clone(), expected_mutations(&sample, now as i64 * 1000));

        sample.save(&client).await?;
        Sample::save_all(&client, [&sample]).await?;
        let single = proto::MutateRowRequest {
            table_name: TABLE.into(),
            row_key: row_key.clone(),
            mutations: mutations.clone(),
            ..Default::default()
        };
        let entry = proto::mutate_rows_request::Entry { row_key, mutations, ..Default::default() };
        let bulk = proto::MutateRowsRequest {
            table_name: TABLE.into(),
            entries: vec![entry],
            ..Default::default()
        };
        let sent: Vec<_> = server.take_calls()?.into_iter().map(|call| call.message).collect();
        assert!(sent == [single.encode_to_vec(), bulk.encode_to_vec()]);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn reads_agree_with_what_prost_wrote() -> Outcome {
    let (server, client) = watched::<Sample>().await?;
    check(200, (sample(), 50..20_000_usize), async |(sample, piece)| {
        sample.save(&client).await?;
        server.inject(Rpc::ReadRows, Fault::SplitChunks(piece))?;
        server.inject(Rpc::ReadRows, Fault::ResetChunks)?;
        for _ in 0..3 {
            assert!(Sample::load(&client, &sample.key).await?.as_ref() == Some(&sample));
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn timestamps_of_every_encoded_length_come_back() -> Outcome {
    let (server, client) = watched::<User>().await?;
    user("ada", "a@example.com").save(&client).await?;
    let mut random = fastrand::Rng::with_seed(3);
    let mut times: Vec<_> = (0..53).map(|bits| time(random.u64(1 << bits..2 << bits))).collect();
    for at in &times {
        User::update("ada").set(User::PLAN, "dated").at(*at).apply(&client).await?;
    }

    let versions = User::history(&client, "ada", User::PLAN, 100).await?;
    let dated = versions.iter().filter(|version| version.value == "dated");
    times.reverse();
    assert_eq!(dated.map(|version| version.timestamp).collect::<Vec<_>>(), times);
    assert_eq!(server.cells("users", "ada").await?.len(), times.len() + 2);
    Ok(())
}
