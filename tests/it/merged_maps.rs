//! Sets, column templates, and maps whose saves remove nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::support::*;

on_both_servers!(
    a_large_history_map_can_be_saved_again,
    keys_that_name_one_column_are_refused,
    a_save_adds_entries_beside_other_columns,
    a_set_has_empty_cells,
    entries_can_keep_history
);

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "things", family = "f")]
#[latest_only]
struct Thing {
    #[row_key]
    id: String,
    #[bigtable(column = "x.name.y")]
    name: Option<String>,
    #[bigtable(columns, merge, column = "x.{}.y")]
    extras: BTreeMap<String, u8>,
    #[bigtable(columns, merge, column = "n{:plain}")]
    numbers: BTreeSet<u32>,
}

fn thing(extras: &[(&str, u8)]) -> Thing {
    let extras = extras.iter().map(|&(key, value)| (key.into(), value)).collect();
    Thing { id: "a".into(), name: Some("n".into()), extras, numbers: [7].into() }
}

async fn a_save_adds_entries_beside_other_columns(server: &TestServer) -> Outcome {
    let client = ready::<Thing>(server).await?;
    for theirs in ["x.y", "x.a.z", "other"] {
        server.put("things", "a", Cell::new("f", theirs, 0, "theirs")).await?;
    }
    assert_eq!(Thing::load(&client, "a").await?, None);
    thing(&[("a", 1), ("b", 1)]).create(&client).await?;
    server.advance(millis(1));
    Thing::save_all(&client, [thing(&[("b", 2), ("\n", 2)]), thing(&[("b", 3)])]).await?;
    assert_eq!(Thing::load(&client, "a").await?, Some(thing(&[("\n", 2), ("a", 1), ("b", 3)])));

    Thing::update("a")
        .clear_entry(Thing::EXTRAS, "\n")
        .set_entry(Thing::NUMBERS, 12, ())
        .apply(&client)
        .await?;
    let expected = [
        "f:n12=",
        "f:n7=",
        "f:other=theirs",
        r"f:x.a.y=\x01",
        "f:x.a.z=theirs",
        r"f:x.b.y=\x03",
        "f:x.name.y=n",
        "f:x.y=theirs",
    ];
    assert_eq!(stored(server, "things", "a").await?, expected);

    let taken = |result| fails(result, ErrorKind::InvalidInput, &["`Thing::extras`", "`x.name.y`"]);
    taken(thing(&[("name", 1)]).save(&client).await);
    taken(Thing::update("a").clear_entry(Thing::EXTRAS, "name").apply(&client).await);
    fails(
        Thing::delete_row_if(&client, "a", Thing::EXTRAS.has_entry("name")).await,
        ErrorKind::Conflict,
        &[],
    );
    assert_eq!(stored(server, "things", "a").await?, expected);
    Ok(())
}

async fn a_set_has_empty_cells(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "teams", family = "m")]
    struct Team {
        #[row_key]
        id: String,
        #[bigtable(columns)]
        members: HashSet<String>,
    }
    let client = ready::<Team>(server).await?;
    let team =
        |members: [&str; 2]| Team { id: "a".into(), members: members.map(String::from).into() };
    team(["ada", "alan"]).save(&client).await?;
    team(["ada", "grace"]).save(&client).await?;
    assert_eq!(stored(server, "teams", "a").await?, ["m:ada=", "m:grace="]);
    assert_eq!(Team::load(&client, "a").await?, Some(team(["ada", "grace"])));

    server.put("teams", "a", Cell::new("m", "alan", 0, "admin")).await?;
    fails(Team::load(&client, "a").await, ErrorKind::Decode, &["`m:alan`", "an empty cell"]);
    Ok(())
}

async fn entries_can_keep_history(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "gauges", family = "g")]
    struct Gauges {
        #[row_key]
        id: String,
        #[bigtable(columns, merge, history)]
        values: BTreeMap<String, String>,
    }
    let client = ready::<Gauges>(server).await?;
    let gauges =
        |value: &str| Gauges { id: "a".into(), values: [("t".into(), value.into())].into() };
    gauges("1").save(&client).await?;
    server.advance(millis(1));
    Gauges::update("a")
        .set_entry(Gauges::VALUES, "t", "2")
        .when(Gauges::VALUES.has_entry("t"))
        .apply(&client)
        .await?;
    assert_eq!(stored(server, "gauges", "a").await?, ["g:t=2", "g:t=1"]);
    assert_eq!(Gauges::load(&client, "a").await?, Some(gauges("2")));

    Gauges::update("a").clear_entry(Gauges::VALUES, "t").upsert(&client).await?;
    assert_eq!(server.rows("gauges").await?, []);
    Ok(())
}

#[derive(BigtableEntity, Debug, Default, PartialEq)]
#[bigtable(table = "logs", family = "l")]
struct Log {
    #[row_key]
    id: u8,
    #[bigtable(family = "e", columns, merge, history)]
    events: BTreeMap<std::time::SystemTime, u8>,
    #[bigtable(revision)]
    revision: bigtable_entity::Revision,
}

async fn a_large_history_map_can_be_saved_again(server: &TestServer) -> Outcome {
    let client = ready::<Log>(server).await?;
    let mut log = Log { events: (0..1500).map(|at| (time(at), 0)).collect(), ..Log::default() };
    for value in [1, 2] {
        log.events.values_mut().for_each(|event| *event = value);
        log.save_checked(&client).await?;
    }
    assert_eq!(Log::load(&client, 0).await?, Some(log));
    Ok(())
}

async fn keys_that_name_one_column_are_refused(server: &TestServer) -> Outcome {
    let client = ready::<Log>(server).await?;
    let events = [(time(1), 1), (time(1) + std::time::Duration::from_nanos(300), 2)].into();
    let saved = Log { events, ..Log::default() }.save_checked(&client).await;
    fails(saved, ErrorKind::InvalidInput, &["Log::events", "one column"]);
    assert!(row_keys(server, "logs").await?.is_empty());
    Ok(())
}
