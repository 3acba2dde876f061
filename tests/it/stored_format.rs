//! The bytes of each kind of cell. Released rows hold these, so the expectations never change.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bigtable_entity::{CellValue, Codec, CodecError, Counter};
use bytes::Bytes;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

on_both_servers!(
    cells_are_pinned,
    random_values_round_trip,
    times_round_down_to_microseconds,
    names_follow_serde
);

#[derive(CellValue, Clone, Debug, PartialEq)]
pub struct Cents(i32);

#[derive(CellValue, Clone, Debug, PartialEq)]
#[bigtable(rename_all = "snake_case")]
pub enum Plan {
    FreeTrial,
    #[bigtable(rename = "PRO")]
    Pro,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Point {
    x: f64,
    tags: Vec<String>,
}

pub struct LittleEndian;

impl Codec<u16> for LittleEndian {
    fn encode(value: &u16) -> Result<impl AsRef<[u8]>, CodecError> {
        Ok(value.to_le_bytes())
    }

    fn decode(bytes: &[u8]) -> Result<u16, CodecError> {
        bytes.try_into().map(u16::from_le_bytes).map_err(|_| CodecError::expected("2 bytes"))
    }
}

/// A field of every stored form.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "formats", family = "f", gc(family = "n", max_versions = 1))]
#[latest_only]
pub struct Everything {
    #[row_key]
    pub id: String,
    string: String,
    vec: Vec<u8>,
    bytes: Bytes,
    array: [u8; 2],
    i8: i8,
    i16: i16,
    i32: i32,
    i64: i64,
    i128: i128,
    u8: u8,
    u16: u16,
    u32: u32,
    u64: u64,
    u128: u128,
    f32: f32,
    f64: f64,
    yes: bool,
    no: bool,
    system: SystemTime,
    jiff: jiff::Timestamp,
    chrono: chrono::DateTime<chrono::Utc>,
    time: time::OffsetDateTime,
    uuid: uuid::Uuid,
    newtype: Cents,
    variant: Plan,
    renamed: Plan,
    #[bigtable(codec = Json)]
    json: Point,
    #[bigtable(codec = Text)]
    text: i64,
    #[bigtable(codec = Proto)]
    proto: prost_types::Duration,
    #[bigtable(codec = LittleEndian)]
    own: u16,
    #[bigtable(family = "m", columns)]
    map: BTreeMap<u16, i8>,
    #[bigtable(family = "n", counter)]
    pub counter: Counter,
}

pub fn everything(id: &str) -> Outcome<Everything> {
    let instant = UNIX_EPOCH + Duration::from_micros(1_700_000_000_123_456);
    Ok(Everything {
        id: id.into(),
        string: "é".into(),
        vec: vec![0, 255],
        bytes: Bytes::new(),
        array: [1, 2],
        i8: -2,
        i16: -2,
        i32: -2,
        i64: 42,
        i128: -2,
        u8: 200,
        u16: 258,
        u32: 258,
        u64: u64::MAX,
        u128: 258,
        f32: 1.5,
        f64: 1.5,
        yes: true,
        no: false,
        system: instant,
        jiff: instant.try_into()?,
        chrono: instant.into(),
        time: instant.into(),
        uuid: "67e55044-10b1-426f-9247-bb680e5fe0c8".parse()?,
        newtype: Cents(7),
        variant: Plan::FreeTrial,
        renamed: Plan::Pro,
        json: Point { x: 0.1, tags: vec!["a".into()] },
        text: -42,
        proto: prost_types::Duration { seconds: 150, nanos: 0 },
        own: 258,
        map: [(7, -1)].into(),
        counter: 3.into(),
    })
}

fn hex(digits: &str) -> Vec<u8> {
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

fn golden_cells() -> Vec<Cell> {
    let micros = "00060a2418202240";
    let in_hex = [
        ("string", "c3a9"),
        ("vec", "00ff"),
        ("bytes", ""),
        ("array", "0102"),
        ("i8", "fe"),
        ("i16", "fffe"),
        ("i32", "fffffffe"),
        ("i64", "000000000000002a"),
        ("i128", "fffffffffffffffffffffffffffffffe"),
        ("u8", "c8"),
        ("u16", "0102"),
        ("u32", "00000102"),
        ("u64", "ffffffffffffffff"),
        ("u128", "00000000000000000000000000000102"),
        ("f32", "3fc00000"),
        ("f64", "3ff8000000000000"),
        ("yes", "01"),
        ("no", "00"),
        ("system", micros),
        ("jiff", micros),
        ("chrono", micros),
        ("time", micros),
        ("uuid", "67e5504410b1426f9247bb680e5fe0c8"),
        ("newtype", "00000007"),
        ("proto", "089601"),
        ("own", "0201"),
    ];
    let in_text = [
        ("variant", "free_trial"),
        ("renamed", "PRO"),
        ("json", r#"{"x":0.1,"tags":["a"]}"#),
        ("text", "-42"),
    ];
    let mut cells = vec![
        Cell::new("m", "00007", 0, [0xff]),
        Cell::new("n", "counter", 0, hex("0000000000000003")),
    ];
    cells.extend(in_hex.map(|(column, digits)| Cell::new("f", column, 0, hex(digits))));
    cells.extend(in_text.map(|(column, text)| Cell::new("f", column, 0, text)));
    cells.sort();
    cells
}

async fn cells_are_pinned(server: &TestServer) -> Outcome {
    let client = ready::<Everything>(server).await?;
    everything("ours")?.save(&client).await?;
    Everything::increment(&client, "ours", Everything::COUNTER, 3).await?;
    let undated = server
        .cells("formats", "ours")
        .await?
        .into_iter()
        .map(|cell| Cell { timestamp_micros: 0, ..cell });
    assert_eq!(undated.collect::<Vec<_>>(), golden_cells());

    for cell in golden_cells() {
        server.put("formats", "golden", cell).await?;
    }
    assert_eq!(Everything::load(&client, "golden").await?, Some(everything("golden")?));
    Ok(())
}

async fn random_values_round_trip(server: &TestServer) -> Outcome {
    let client = ready::<Everything>(server).await?;
    let numbers = any::<(i8, i16, i32, i64, i128, u32, u64, u128, f32, f64)>();
    let others = (
        any::<(String, Vec<u8>, f64, i64, BTreeMap<u16, i8>)>(),
        prop::collection::vec(any::<String>(), 0..3),
        -(1_i64 << 55)..1 << 55,
    );
    check(200, (numbers, others), async |(numbers, ((string, vec, x, text, map), tags, micros))| {
        let (i8, i16, i32, i64, i128, u32, u64, u128, f32, f64) = numbers;
        let jiff = jiff::Timestamp::from_microsecond(micros)?;
        let system = SystemTime::try_from(jiff)?;
        let entity = Everything {
            json: Point { x, tags },
            chrono: system.into(),
            time: system.into(),
            uuid: uuid::Uuid::from_u128(u128),
            counter: Counter::default(),
            string,
            vec,
            i8,
            i16,
            i32,
            i64,
            i128,
            u32,
            u64,
            u128,
            f32,
            f64,
            text,
            map,
            system,
            jiff,
            ..everything("random")?
        };
        Everything::save_all(&client, [&entity]).await?;
        assert_eq!(collect(Everything::scan(&client)).await?, [entity]);
        Ok(())
    })
    .await
}

async fn times_round_down_to_microseconds(server: &TestServer) -> Outcome {
    let client = ready::<Everything>(server).await?;
    let at = |system: SystemTime| -> Outcome<_> {
        let (jiff, chrono, time) = (system.try_into()?, system.into(), system.into());
        Ok(Everything {
            system,
            jiff,
            chrono,
            time,
            counter: Counter::default(),
            ..everything("k")?
        })
    };
    let nanos = Duration::from_nanos;
    for (saved, loaded) in [
        (UNIX_EPOCH + nanos(1900), UNIX_EPOCH + nanos(1000)),
        (UNIX_EPOCH - nanos(1100), UNIX_EPOCH - nanos(2000)),
    ] {
        at(saved)?.save(&client).await?;
        assert_eq!(Everything::load(&client, "k").await?, Some(at(loaded)?));
    }
    let leap_second = Everything { chrono: "2016-12-31T23:59:60Z".parse()?, ..everything("k")? };
    fails(leap_second.save(&client).await, ErrorKind::InvalidInput, &["Everything::chrono"]);
    server
        .put(
            "formats",
            "k",
            Cell::new("f", "jiff", i64::MAX / 1000 * 1000 - 1000, i64::MAX.to_be_bytes()),
        )
        .await?;
    fails(Everything::load(&client, "k").await, ErrorKind::Decode, &["a time in range"]);
    Ok(())
}

async fn names_follow_serde(server: &TestServer) -> Outcome {
    macro_rules! compare {
        ($($case:tt)*) => {$({
            #[derive(CellValue, Serialize)]
            #[bigtable(rename_all = $case)]
            #[serde(rename_all = $case)]
            enum Kind {
                HTTPServer2Go,
            }
            #[derive(BigtableEntity, Serialize)]
            #[bigtable(table = "names", family = "f", rename_all = $case)]
            #[serde(rename_all = $case)]
            struct Named {
                #[row_key]
                #[serde(skip)]
                id: String,
                last_seen_2x: Kind,
            }
            let named = Named { id: $case.into(), last_seen_2x: Kind::HTTPServer2Go };
            named.save(&ready::<Named>(server).await?).await?;
            let by_serde = serde_json::to_string(&named)?.replace(['{', '"', '}'], "").replace(':', "=");
            assert_eq!(stored(server, "names", $case).await?, [format!("f:{by_serde}")]);
        })*};
    }
    compare!("lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case" "SCREAMING_SNAKE_CASE" "kebab-case" "SCREAMING-KEBAB-CASE");
    Ok(())
}
