//! `derive`. Its output must equal a file in `expected/`, which is compiled into this test and then
//! loads and saves every row. To rewrite those files, run the tests with `OVERWRITE=1`.

mod other_clients;
mod tables;

use bigtable_entity::{BigtableEntity, Saveable};
use futures::TryStreamExt;

use crate::support::*;

/// Checks the table `$table`, whose struct is `$name`.
macro_rules! check {
    ($server:expr, $table:ident, $name:ident) => {{
        mod $table {
            include!(concat!("expected/", stringify!($table), ".rs"));
        }
        let expected = include_str!(concat!("expected/", stringify!($table), ".rs"));
        super::compare($server, stringify!($table), expected).await?;
        super::load_and_save::<$table::$name>($server, stringify!($table)).await
    }};
}
use check;

async fn compare(server: &TestServer, table: &str, expected: &str) -> Result<()> {
    let output = run(server, &format!("derive {table}")).await?;
    if std::env::var_os("OVERWRITE").is_some() {
        std::fs::write(format!("tests/it/derive/expected/{table}.rs"), &output)?;
    }
    assert!(output == expected, "`derive {table}` now prints:\n{output}");
    Ok(())
}

/// Gives the rows from before and after.
async fn load_and_save<E>(server: &TestServer, table: &str) -> Result<(Rows, Rows)>
where
    E: BigtableEntity + Saveable,
{
    let (client, before) = (server.client(), server.rows(table).await?);
    E::check_table(&client).await?;
    let entities: Vec<E> = E::scan(&client).stream().try_collect().await?;
    assert_eq!(entities.len(), before.len());
    for entity in entities {
        entity.save(&client).await?;
    }

    let after = server.rows(table).await?;
    let newest_bytes = |rows: &Rows| {
        let mut rows = newest(rows.clone());
        rows.iter_mut().flat_map(|(_, cells)| cells).for_each(|cell| cell.timestamp_micros = 0);
        rows
    };
    assert_eq!(newest_bytes(&after), newest_bytes(&before));
    Ok((before, after))
}

fn cells<'a>(rows: &'a Rows, family: &str) -> Vec<&'a Cell> {
    rows.iter().flat_map(|(_, cells)| cells).filter(|cell| cell.family == family).collect()
}
