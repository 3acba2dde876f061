//! A range holds the keys that Rust's order of tuples puts in it. The runtime's own tests try this
//! on random layouts; these try it against the servers.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use bigtable_entity::KeyPart;
use proptest::prelude::*;

use super::own_table;
use crate::support::*;

on_both_servers!(
    a_separator_that_sorts_late_changes_nothing,
    random_ranges_hold_their_tuples,
    enums_are_not_ranged_over
);

async fn a_separator_that_sorts_late_changes_nothing(server: &TestServer) -> Outcome {
    keyed!(Named, key = "{name}:{n}" { name: String, n: u8 });
    let client = ready::<Named>(server).await?;
    Named::save_all(&client, ["a", "a1", "b", "b1"].map(|name| Named::new(name, 1))).await?;
    let found = collect(Named::scan(&client).range(("a",)..("b",))).await?;
    assert_eq!(found, [Named::new("a1", 1), Named::new("a", 1)], "in the keys' byte order");
    Ok(())
}

fn bound<S: Strategy<Value: Clone> + Clone>(value: S) -> impl Strategy<Value = Bound<S::Value>> {
    prop_oneof![
        Just(Bound::Unbounded),
        value.clone().prop_map(Bound::Included),
        value.prop_map(Bound::Excluded)
    ]
}

async fn random_ranges_hold_their_tuples(server: &TestServer) -> Outcome {
    macro_rules! layout {
        ($name:ident, $key:literal, $text:literal) => {{
            keyed!($name, key = $key { name: String, n: i8 });
            let (client, _) = own_table::<$name>(server).await?;
            let key = || ($text, -1..2_i8);
            let keys: BTreeSet<(String, i8)> = samples(80, key()).into_iter().collect();
            $name::save_all(&client, keys.iter().map(|(name, n)| $name::new(name, *n))).await?;

            check(25, ((bound(key()), bound(key())), $text), async |(range, name)| {
                let scan = $name::scan(&client).range(range.clone());
                let expected: BTreeSet<_> =
                    keys.iter().filter(|key| range.contains(*key)).cloned().collect();
                assert_eq!(
                    BTreeSet::from_iter(keys_of(scan.clone().reverse().keys()).await?),
                    expected
                );

                let mut sharded = BTreeSet::new();
                for shard in scan.shards().await? {
                    sharded.extend(
                        keys_of($name::scan(&client).shard(shard.to_string().parse()?).keys())
                            .await?,
                    );
                }
                assert_eq!(sharded, expected);

                let with_name = keys.iter().filter(|key| key.0 == name).count();
                assert_eq!($name::scan(&client).prefix((&name,)).count().await?, with_name);
                Ok(())
            })
            .await?;
        }};
    }
    layout!(Late, "{name}~{n}", "[ 1a\u{7f}]{0,3}");
    layout!(Middle, "k:{name}:x{n}", "[ 1ax]{0,3}");
    layout!(Spanning, "{name:rest}/{n}", "[./0]{0,3}");
    Ok(())
}

async fn enums_are_not_ranged_over(server: &TestServer) -> Outcome {
    #[derive(KeyPart, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum Level {
        Low,
        High,
    }
    keyed!(Alarm { level: Level, n: u8 });
    let client = ready::<Alarm>(server).await?;
    Alarm::save_all(
        &client,
        [Alarm::new(Level::Low, 1), Alarm::new(Level::Low, 5), Alarm::new(Level::High, 1)],
    )
    .await?;
    let over_levels = Alarm::scan(&client).range((Level::Low,)..=(Level::High,));
    fails(collect(over_levels).await, ErrorKind::InvalidInput, &["`Alarm::level`", "enum"]);
    let within_one = Alarm::scan(&client).prefix((Level::Low,)).range((Level::Low, 2)..);
    assert_eq!(collect(within_one).await?, [Alarm::new(Level::Low, 5)]);
    Ok(())
}
