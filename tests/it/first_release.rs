//! A row exactly as release 0.1.0 stored it. These bytes never change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::SystemTime;

use bigtable_entity::{CellValue, Counter, KeyPart, Revision};
use uuid::Uuid;

use crate::support::*;

on_both_servers!(loads_whole_and_is_stored_alike);

const KEY: &[u8] = b"r#\xc3\xa9 1::eu-west/-2147483647/-9223372036854775800/\x00\xff/00000000-0000-0000-0000-0000000000ab/-12.x";
const CELLS: [(&str, &str, i64, &[u8]); 8] = [
    ("e", "expiring", 1700000000000000, b"[0.1]"),
    ("f", "asText", 1700000000000000, b"true"),
    ("f", "atZero", 0, b"\x00\x06\n$\x18  x"),
    ("f", "revision", 1700000000000000, b"\x1d\x14\x87\x02\xf6fS\x04\x1a\x0e\xbd\xab6%\x1c\x83"),
    ("f", "withHistory", 1700000000000000, b"eu-west"),
    ("m", "-127", 1700000000000000, b"below"),
    ("m", "001", 1700000000000000, b""),
    ("n", "count", 1700000000000000, b"\x00\x00\x00\x00\x00\x00\x00\x03"),
];
const REVISION: &str = "HRSHAvZmUwQaDr2rNiUcgw";

#[derive(KeyPart, CellValue, Clone, Debug, PartialEq)]
#[bigtable(rename_all = "kebab-case")]
enum Region {
    EuWest,
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "released", family = "f", rename_all = "camelCase")]
#[bigtable(key = "r#{name}::{region}/{signed}/{down}/{raw}/{id}/{plain:plain}.x")]
#[bigtable(gc(family = "n", max_versions = 1), gc(family = "e", max_age = "1h"))]
struct Released {
    #[row_key]
    name: String,
    #[row_key]
    region: Region,
    #[row_key]
    signed: i32,
    #[row_key]
    down: Reverse<i64>,
    #[row_key]
    raw: [u8; 2],
    #[row_key]
    id: Uuid,
    #[row_key]
    plain: i16,
    with_history: Region,
    #[latest_only(timestamp_zero)]
    at_zero: SystemTime,
    #[latest_only]
    #[bigtable(family = "e", codec = Json)]
    expiring: Option<Vec<f64>>,
    #[latest_only]
    #[bigtable(codec = Text)]
    as_text: bool,
    #[bigtable(family = "m", columns)]
    map: BTreeMap<i8, String>,
    #[bigtable(family = "n", counter)]
    count: Counter,
    #[bigtable(revision)]
    revision: Revision,
}

fn released(revision: Revision) -> Released {
    Released {
        name: "é 1".into(),
        region: Region::EuWest,
        signed: -1,
        down: Reverse(7),
        raw: [0, 0xff],
        id: Uuid::from_u128(0xAB),
        plain: -12,
        with_history: Region::EuWest,
        at_zero: time(1_700_000_000_123),
        expiring: Some(vec![0.1]),
        as_text: true,
        map: [(-1, "below".into()), (1, String::new())].into(),
        count: 3.into(),
        revision,
    }
}

async fn loads_whole_and_is_stored_alike(server: &TestServer) -> Outcome {
    // With no rules, so that the emulator collects none of these old cells.
    create_table(server, "released", &["e", "f", "m", "n"].map(|family| (family, None))).await?;
    server.set_time(time(1_700_000_000_000));
    let cells = CELLS.map(|(family, name, micros, value)| Cell::new(family, name, micros, value));
    for cell in cells.clone() {
        server.put("released", KEY, cell).await?;
    }
    let (client, mut entity) = (server.client(), released(REVISION.parse()?));
    assert_eq!(collect(Released::scan(&client)).await?, [entity.clone()]);

    entity.save_checked(&client).await?;
    let without_revision = |mut cells: Vec<Cell>| {
        cells.retain(|cell| cell.qualifier != b"revision");
        cells
    };
    assert_eq!(
        without_revision(server.cells("released", KEY).await?),
        without_revision(cells.into())
    );
    assert_eq!(server.rows("released").await?.len(), 1);
    Ok(())
}
