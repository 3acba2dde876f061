//! Reads of some of a map's entries.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};
use std::time::Duration;

use proptest::prelude::*;

use crate::support::*;

on_both_servers!(
    any_selection_gives_those_entries,
    many_names_still_load,
    an_absent_entity_has_no_entries
);

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "maps", family = "f", gc(family = "e", max_age = "1h"))]
#[latest_only]
struct Maps {
    #[row_key]
    id: u8,
    #[bigtable(family = "e")]
    lease: u8,
    #[bigtable(column = "p:x")]
    named: u8,
    #[bigtable(family = "w", columns)]
    whole: BTreeMap<String, u8>,
    #[bigtable(columns, merge, column = "p:{}")]
    prefixed: BTreeMap<String, u8>,
    #[bigtable(columns, merge, column = "s:{}\0")]
    suffixed: BTreeMap<String, u8>,
    #[bigtable(family = "u", columns, column = "{:plain}")]
    unordered: BTreeMap<u8, u8>,
}

async fn any_selection_gives_those_entries(server: &TestServer) -> Outcome {
    let client = ready::<Maps>(server).await?;
    let map: BTreeMap<_, _> =
        ["", "a", "a\0", "ab", "b", "y"].map(String::from).into_iter().zip(0..).collect();
    let maps = Maps {
        whole: map.clone(),
        prefixed: map.clone(),
        suffixed: map.clone(),
        ..Maps::default()
    };
    maps.save(&client).await?;

    let key =
        || prop::sample::select(vec!["", "a", "a\0", "aa", "b", "x", "z"]).prop_map(String::from);
    let bound = || prop_oneof![2 => Just(Bound::Unbounded), 1 => key().prop_map(Bound::Included), 1 => key().prop_map(Bound::Excluded)];
    let selection = (
        prop::option::of(prop::collection::vec(key(), 0..5)),
        (bound(), bound()),
        prop::option::of(0..4_usize),
    );
    check(60, selection, async |(names, range, limit)| {
        let is_wanted = |key: &String| {
            names.as_ref().is_none_or(|names| names.contains(key)) && range.contains(key)
        };
        let expected =
            map.clone().into_iter().filter(|(key, _)| is_wanted(key)).take(limit.unwrap_or(9));
        let expected: BTreeMap<_, _> = expected.collect();
        for entries in [
            Maps::entries(&client, Maps::WHOLE),
            Maps::entries(&client, Maps::PREFIXED),
            Maps::entries(&client, Maps::SUFFIXED),
        ] {
            let entries = names
                .iter()
                .fold(entries.range(range.clone()), |entries, names| entries.named(names));
            let entries = limit.into_iter().fold(entries, |entries, limit| entries.limit(limit));
            assert_eq!(entries.load(0).await?, expected);
            assert_eq!(entries.load_many([1, 0]).await?, [BTreeMap::new(), expected.clone()]);
        }
        Ok(())
    })
    .await?;
    let unordered = Maps::entries(&client, Maps::UNORDERED).range(9..10).load(0);
    fails(unordered.await, ErrorKind::InvalidInput, &["`Maps::unordered`", "`named`"]);
    Ok(())
}

async fn many_names_still_load(server: &TestServer) -> Outcome {
    let client = ready::<Maps>(server).await?;
    let name = |number: usize| format!("{number:0100}");
    Maps { whole: (0..600).map(|number| (name(number), 1)).collect(), ..Maps::default() }
        .save(&client)
        .await?;
    let entries =
        Maps::entries(&client, Maps::WHOLE).named((0..600).step_by(2).map(name)).limit(299);
    assert!(entries.load(0).await?.into_keys().eq((0..598).step_by(2).map(name)));
    Ok(())
}

async fn an_absent_entity_has_no_entries(server: &TestServer) -> Outcome {
    let client = ready::<Maps>(server).await?;
    Maps { whole: [("a".into(), 1)].into(), ..Maps::default() }.save(&client).await?;
    server.advance(Duration::from_hours(2));
    assert_eq!(Maps::entries(&client, Maps::WHOLE).load(0).await?, BTreeMap::new());
    Ok(())
}
