//! `columns` maps.

use std::collections::{BTreeMap, HashMap};

use crate::support::*;

on_both_servers!(a_save_replaces_the_family, entries_change_one_by_one, errors_name_the_entry);

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "features")]
struct Features {
    #[row_key]
    id: String,
    #[bigtable(family = "a", columns, codec = Text)]
    scores: HashMap<String, f32>,
    #[bigtable(family = "b", columns, read_only)]
    theirs: BTreeMap<u8, String>,
}

fn features(scores: &[(&str, f32)]) -> Features {
    Features {
        id: "k".into(),
        scores: scores.iter().map(|(name, score)| (name.to_string(), *score)).collect(),
        ..Features::default()
    }
}

async fn a_save_replaces_the_family(server: &TestServer) -> Outcome {
    let client = ready::<Features>(server).await?;
    for (micros, value) in [(1000, "old"), (2000, "new")] {
        server.put("features", "k", Cell::new("b", "007", micros, value)).await?;
    }
    features(&[("gone", 1.0), ("kept", 1.0)]).save(&client).await?;
    let second = features(&[("kept", 2.0), ("", 3.0), ("a#b|(", 4.0)]);
    Features::save_all(&client, [&second]).await?;
    assert_eq!(
        stored(server, "features", "k").await?,
        ["a:=3", "a:a#b|(=4", "a:kept=2", "b:007=new", "b:007=old"]
    );
    assert_eq!(
        collect(Features::scan(&client)).await?,
        [Features { theirs: [(7, "new".into())].into(), ..second }]
    );
    fails(features(&[]).save(&client).await, ErrorKind::InvalidInput, &["no cell"]);
    Ok(())
}

async fn entries_change_one_by_one(server: &TestServer) -> Outcome {
    let client = ready::<Features>(server).await?;
    features(&[("a", 1.0), ("b", 1.0), ("c", 1.0)]).save(&client).await?;
    server.advance(millis(1));
    let update = Features::update("k").set_entry(Features::SCORES, "a", 2.0).set_entry(
        Features::SCORES,
        "d",
        2.0,
    );
    update.clear_entry(Features::SCORES, "b").apply(&client).await?;
    assert_eq!(stored(server, "features", "k").await?, ["a:a=2", "a:c=1", "a:d=2"]);

    Features::update("k")
        .set(Features::SCORES, features(&[("z", 9.0)]).scores)
        .apply(&client)
        .await?;
    assert_eq!(stored(server, "features", "k").await?, ["a:z=9"]);
    Features::update("k").clear(Features::SCORES).apply(&client).await?;
    assert!(!Features::exists(&client, "k").await?);
    Ok(())
}

async fn errors_name_the_entry(server: &TestServer) -> Outcome {
    let client = ready::<Features>(server).await?;
    let long = "x".repeat(16 * 1024 + 1);
    fails(
        features(&[(&long, 1.0)]).save(&client).await,
        ErrorKind::InvalidInput,
        &["`Features::scores`", "16 KiB"],
    );
    fails(
        Features::update("k").clear_entry(Features::SCORES, &long).upsert(&client).await,
        ErrorKind::InvalidInput,
        &["16 KiB"],
    );

    features(&[("a", 1.0), ("z", 1.0)]).save(&client).await?;
    server.put("features", "k", Cell::new("b", "7", 0, "")).await?;
    fails(Features::load(&client, "k").await, ErrorKind::Decode, &["`b:7`", "map's keys"]);
    server.put("features", "k", Cell::new("a", "m", 0, "no number")).await?;
    fails(Features::load(&client, "k").await, ErrorKind::Decode, &["`a:m`", "found 9 bytes"]);
    Ok(())
}
