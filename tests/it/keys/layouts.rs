//! Layouts: their bytes, their order, and that no two keys collide.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bigtable_entity::KeyPart;
use proptest::prelude::*;

use super::pinned;
use crate::support::*;

on_both_servers!(
    parts_cannot_hold_their_separator,
    layouts_keep_to_their_own_rows,
    integers_scan_in_numeric_order,
    stored_keys_are_pinned,
    distinct_keys_never_collide,
    random_keys_round_trip_in_order,
);

keyed!(Joined { a: String, b: String });
keyed!(Colons, key = "{a}::{b}" { a: String, b: String });
keyed!(Customer, key = "user#{id}" { id: String });
keyed!(Order, key = "user#{id}#order#{n}" { id: String, n: u8 });
keyed!(Note, key = "user#{id}#note:{text}" { id: String, text: String });
keyed!(Reply, key = "user#{id}#note:{text}:reply" { id: String, text: String });

async fn parts_cannot_hold_their_separator(server: &TestServer) -> Outcome {
    let client = ready::<Joined>(server).await?;
    let refused = |result, part| fails(result, ErrorKind::InvalidInput, &[part, "separates"]);
    refused(Joined::new("a#b", "c").save(&client).await, "`Joined::a` holds `#`");
    refused(Joined::new("a", "b#c").save(&client).await, "`Joined::b` holds `#`");
    refused(Colons::new("x:", "y").save(&client).await, "`Colons::a` holds `:`");
    refused(Colons::new("x", ":y").save(&client).await, "`Colons::b` holds `:`");
    refused(Customer::new("ada#order#007").save(&client).await, "`Customer::id`");
    refused(Customer::delete_row(&client, "ada#order#007").await, "`Customer::id`");
    assert_eq!(server.rows("keys").await?, []);

    Colons::new("x#", "y").save(&client).await?;
    assert_eq!(row_keys(server, "keys").await?, ["x#::y"]);
    Ok(())
}

async fn layouts_keep_to_their_own_rows(server: &TestServer) -> Outcome {
    let client = ready::<Customer>(server).await?;
    Customer::new("ada").save(&client).await?;
    Order::new("ada", 7).save(&client).await?;
    for stray in ["user", "user#ada#order", "user#ada#order#007#x", "user#ada#note#7", "vendor#ada"]
    {
        server.put("keys", stray, Cell::new("f", "cell", 0, [1])).await?;
    }
    assert_eq!(collect(Customer::scan(&client)).await?, [Customer::new("ada")]);
    assert_eq!(collect(Order::scan(&client)).await?, [Order::new("ada", 7)]);
    Ok(())
}

async fn integers_scan_in_numeric_order(server: &TestServer) -> Outcome {
    let client = ready::<Reading>(server).await?;
    Reading::save_all(&client, readings("t", [9, 10, -1, i64::MIN, i64::MAX, 0, -10])).await?;
    assert_eq!(
        collect(Reading::scan(&client)).await?,
        readings("t", [i64::MIN, -10, -1, 0, 9, 10, i64::MAX])
    );
    Ok(())
}

async fn stored_keys_are_pinned(server: &TestServer) -> Outcome {
    #[derive(KeyPart, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Id(u16);
    #[derive(KeyPart, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[bigtable(rename_all = "kebab-case")]
    enum Region {
        EuWest,
    }
    keyed!(Text { text: String });
    keyed!(Binary { bytes: [u8; 2] });
    keyed!(Numbers { a: u8, b: i8, c: i32, d: u64, e: i64, f: i64 });
    keyed!(Widest { a: u128, b: i128 });
    keyed!(Reversed { a: Reverse<u32>, b: Reverse<i64>, c: Reverse<i8> });
    keyed!(Plain, key = "p/{b:plain}/{a:plain}.x" { a: u32, b: i64 });
    keyed!(Typed { region: Region, id: Id, uuid: uuid::Uuid });

    pinned(server, Text::new("a#é"), "a#\\xc3\\xa9").await?;
    pinned(server, Binary::new([0, b'#']), "\\x00#").await?;
    let numbers = Numbers::new(7, -1, 42, 7_u64, i64::MIN, -1);
    pinned(
        server,
        numbers,
        "007#-127#0000000042#00000000000000000007#-0000000000000000000#-9223372036854775807",
    )
    .await?;
    let widest = "340282366920938463463374607431768211455#-170141183460469231731687303715884105727";
    pinned(server, Widest::new(u128::MAX, -1), widest).await?;
    pinned(
        server,
        Reversed::new(Reverse(7), Reverse(7), Reverse(-1)),
        "4294967288#-9223372036854775800#000",
    )
    .await?;
    pinned(server, Plain::new(7_u32, -12), "p/-12/7.x").await?;
    let typed = Typed::new(Region::EuWest, Id(7), uuid::Uuid::from_u128(0xAB));
    pinned(server, typed, "eu-west#00007#00000000-0000-0000-0000-0000000000ab").await
}

/// Parts are drawn from the layouts' own words, where a collision is likeliest.
async fn distinct_keys_never_collide(server: &TestServer) -> Outcome {
    let client = ready::<Customer>(server).await?;
    let part = || "(a|#|:|order|note|reply|007|#order#007|#note:|:reply){0,3}";
    let mut saved = BTreeSet::new();
    for (a, b) in samples(300, (part(), part())) {
        macro_rules! save {
            ($($entity:expr),*) => {$(
                match $entity.save(&client).await {
                    Ok(()) => drop(saved.insert(format!("{:?}", $entity))),
                    Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidInput),
                }
            )*};
        }
        save!(Customer::new(&a), Order::new(&a, 7), Note::new(&a, &b), Reply::new(&a, &b));
    }
    assert!(saved.len() > 100);
    assert_eq!(server.rows("keys").await?.len(), saved.len());
    Ok(())
}

async fn random_keys_round_trip_in_order(server: &TestServer) -> Outcome {
    keyed!(Mixed { a: i8, b: Reverse<i16>, c: i128, d: Reverse<u64>, e: Vec<u8> });
    let client = ready::<Mixed>(server).await?;
    let bytes =
        prop::collection::vec(any::<u8>().prop_filter("a separator", |byte| *byte != b'#'), 0..4);
    let mixed = (-2..2_i8, -2..2_i16, prop_oneof![-1..1_i128, any::<i128>()], any::<u64>(), bytes);
    let entities: BTreeSet<_> = samples(500, mixed)
        .into_iter()
        .map(|(a, b, c, d, e)| Mixed::new(a, Reverse(b), c, Reverse(d), e))
        .collect();
    Mixed::save_all(&client, &entities).await?;
    assert_eq!(collect(Mixed::scan(&client)).await?, Vec::from_iter(entities));
    Ok(())
}
