//! Other programs' values: each error's advice is followed, and then the cell loads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::SystemTime;

use bigtable_entity::{CellValue, Codec, CodecError, KeyPart};

use crate::support::*;

on_both_servers!(
    each_hint_leads_to_a_struct_that_loads,
    text_that_would_not_load_is_refused,
    null_and_empty_cells_are_none,
    new_values_are_pinned,
    a_programs_own_codec_outranks_ours_of_its_name,
);

#[derive(CellValue, Clone, Debug, PartialEq)]
enum Named {
    Draft,
    Live,
}

#[derive(CellValue, Clone, Debug, PartialEq)]
#[bigtable(repr)]
#[repr(i32)]
enum Numbered {
    Draft = 1,
    Live = -2,
}

/// Loads the column `f:value` as a field of this type, with these attributes.
macro_rules! load_as {
    ($server:expr, $(#[$attribute:meta])* $type:ty) => {{
        #[derive(BigtableEntity)]
        #[bigtable(table = "theirs", family = "f")]
        #[latest_only]
        struct Theirs {
            #[row_key]
            id: String,
            $(#[$attribute])*
            value: $type,
        }
        Theirs::load(&$server.client(), "a").await.map(|row| row.map(|row| row.value))
    }};
}

async fn store(server: &TestServer, column: &str, value: impl AsRef<[u8]>) -> Outcome {
    if live_families(server, "theirs").await.is_err() {
        server.create_table("theirs", ["f"]).await?;
    }
    server.client().table("theirs")?.mutate_row("a", [delete_row()]).await?;
    Ok(server.put("theirs", "a", Cell::new("f", column, 0, value)).await?)
}

fn delete_row() -> proto::Mutation {
    proto::Mutation { mutation: Some(proto::mutation::Mutation::DeleteFromRow(Default::default())) }
}

async fn each_hint_leads_to_a_struct_that_loads(server: &TestServer) -> Outcome {
    const DECODE: ErrorKind = ErrorKind::Decode;
    for (text, flag) in [("1", true), ("True", true), ("FALSE", false), ("0", false)] {
        store(server, "value", text).await?;
        fails(load_as!(server, bool), DECODE, &["codec = Text"]);
        assert_eq!(
            load_as!(
                server,
                #[bigtable(codec = Text)]
                bool
            )?,
            Some(flag)
        );
    }
    store(server, "value", "yes").await?;
    assert!(!fails(load_as!(server, bool), DECODE, &[]).to_string().contains("Text"));

    store(server, "value", (-2_i32).to_be_bytes()).await?;
    fails(load_as!(server, i64), DECODE, &["`i32`"]);
    assert_eq!(load_as!(server, i32)?, Some(-2));
    fails(load_as!(server, Named), DECODE, &["`#[repr(i32)]`", "`#[bigtable(repr)]`"]);
    assert_eq!(load_as!(server, Numbered)?, Some(Numbered::Live));

    store(server, "value", "Live").await?;
    fails(load_as!(server, Numbered), DECODE, &["without `#[bigtable(repr)]`"]);
    assert_eq!(load_as!(server, Named)?, Some(Named::Live));

    store(server, "value", "2023-11-15T00:13:20.5+02:00").await?;
    fails(load_as!(server, SystemTime), DECODE, &["codec = Rfc3339"]);
    assert_eq!(
        load_as!(
            server,
            #[bigtable(codec = Rfc3339)]
            SystemTime
        )?,
        Some(time(1_700_000_000_500))
    );

    store(server, "value", "1700000000500").await?;
    fails(load_as!(server, SystemTime), DECODE, &["`i64`", "codec = Text"]);
    assert_eq!(
        load_as!(
            server,
            #[bigtable(codec = Text)]
            i64
        )?,
        Some(1_700_000_000_500)
    );

    store(server, "value", "LIVE").await?;
    fails(load_as!(server, Named), DECODE, &["`rename_all`"]);

    store(server, "value", "null\n").await?;
    fails(load_as!(server, #[bigtable(codec = Json)] Vec<u8>), DECODE, &["an `Option`"]);
    assert_eq!(load_as!(server, #[bigtable(codec = Json)] Option<Vec<u8>>)?, Some(None));

    store(server, "7", [1]).await?;
    let padded = load_as!(server, #[bigtable(columns)] BTreeMap<u32, u8>);
    fails(padded, DECODE, &["`f:7`", "padded with zeros to 10 digits", "`{:plain}`"]);
    let plain = load_as!(server, #[bigtable(columns, column = "{:plain}")] BTreeMap<u32, u8>);
    assert_eq!(plain?, Some([(7, 1)].into()));
    Ok(())
}

async fn text_that_would_not_load_is_refused(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "visits", family = "f")]
    struct AsText {
        #[row_key]
        id: u8,
        #[bigtable(codec = Text)]
        at: chrono::NaiveDateTime,
    }
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "visits", family = "f")]
    struct AsJson {
        #[row_key]
        id: u8,
        #[bigtable(codec = Json)]
        at: chrono::NaiveDateTime,
    }
    let (client, at) = (ready::<AsText>(server).await?, "2023-11-14T22:13:20".parse()?);
    fails(
        AsText { id: 1, at }.save(&client).await,
        ErrorKind::InvalidInput,
        &["`AsText::at`", "codec = Json"],
    );
    assert_eq!(server.rows("visits").await?, []);
    AsJson { id: 1, at }.save(&client).await?;
    assert_eq!(AsJson::load(&client, 1).await?, Some(AsJson { id: 1, at }));
    Ok(())
}

async fn null_and_empty_cells_are_none(server: &TestServer) -> Outcome {
    for nothing in ["", "null"] {
        store(server, "value", nothing).await?;
        assert_eq!(load_as!(server, Option<i64>)?, Some(None));
        assert_eq!(load_as!(server, #[bigtable(codec = Json)] Option<i64>)?, Some(None));
        assert_eq!(load_as!(server, #[bigtable(codec = Text)] Option<i64>)?, Some(None));
        assert_eq!(load_as!(server, Option<String>)?, Some(Some(nothing.into())));
        fails(load_as!(server, i64), ErrorKind::Decode, &[]);
    }
    assert_eq!(load_as!(server, Option<u32>)?, Some(Some(u32::from_be_bytes(*b"null"))));
    Ok(())
}

async fn new_values_are_pinned(server: &TestServer) -> Outcome {
    #[derive(CellValue, KeyPart, Debug, PartialEq)]
    struct Id<Of>(u8, PhantomData<Of>);

    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "values", family = "f")]
    #[latest_only]
    struct Values {
        #[row_key]
        id: Arc<str>,
        boxed: Box<str>,
        cow: Cow<'static, str>,
        marked: Id<()>,
        #[bigtable(codec = UnixMillis)]
        millis: jiff::Timestamp,
        #[bigtable(codec = Rfc3339)]
        rfc: Option<chrono::DateTime<chrono::Utc>>,
        #[bigtable(codec = UnixSeconds)]
        seconds: ::time::OffsetDateTime,
        #[bigtable(token = VERSION_FIELD)]
        version: Numbered,
    }
    impl Values {
        const VERSION: u8 = 3;
    }
    let values = Values {
        id: "a".into(),
        boxed: "b".into(),
        cow: "c".into(),
        marked: Id(Values::VERSION, PhantomData),
        millis: jiff::Timestamp::from_millisecond(-2)?,
        rfc: chrono::DateTime::from_timestamp(1_700_000_000, 123_456_789),
        seconds: time(258_000).into(),
        version: Numbered::Draft,
    };
    let client = ready::<Values>(server).await?;
    values.save(&client).await?;
    let expected = [
        "f:boxed=b",
        "f:cow=c",
        r"f:marked=\x03",
        r"f:millis=\xff\xff\xff\xff\xff\xff\xff\xfe",
        "f:rfc=2023-11-14T22:13:20.123456789Z",
        r"f:seconds=\x00\x00\x00\x00\x00\x00\x01\x02",
        r"f:version=\x00\x00\x00\x01",
    ];
    assert_eq!(stored(server, "values", "a").await?, expected);
    assert_eq!(Values::load(&client, "a").await?, Some(values));
    let update =
        Values::update("a").set(Values::BOXED, "x").set(Values::VERSION_FIELD, Numbered::Live);
    Ok(update
        .when(Values::COW.starts_with("c").and(Values::MARKED.lt(Id(4, PhantomData))))
        .apply(&client)
        .await?)
}

async fn a_programs_own_codec_outranks_ours_of_its_name(server: &TestServer) -> Outcome {
    mod program {
        use super::{BigtableEntity, Codec, CodecError};

        struct UnixMillis;

        impl Codec<u64> for UnixMillis {
            fn encode(value: &u64) -> Result<impl AsRef<[u8]>, CodecError> {
                Ok(value.to_string())
            }

            fn decode(bytes: &[u8]) -> Result<u64, CodecError> {
                <bigtable_entity::Text as Codec<u64>>::decode(bytes)
            }
        }

        #[derive(BigtableEntity)]
        #[bigtable(table = "own", family = "f")]
        pub struct Own {
            #[row_key]
            pub id: String,
            #[bigtable(codec = UnixMillis)]
            pub at: u64,
        }
    }
    let client = ready::<program::Own>(server).await?;
    program::Own { id: "a".into(), at: 1500 }.save(&client).await?;
    assert_eq!(stored(server, "own", "a").await?, ["f:at=1500"]);
    let ordered = program::Own::delete_row_if(&client, "a", program::Own::AT.lt(9));
    fails(ordered.await, ErrorKind::InvalidInput, &["in their order"]);
    Ok(())
}
