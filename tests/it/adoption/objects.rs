//! Objects under 32 raw bytes and a big-endian version, in a column with no name.

use crate::support::*;

on_both_servers!(versions_are_found_by_their_raw_keys, a_watermark_only_rises);

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "objects", family = "o", key = "{id}{version:be}")]
struct Object {
    #[row_key]
    id: [u8; 32],
    #[row_key]
    version: u64,
    #[latest_only]
    #[bigtable(column = "")]
    data: Vec<u8>,
}

fn their_key(id: [u8; 32], version: u64) -> Vec<u8> {
    [&id[..], &version.to_be_bytes()].concat()
}

async fn versions_are_found_by_their_raw_keys(server: &TestServer) -> Outcome {
    create_table(server, "objects", &[("o", None)]).await?;
    let object = |id, version: u64| Object { id, version, data: version.to_string().into() };
    let ids = [[0; 32], [b'#'; 32], [0xff; 32]];
    for (id, version) in
        ids.into_iter().flat_map(|id| [1, 35, 256, u64::MAX].map(|version| (id, version)))
    {
        server
            .put("objects", their_key(id, version), Cell::new("o", "", 1000, version.to_string()))
            .await?;
    }
    let client = server.client();
    for id in ids {
        let latest = collect(Object::scan(&client).prefix((id,)).reverse().limit(1)).await?;
        assert_eq!(latest, [object(id, u64::MAX)]);
        let between = collect(Object::scan(&client).range((id, 2)..=(id, 256))).await?;
        assert_eq!(between, [object(id, 35), object(id, 256)]);
    }

    object(ids[1], 36).save(&client).await?;
    assert_eq!(stored(server, "objects", their_key(ids[1], 36)).await?, ["o:=36"]);
    Ok(())
}

async fn a_watermark_only_rises(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "watermarks", family = "o")]
    struct Watermark {
        #[row_key]
        pipeline: String,
        #[latest_only]
        #[bigtable(column = "")]
        checkpoint: u64,
    }
    create_table(server, "watermarks", &[("o", None)]).await?;
    server.put("watermarks", "old", Cell::new("o", "", 1000, 255_u64.to_be_bytes())).await?;
    let (client, meter) = Meter::client(server).await?;
    let raise = |pipeline: &str, checkpoint| {
        let is_lower = Watermark::CHECKPOINT.lt(checkpoint).or(Watermark::CHECKPOINT.missing());
        Watermark { pipeline: pipeline.into(), checkpoint }.save_if(&client, is_lower)
    };
    raise("new", 0).await?;
    raise("old", 256).await?;
    fails(raise("old", 256).await, ErrorKind::Conflict, &[]);
    fails(raise("old", 9).await, ErrorKind::Conflict, &[]);
    assert_eq!(meter.calls(), ["CheckAndMutateRow"; 4]);
    assert_eq!(
        stored(server, "watermarks", "old").await?,
        [r"o:=\x00\x00\x00\x00\x00\x00\x01\x00"]
    );
    Ok(())
}
