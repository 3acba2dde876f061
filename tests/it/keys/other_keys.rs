//! What a scan does with a key that does not parse.

use uuid::Uuid;

use crate::support::*;

on_both_servers!(
    a_key_that_does_not_parse_names_a_fix_that_works,
    another_layouts_rows_are_not_downloaded,
    layouts_with_no_literal_word_are_skipped_on_request,
);

async fn store(server: &TestServer, key: impl AsRef<[u8]>) -> Outcome {
    Ok(server.put("keys", key, Cell::new("f", "cell", 0, [1])).await?)
}

async fn a_key_that_does_not_parse_names_a_fix_that_works(server: &TestServer) -> Outcome {
    create_table(server, "keys", &[("f", None)]).await?;
    let client = server.client();
    macro_rules! case {
        ($key:expr, $wrong:literal, $advice:literal, $right:literal { $($part:ident: $type:ty = $value:expr),* }) => {{
            keyed!(Wrong, key = $wrong { $($part: $type),* });
            keyed!(Right, key = $right { $($part: $type),* });
            store(server, $key).await?;
            fails(collect(Wrong::scan(&client)).await, ErrorKind::Decode, &[$advice, "skip_other_keys"]);
            fails(Wrong::scan(&client).count().await, ErrorKind::Decode, &[$advice]);
            assert!(!collect(Wrong::scan(&client).skip_other_keys()).await?.contains(&Wrong::new($($value),*)));
            assert_eq!(collect(Right::scan(&client)).await?, [Right::new($($value),*)]);
            Right::delete_row(&client, case!(@key $($value),*)).await?;
        }};
        (@key $value:expr) => { $value };
        (@key $($value:expr),*) => { ($($value),*) };
    }
    let id = Uuid::from_u128(0xAB);
    case!("user#42", "user#{id}", "`{id:plain}`", "user#{id:plain}" { id: u64 = 42_u64 });
    case!("user#000042", "user#{id}", "`{id:06}`", "user#{id:06}" { id: u64 = 42_u64 });
    case!("00000000000000ff", "{id}", "`{id:016x}`", "{id:016x}" { id: u64 = 255_u64 });
    case!([0, 0, 1, 2], "{id}", "`{id:be}`", "{id:be}" { id: u32 = 258_u32 });
    case!(format!("u#{id:X}"), "u#{id}", "`{id:upper}`", "u#{id:upper}" { id: Uuid = id });
    case!(format!("u-{}", id.simple()), "u-{id}", "`{id:simple}`", "u-{id:simple}" { id: Uuid = id });
    case!("acme#a/b#top", "{shop}#{path}", "`{path:rest}`", "{shop}#{path:rest}" { shop: String = "acme", path: String = "a/b#top" });
    case!("acme#7", "{shop}#{n}", "`{n:plain}`", "{shop}#{n:plain}" { shop: String = "acme", n: i32 = 7 });
    Ok(())
}

async fn another_layouts_rows_are_not_downloaded(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "shop", family = "f", key = "user#{id}")]
    struct Customer {
        #[row_key]
        id: u64,
        data: Vec<u8>,
    }
    #[derive(BigtableEntity)]
    #[bigtable(table = "shop", family = "f", key = "user#{id}#order#{n}")]
    struct Order {
        #[row_key]
        id: u64,
        #[row_key]
        n: u8,
        data: Vec<u8>,
    }
    let (client, meter) = Meter::client(server).await?;
    Customer::ensure_table(&client).await?;
    let customers = [1, 2].map(|id| Customer { id, data: vec![1] });
    Customer::save_all(&client, &customers).await?;
    Order::save_all(&client, (0..200).map(|n| Order { id: 1, n, data: vec![0; 10_000] })).await?;

    meter.received();
    assert_eq!(collect(Customer::scan(&client)).await?, customers);
    // The embedded server reports each key that it passes over, which takes about 8 KB.
    assert!(meter.received() < 10_000);
    assert_eq!(Order::scan(&client).count().await?, 200);
    Ok(())
}

async fn layouts_with_no_literal_word_are_skipped_on_request(server: &TestServer) -> Outcome {
    keyed!(Pair { name: String, n: u8 });
    let client = ready::<Pair>(server).await?;
    for key in ["a#001", "a#001#x", "b", "b#002"] {
        store(server, key).await?;
    }
    let items: Vec<_> = futures::StreamExt::collect(Pair::scan(&client).stream()).await;
    let kinds: Vec<_> = items.iter().map(|item| item.as_ref().err().map(Error::kind)).collect();
    assert_eq!(kinds, [None, Some(ErrorKind::Decode), Some(ErrorKind::Decode), None]);
    assert_eq!(
        collect(Pair::scan(&client).skip_other_keys()).await?,
        [Pair::new("a", 1), Pair::new("b", 2)]
    );
    Ok(())
}
