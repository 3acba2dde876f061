//! `inspect`.

use serde_json::{Value, json};

use crate::support::*;

on_both_servers!(
    counts_cells_and_bytes,
    a_sample_reaches_every_part_of_the_table,
    a_row_of_several_pages_is_counted_exactly,
    names_are_escaped_and_values_are_not_shown,
);

async fn report(server: &TestServer, flags: &str) -> Result<Value> {
    Ok(serde_json::from_str(&run(server, &format!("inspect users --json {flags}")).await?)?)
}

fn sum(report: &Value, family: &str, figure: &str) -> u64 {
    let columns = report["columns"].as_array().into_iter().flatten();
    columns
        .filter(|column| column["family"] == family)
        .filter_map(|column| column[figure].as_u64())
        .sum()
}

async fn counts_cells_and_bytes(server: &TestServer) -> Result<()> {
    wasteful(server, 1000).await?.write("team#1", history("f", "c", [7])).await?;
    let column = |name, cells, stale| {
        json!({"family": "f", "qualifier": name, "cells": cells, "stale_cells": stale,
               "bytes": cells * 6, "stale_bytes": stale * 6})
    };
    let columns = [column("a", 3000, 2000), column("b", 2000, 1000), column("c", 1, 0)];
    let whole = json!({"rows": 1001, "sampled": false, "columns": columns});
    assert_eq!(report(server, "").await?, whole);
    assert_eq!(report(server, "--all").await?, whole);
    assert_eq!(report(server, "--prefix team#").await?["columns"], json!([columns[2]]));
    assert_eq!(report(server, "--prefix none").await?["rows"], 0);

    let expected = "\
Read all 1,000 rows of `users` under the prefix `user#`.

Column  Cells  Stale      Bytes      Stale  Stale share
f:a     3,000  2,000  17.58 KiB  11.72 KiB  ████████░░░░  67%
f:b     2,000  1,000  11.72 KiB   5.86 KiB  ██████░░░░░░  50%
Total   5,000  3,000  29.30 KiB  17.58 KiB  ███████░░░░░  60%

`prune` would free 3,000 cells and 17.58 KiB of 29.30 KiB. The most is in:
  bigtable-entity prune users --column f:a --prefix 'user#'
";
    assert_eq!(run(server, "inspect users --prefix user#").await?, expected);
    Ok(())
}

async fn a_sample_reaches_every_part_of_the_table(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "users", [("f", no_rule())]).await?;
    let part = |number| if number == 24_999 { "last".into() } else { format!("{}", number / 5000) };
    writer.write_all((0..25_000).map(|n| (format!("{n:05}"), history("f", part(n), [1])))).await?;

    let sample = report(server, "").await?;
    assert_eq!((&sample["rows"], &sample["sampled"]), (&json!(10_000), &json!(true)));
    assert_eq!(sum(&sample, "f", "cells"), 10_000);
    assert_eq!(sample["columns"].as_array().map(Vec::len), Some(6), "{sample}");
    assert!(run(server, "inspect users").await?.starts_with("Read a sample of 10,000 rows"));
    assert_eq!(report(server, "--all").await?["rows"], 25_000);
    Ok(())
}

async fn a_row_of_several_pages_is_counted_exactly(server: &TestServer) -> Result<()> {
    let writer =
        Writer::create(server, "users", [("deep", no_rule()), ("wide", no_rule())]).await?;
    // The first page ends on a cell at timestamp 0, and the second inside a column.
    let deep = [
        history("deep", "", 0..20_000),
        history("deep", "b", 0..20_001),
        history("deep", "c", [1]),
    ];
    writer.write("b", deep.concat()).await?;
    writer
        .write("b", (0..2100).flat_map(|n| history("wide", format!("{n:04}"), [1, 2])).collect())
        .await?;
    writer.write_all(["a", "c"].map(|key| (key, history("deep", "c", [1])))).await?;

    for flags in ["", "--all"] {
        let report = report(server, flags).await?;
        assert_eq!(report["rows"], 3);
        let figures = |family| ["cells", "stale_cells"].map(|figure| sum(&report, family, figure));
        assert_eq!([figures("deep"), figures("wide")], [[40_004, 39_999], [4200, 2100]]);
        let others = report["columns"].as_array().and_then(|columns| columns.last());
        assert_eq!(
            others.map(|last| (&last["qualifier"], &last["cells"])),
            Some((&Value::Null, &json!(200)))
        );
    }
    Ok(())
}

async fn names_are_escaped_and_values_are_not_shown(server: &TestServer) -> Result<()> {
    let writer = Writer::create(server, "users", [("f", no_rule())]).await?;
    let hostile = "\x1b[2J\n\u{9b}\u{202e}";
    writer
        .write("\x1b#1", [history("f", hostile, [1]), history("f", b"\xff", [1, 2])].concat())
        .await?;
    for line in ["inspect users", "inspect users --json", "derive users", "prune users --family f"]
    {
        let output = run(server, line).await?;
        assert!(
            !output.contains(['\x1b', '\u{9b}', '\u{202e}']) && !output.contains("secret"),
            "{output}"
        );
    }
    let columns = &report(server, "").await?["columns"];
    assert_eq!(columns[0]["qualifier"], hostile);
    assert_eq!((&columns[1]["qualifier"], &columns[1]["escaped"]), (&json!(r"\xff"), &json!(true)));

    let text = run(server, "inspect users").await?;
    let advice = text.lines().last().unwrap_or_default().replace("bigtable-entity", "");
    assert_eq!(
        run(server, &format!("{advice} --apply")).await?,
        "Deleted 1 stale cell in 1 of 1 row.\n"
    );
    Ok(())
}

#[tokio::test]
async fn a_row_that_is_too_large_is_named_and_left_out() -> Result<()> {
    let server = TestServer::start().await?;
    let table = wasteful(&server, 4).await?;
    table.write("big", vec![set("f", "blob", 1, "x".repeat(2000))]).await?;
    server.limit_row_size(1000)?;
    for line in ["inspect users", "inspect users --all", "derive users"] {
        let output = command(&server, line).output().await?;
        let (report, notes) =
            (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        assert!(output.status.success() && report.contains("4 rows"), "{report}{notes}");
        assert!(notes.contains("`big`"), "{notes}");
    }
    Ok(())
}
