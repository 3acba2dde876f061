//! `modify` writes only what its closure changed, and renews what expires.

use std::collections::BTreeMap;

use bigtable_entity::Revision;
use serde::{Deserialize, Serialize};

use crate::support::*;

on_both_servers!(other_columns_are_untouched, what_expires_is_renewed_with_its_stored_bytes);

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Older {
    theme: String,
}

const NEWER: &str = r#"{"theme":"dark","font":"mono"}"#;

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "profiles", family = "p", gc(family = "e", max_age = "1h"))]
struct Profile {
    #[row_key]
    id: String,
    #[latest_only]
    visits: u8,
    plan: String,
    #[latest_only]
    #[bigtable(codec = Json)]
    settings: Older,
    #[latest_only]
    #[bigtable(family = "e", codec = Json)]
    cached: Option<Older>,
    #[bigtable(family = "m", columns)]
    tags: BTreeMap<String, u8>,
    #[bigtable(revision)]
    revision: Revision,
}

async fn other_columns_are_untouched(server: &TestServer) -> Outcome {
    let (client, start) = (ready::<Profile>(server).await?, stop_clock(server));
    let tags = [("kept", 1), ("changed", 1), ("removed", 1)].map(|(name, tag)| (name.into(), tag));
    Profile { id: "a".into(), plan: "pro".into(), tags: tags.into(), ..Profile::default() }
        .save_checked(&client)
        .await?;
    server.put("profiles", "a", Cell::new("p", "settings", micros(start), NEWER)).await?;
    server.advance(millis(5));

    let changed = Profile::modify(&client, "a", |profile| {
        profile.visits += 1;
        profile.tags.remove("removed");
        profile.tags.extend([("changed".into(), 2), ("added".into(), 3)]);
    });
    assert_eq!(Some(changed.await?), Profile::load(&client, "a").await?);
    let (then, now) = (micros(start), micros(server.now()));
    let mut cells = server.cells("profiles", "a").await?;
    cells.retain(|cell| cell.qualifier != b"revision");
    let expected = [
        Cell::new("m", "added", now, [3]),
        Cell::new("m", "changed", now, [2]),
        Cell::new("m", "kept", then, [1]),
        Cell::new("p", "plan", then, "pro"),
        Cell::new("p", "settings", then, NEWER),
        Cell::new("p", "visits", now, [1]),
    ];
    assert_eq!(cells, expected);
    Ok(())
}

async fn what_expires_is_renewed_with_its_stored_bytes(server: &TestServer) -> Outcome {
    let (client, start) = (ready::<Profile>(server).await?, stop_clock(server));
    Profile { id: "a".into(), ..Profile::default() }.save_checked(&client).await?;
    server.put("profiles", "a", Cell::new("e", "cached", micros(start), NEWER)).await?;
    server.advance(millis(3_000_000));
    Profile::modify(&client, "a", |profile| profile.visits += 1).await?;
    assert_eq!(
        server.cells("profiles", "a").await?[0],
        Cell::new("e", "cached", micros(server.now()), NEWER)
    );

    // Just past its age, the cell is gone, and stays so.
    server.advance(millis(3_600_001));
    assert_eq!(Profile::modify(&client, "a", |profile| profile.visits += 1).await?.cached, None);
    assert_eq!(Profile::load(&client, "a").await?.and_then(|profile| profile.cached), None);
    Ok(())
}
