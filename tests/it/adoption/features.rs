//! A feature store that keeps two versions of 200 columns.

use std::collections::BTreeMap;

use admin::gc_rule::Rule;

use crate::support::*;

on_both_servers!(three_features_are_read_and_written_alone);

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(
    table = "features",
    family = "features",
    key = "{entity}#driver_stats",
    gc(max_versions = 2)
)]
struct Features {
    #[row_key]
    entity: String,
    #[bigtable(columns, merge, history)]
    values: BTreeMap<String, Vec<u8>>,
}

async fn three_features_are_read_and_written_alone(server: &TestServer) -> Outcome {
    const KEY: &str = "e1#driver_stats";
    create_table(server, "features", &[("features", Some(Rule::MaxNumVersions(2)))]).await?;
    for (number, version) in (0..200).flat_map(|number| [(number, 1), (number, 2)]) {
        server
            .put(
                "features",
                KEY,
                Cell::new("features", format!("f{number}"), version * 1000, [version as u8; 100]),
            )
            .await?;
    }
    let (client, meter) = Meter::client(server).await?;
    Features::check_table(&client).await?;
    let before = server.cells("features", KEY).await?;

    meter.received();
    let wanted = Features::entries(&client, Features::VALUES).named(["f1", "f10", "f199"]);
    let three = BTreeMap::from(["f1", "f10", "f199"].map(|name| (name.into(), vec![2; 100])));
    assert_eq!(wanted.load_many(["e1", "e2"]).await?, [three, BTreeMap::new()]);
    assert!((300..500).contains(&meter.received()));

    Features { entity: "e1".into(), values: [("f0".into(), vec![3])].into() }.save(&client).await?;
    let after = server.cells("features", KEY).await?;
    assert_eq!((&after[0].value[..], &after[1..3]), (&[3][..], &before[..2]));
    assert_eq!(after[3..], before[2..]);
    Ok(())
}
