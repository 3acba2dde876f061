//! Tables in the shapes that real programs give them, filled by Google's generated client.

use super::{cells, check};
use crate::support::*;

/// In milliseconds: a day in 2023, and one in 2090.
const PAST: i64 = 1_700_000_000_000;
const DEADLINE: i64 = 3_800_000_000_000;
const CENTURY_SECONDS: u64 = 36_500 * 86_400;

on_both_servers!(
    large_blocks_under_hex_keys,
    objects_under_binary_keys_in_a_column_with_no_name,
    blobs_that_expire_beside_permanent_ones,
    named_columns_and_channels_in_one_family,
    two_versions_of_many_features,
    a_flattened_struct,
    every_binary_form,
    deadlines_under_a_long_rule_beside_sums,
    awkward_names_and_timestamps,
);

/// The same bytes in every release of every library.
fn noise(seed: i64, length: usize) -> Vec<u8> {
    let mut state = seed as u64;
    let next = |_| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 56) as u8
    };
    (0..length).map(next).collect()
}

fn hex_id(seed: i64) -> String {
    noise(seed, 16).iter().map(|byte| format!("{byte:02x}")).collect()
}

async fn large_blocks_under_hex_keys(server: &TestServer) -> Result<()> {
    let rule = either(versions(1), age(CENTURY_SECONDS));
    let writer = Writer::create(server, "blocks", [("x", rule)]).await?;
    for slot in 254..257 {
        writer
            .write(format!("{slot:016x}"), vec![set("x", "proto", PAST, noise(slot, 1 << 20))])
            .await?;
    }
    check!(server, blocks, Block).map(drop)
}

async fn objects_under_binary_keys_in_a_column_with_no_name(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "objects", [("o", versions(1))]).await?;
    for n in 0..12_i64 {
        let key = [noise(n / 3, 32), n.to_be_bytes().into()].concat();
        writer.write(key, vec![set("o", "", PAST, noise(n, 40 + n as usize))]).await?;
    }
    writer.write([0], vec![set("o", "", PAST, 12_i64.to_be_bytes())]).await?;
    check!(server, objects, Object).map(drop)
}

async fn blobs_that_expire_beside_permanent_ones(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "blobs", [("fg", age(1)), ("fm", no_rule())]).await?;
    for n in 0..12 {
        let (family, time) = if n % 2 == 0 { ("fg", DEADLINE + n) } else { ("fm", PAST) };
        let mut row = vec![set(family, "m", time, format!(r#"{{"size":{n},"kind":"png"}}"#))];
        row.push(if n < 10 {
            set(family, "p", time, noise(n, 30))
        } else {
            set(family, "r", time, "")
        });
        writer.write(format!("attachments/org.{}/{}", n % 3, hex_id(n)), row).await?;
    }
    let (before, after) = check!(server, blobs, Blob)?;
    assert_eq!(cells(&after, "fg"), cells(&before, "fg"), "a deadline moved");
    Ok(())
}

async fn named_columns_and_channels_in_one_family(server: &TestServer) -> Result<()> {
    let writer =
        Writer::create(server, "routers", [("router", either(versions(1), age(1)))]).await?;
    for n in 0..8 {
        let cell = |name: &str, value: &[u8]| set("router", name, DEADLINE + n, value);
        let mut row = vec![
            cell("connected_at", &(PAST + n).to_be_bytes()),
            cell("router_type", b"webpush"),
            cell("version", &noise(n, 16)),
        ];
        row.extend((n % 2 == 0).then(|| cell("node_id", b"https://node.example.com")));
        row.extend(
            (0..n % 4).map(|channel| cell(&format!("chid:{}", hex_id(n * 9 + channel)), b"")),
        );
        writer.write(hex_id(n), row).await?;
    }
    let (before, after) = check!(server, routers, Router)?;
    assert_eq!(after, before, "a deadline moved");
    Ok(())
}

async fn two_versions_of_many_features(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "features", [("features", versions(2))]).await?;
    for n in 0..3 {
        let cell = |at: i64| {
            set(
                "features",
                format!("feature_{}", at / 2),
                PAST + at % 2,
                (at as f64 / 7.0).to_be_bytes(),
            )
        };
        writer.write(format!("{}#driver_stats", hex_id(n)), (0..400).map(cell).collect()).await?;
    }
    let (before, after) = check!(server, features, Feature)?;
    assert_eq!(cells(&after, "features").len(), cells(&before, "features").len() + 600);
    Ok(())
}

async fn a_flattened_struct(server: &TestServer) -> Result<()> {
    let writer =
        Writer::create(server, "customers", [("c", versions(1)), ("log", versions(5))]).await?;
    for n in 0..6 {
        let mut row =
            vec![set("c", "email", PAST, "a@example.com"), set("c", "home_city", PAST, "Oslo")];
        row.extend((n % 2 == 0).then(|| set("c", "home_zip", PAST, "0150")));
        row.extend((n % 3 == 0).then(|| set("c", "work_city", PAST, "Bergen")));
        row.extend([set("log", "plan", PAST, "free"), set("log", "plan", PAST + 1, "pro")]);
        row.extend(history("log", "coupon", 1..=n % 3));
        writer.write(format!("customer#{n:010}"), row).await?;
    }
    let (before, after) = check!(server, customers, Customer)?;
    let kept = cells(&after, "log");
    assert!(cells(&before, "log").iter().all(|cell| kept.contains(cell)), "a version was deleted");
    Ok(())
}

async fn every_binary_form(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "readings", [("r", no_rule())]).await?;
    for n in 0..4_i64 {
        let cell = |name, value: &[u8]| set("r", name, 0, value);
        let row = vec![
            cell("flag", &[n as u8 % 2]),
            cell("hbase_flag", &[n as u8 % 2 * 0xff]),
            cell("short", &(n as i16 - 2).to_be_bytes()),
            cell("int", &(n as i32 - 2).to_be_bytes()),
            cell("long", &(n - 2).to_be_bytes()),
            cell("float", &(n as f32 / 3.0).to_be_bytes()),
            cell("double", &(n as f64 / -3.0).to_be_bytes()),
            cell("micros", &(PAST * 1000 + n).to_be_bytes()),
            cell("millis", &(PAST * (n % 2)).to_be_bytes()),
            cell("read_at", &(PAST / 1000 + n).to_be_bytes()),
            cell("serial", &(PAST / 1000 + n).to_be_bytes()),
        ];
        writer.write(format!("sensor:{}", n * 7), row).await?;
    }
    let (before, after) = check!(server, readings, Reading)?;
    assert_eq!(after, before, "a cell left timestamp 0");
    Ok(())
}

async fn deadlines_under_a_long_rule_beside_sums(server: &TestServer) -> Result<()> {
    const NEVER: i64 = 253_370_764_800_000;
    let writer =
        Writer::create(server, "sessions", [("s", age(86_400)), ("totals", sums())]).await?;
    writer
        .write("a", vec![set("s", "user", DEADLINE, "ada"), add("totals", "views", 0, 3)])
        .await?;
    writer.write("b", vec![set("s", "user", NEVER, "grace")]).await?;
    let (before, after) = check!(server, sessions, Session)?;
    assert_eq!(after, before, "a deadline moved");
    Ok(())
}

async fn awkward_names_and_timestamps(server: &TestServer) -> Result<()> {
    let families = [
        ("a.b-c", versions(1)),
        ("binary", versions(1)),
        ("due", age(1)),
        ("due2", age(1)),
        ("kept", both(versions(1), age(3600))),
        ("maps", no_rule()),
        ("totals", sums()),
        ("unused", no_rule()),
    ];
    let writer = Writer::create(server, "options", families).await?;
    for n in 0..4 {
        let names: [&[u8]; 9] = [
            b"key",
            b"self",
            b"Type",
            b"type",
            b"{}",
            b"\"\\\n*/",
            "名\u{202e}".as_bytes(),
            b"\xff",
            b"expires_at",
        ];
        let mut row = Vec::from_iter(names.map(|name| set("a.b-c", name, PAST, "x")));
        row.extend([
            set("binary", [0xff, n as u8], 0, "1"),
            set("due", "token", DEADLINE, "x"),
            set("due2", "token", DEADLINE + 1, "x"),
            set("due2", format!("seen:{}", 1000 + n), DEADLINE + 1, ""),
            set("kept", "type", PAST, "x"),
            set("maps", format!("tag#{}#:", 1000 + n), PAST, ""),
            set("maps", format!("score:{}:#", 1000 + n), PAST, "1.5"),
            add("totals", "views", PAST, 1),
        ]);
        writer.write(format!("k{n}"), row).await?;
    }
    let (before, after) = check!(server, options, OptionRow)?;
    for family in ["binary", "due", "due2", "totals"] {
        assert_eq!(cells(&after, family), cells(&before, family));
    }
    Ok(())
}
