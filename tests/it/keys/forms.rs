//! The forms of key parts, and the parts of a fixed width.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::time::SystemTime;

use bigtable_entity::{CodecError, KeyPart};
use proptest::prelude::*;
use uuid::Uuid;

use super::{own_table, pinned};
use crate::support::*;

on_both_servers!(
    forms_are_pinned,
    parts_of_a_fixed_width_hold_any_byte,
    what_would_not_read_back_is_refused,
    each_instance_of_a_generic_entity_has_its_own_widths,
);

#[derive(KeyPart, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Slot(u64);

/// Claims a width that it has only for addresses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Octets(Vec<u8>);

impl KeyPart for Octets {
    const WIDTH: Option<usize> = Some(4);
    const KEEPS_ORDER: bool = true;

    fn to_part(&self) -> Result<impl AsRef<[u8]>, CodecError> {
        Ok(&self.0)
    }

    fn from_part(bytes: &[u8]) -> Option<Self> {
        Some(Self(bytes.into()))
    }
}

keyed!(Custom, key = "{address}{name}" { address: Octets, name: String });

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "keys", family = "f", key = "host#{address}#{port}")]
struct Coded {
    #[row_key]
    #[bigtable(codec = Text)]
    address: Ipv4Addr,
    #[row_key]
    #[bigtable(codec = Json)]
    port: String,
    cell: bool,
}

async fn forms_are_pinned(server: &TestServer) -> Outcome {
    keyed!(Widths, key = "{a:012}{b:016x}{c:04X}x{d:be}" { a: u64, b: Slot, c: u16, d: u32 });
    keyed!(Down, key = "{a:04}/{b:04x}/{c:be}" { a: Reverse<u8>, b: Reverse<u64>, c: Reverse<u16> });
    keyed!(Ids, key = "{a:simple}-{b:upper}-{c:bytes}" { a: Uuid, b: Uuid, c: Uuid });
    keyed!(Path, key = "doc#{path:rest}#{n}" { path: String, n: i8 });
    keyed!(Times { at: SystemTime, newest_first: Reverse<SystemTime> });
    keyed!(Dates, key = "{a}-{b}-{c}" { a: chrono::NaiveDate, b: jiff::civil::Date, c: ::time::Date });

    let widths = Widths::new(7_u64, Slot(255), 0xAB_u16, 258_u32);
    pinned(server, widths, r"00000000000700000000000000ff00ABx\x00\x00\x01\x02").await?;
    pinned(server, Down::new(Reverse(7), Reverse(1), Reverse(1)), r"9992/fffe/\xff\xfe").await?;
    let id = Uuid::from_bytes(*b"0123456789:;<=>?");
    let ids =
        "303132333435363738393a3b3c3d3e3f-30313233-3435-3637-3839-3A3B3C3D3E3F-0123456789:;<=>?";
    pinned(server, Ids::new(id, id, id), ids).await?;
    pinned(server, Path::new("a#b/c#", -1), "doc#a#b/c##-127").await?;
    let times = Times::new(time(1_700_000_000_000), Reverse(time(1)));
    pinned(server, times, "0001700000000000000#-9223372036854774807").await?;
    let dates = Dates::new(
        "0999-01-02".parse::<chrono::NaiveDate>()?,
        jiff::civil::date(2024, 2, 29),
        ::time::Date::from_ordinal_date(2023, 32)?,
    );
    pinned(server, dates, "0999-01-02-2024-02-29-2023-02-01").await?;
    pinned(server, Custom::new(Octets(b"#\0#\0".into()), "x"), r"#\x00#\x00x").await?;
    let coded = Coded { address: Ipv4Addr::LOCALHOST, port: "http".into(), cell: true };
    pinned(server, coded, r#"host#127.0.0.1#\"http\""#).await?;
    assert!(
        Coded::exists(&server.client().with_table::<Coded>("Coded"), (Ipv4Addr::LOCALHOST, "http"))
            .await?
    );
    Ok(())
}

async fn parts_of_a_fixed_width_hold_any_byte(server: &TestServer) -> Outcome {
    keyed!(Raw { shard: u32, id: [u8; 16] });
    keyed!(Hyphenated, key = "user-{id}-{n}" { id: Uuid, n: i32 });
    let ids = samples(300, (any::<u32>(), any::<[u8; 16]>()));

    let raw: BTreeSet<_> = ids.iter().map(|&(shard, id)| Raw::new(shard, id)).collect();
    let (client, _) = own_table::<Raw>(server).await?;
    Raw::save_all(&client, &raw).await?;
    assert_eq!(collect(Raw::scan(&client)).await?, Vec::from_iter(raw));

    let users = ids.iter().map(|&(n, id)| Hyphenated::new(Uuid::from_bytes(id), n as i32));
    let users: BTreeSet<_> = users.collect();
    let (client, _) = own_table::<Hyphenated>(server).await?;
    Hyphenated::save_all(&client, &users).await?;
    assert_eq!(collect(Hyphenated::scan(&client)).await?, Vec::from_iter(users));
    Ok(())
}

async fn what_would_not_read_back_is_refused(server: &TestServer) -> Outcome {
    keyed!(Narrow, key = "{n:02}" { n: u8 });
    keyed!(Dated { day: chrono::NaiveDate });
    keyed!(Signed, key = "{path:rest}-{n}" { path: String, n: i8 });
    let client = ready::<Narrow>(server).await?;
    let refused = |result, words| fails(result, ErrorKind::InvalidInput, words);
    refused(Narrow::new(100).save(&client).await, &["`Narrow::n`", "at most 2 digits"]);
    refused(Dated::new(chrono::NaiveDate::MAX).save(&client).await, &["0 to 9999"]);
    refused(Signed::new("a-", 1).save(&client).await, &["sign"]);
    refused(Custom::new(Octets(vec![1]), "x").save(&client).await, &["`KeyPart::WIDTH`"]);
    let (low, high) = (Ipv4Addr::new(9, 0, 0, 0), Ipv4Addr::new(10, 0, 0, 0));
    refused(
        collect(Coded::scan(&client).range((low,)..(high,))).await.map(drop),
        &["cannot be ranged over"],
    );
    assert_eq!(server.rows("keys").await?, []);
    Ok(())
}

async fn each_instance_of_a_generic_entity_has_its_own_widths(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "generic", family = "f", key = "k#{id}")]
    struct Generic<K> {
        #[row_key]
        id: K,
        cell: bool,
    }
    let client = ready::<Generic<[u8; 1]>>(server).await?;
    Generic { id: *b"#", cell: true }.save(&client).await?;
    fails(
        Generic { id: String::from("#"), cell: true }.save(&client).await,
        ErrorKind::InvalidInput,
        &["separates"],
    );
    assert_eq!(keys_of(Generic::<[u8; 1]>::scan(&client).keys()).await?, [*b"#"]);
    Ok(())
}
