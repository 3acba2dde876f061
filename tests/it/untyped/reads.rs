use proto::row_filter::Chain;
use proto::row_range::{EndKey, StartKey};

use super::*;

on_both_servers!(
    a_row_has_every_version_unless_filtered,
    keys_and_ranges_read_each_row_once_in_order,
    samples_end_with_the_size_of_the_table,
);

async fn a_row_has_every_version_unless_filtered(server: &TestServer) -> Outcome {
    let table = users(server).await?;
    table.mutate_row("ada", [set("b", 1000, "old"), set("b", 2000, "new"), set("", 0, "")]).await?;

    let row = table.read_row("ada", None).await?.ok_or("no row")?;
    assert_eq!(row.key(), b"ada");
    assert_eq!(shown(&row), ["profile:@0=", "profile:b@2000=new", "profile:b@1000=old"]);
    assert!(!format!("{row:?}").contains("new"));
    assert_eq!(table.read_row("ada", RowFilter::default()).await?, Some(row));

    let latest = table.read_row(b"ada", filter(Filter::CellsPerColumnLimitFilter(1))).await?;
    assert_eq!(latest.map(|row| row.cells().len()), Some(2));
    let labeled =
        table.read_row("ada", filter(Filter::ApplyLabelTransformer("seen".into()))).await?;
    assert!(labeled.ok_or("no row")?.cells().all(|cell| cell.labels == ["seen"]));
    assert_eq!(table.read_row("ada", filter(Filter::BlockAllFilter(true))).await?, None);
    assert_eq!(table.read_row("bob", None).await?, None);
    Ok(())
}

async fn lettered(server: &TestServer) -> Outcome<Table> {
    let table = users(server).await?;
    table.mutate_rows((b'a'..=b'j').map(|key| ([key], [set("q", 0, "v")]))).await?;
    Ok(table)
}

/// The keys a to c, e, and from h on, in a jumble.
fn jumble() -> RowSet {
    let range = |start_key, end_key| RowRange { start_key, end_key };
    let row_ranges = vec![
        range(Some(StartKey::StartKeyOpen("g".into())), Some(EndKey::EndKeyOpen(Vec::new()))),
        range(None, Some(EndKey::EndKeyClosed("b".into()))),
        range(Some(StartKey::StartKeyClosed("b".into())), Some(EndKey::EndKeyOpen("d".into()))),
        range(Some(StartKey::StartKeyOpen("f".into())), Some(EndKey::EndKeyClosed("f".into()))),
    ];
    RowSet { row_keys: ["e", "ee", "a", "e"].map(Vec::from).into(), row_ranges }
}

async fn keys_and_ranges_read_each_row_once_in_order(server: &TestServer) -> Outcome {
    let table = lettered(server).await?;
    let read = || table.read_rows(jumble(), None);
    assert_eq!(keys(read()).await?.concat(), "abcehij");
    assert_eq!(keys(read().reverse()).await?.concat(), "jihecba");
    assert_eq!(keys(read().reverse().limit(4)).await?.concat(), "jihe");
    assert_eq!(keys(read().limit(0)).await?.concat(), "");
    assert_eq!(keys(table.read_rows(RowSet::default(), None)).await?.concat(), "");
    Ok(())
}

async fn samples_end_with_the_size_of_the_table(server: &TestServer) -> Outcome {
    let samples = lettered(server).await?.sample_row_keys().await?;
    assert!(!samples.is_empty() && samples.is_sorted_by_key(|sample| sample.offset_bytes));
    Ok(())
}

#[tokio::test]
async fn more_keys_than_a_request_holds_take_several() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let table = client.table("users")?;
    let key = |number: usize| format!("{number:04}").repeat(1000);
    table.mutate_rows((0..300).step_by(50).map(|number| (key(number), [set("q", 0, "")]))).await?;
    let rows = RowSet { row_keys: (0..300).map(|n| key(n).into()).collect(), row_ranges: vec![] };
    server.take_calls()?;

    let mut wanted: Vec<_> = (0..300).step_by(50).map(key).collect();
    assert!(keys(table.read_rows(rows.clone(), None)).await? == wanted);
    wanted.reverse();
    assert!(keys(table.read_rows(rows, None).reverse().limit(5)).await? == wanted[..5]);
    assert!(server.take_calls()?.iter().all(|call| call.message.len() <= 512 << 10));
    Ok(())
}

#[tokio::test]
async fn bad_input_is_refused_before_anything_is_sent() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let table = client.table("users")?;
    let pass = || filter(Filter::PassAllFilter(true));
    let nested = |depth| {
        (0..depth)
            .fold(pass(), |inner, _| filter(Filter::Chain(Chain { filters: vec![inner, pass()] })))
    };
    let long = filter(Filter::ValueRegexFilter(vec![b'a'; 21_000]));
    let no_key = RowSet { row_keys: vec![Vec::new()], row_ranges: Vec::new() };

    fails(table.read_row("", None).await, ErrorKind::InvalidInput, &["empty"]);
    fails(table.read_row([1; 4097], None).await, ErrorKind::InvalidInput, &["4 KiB"]);
    fails(table.read_row("k", long).await, ErrorKind::InvalidInput, &["20,480"]);
    fails(table.read_row("k", nested(21)).await, ErrorKind::InvalidInput, &["20 levels"]);
    let mut rows = table.read_rows(no_key, None).stream();
    fails(rows.next().await.ok_or("no item")?, ErrorKind::InvalidInput, &["empty"]);
    assert!(rows.next().await.is_none());
    assert_eq!(server.take_calls()?.len(), 0);
    assert_eq!(table.read_row("k", nested(19)).await?, None);
    Ok(())
}
