//! Two versions of a struct on one table.

use crate::support::*;

on_both_servers!(old_and_new_structs_lose_nothing);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "profiles", family = "p")]
#[latest_only]
struct Old {
    #[row_key]
    id: u8,
    name: String,
    fax: Option<String>,
    #[bigtable(default)]
    rank: u8,
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "profiles", family = "p")]
#[latest_only]
struct New {
    #[row_key]
    id: u8,
    #[bigtable(column = "name")]
    display_name: String,
    #[bigtable(family = "contact")]
    phone: Option<String>,
    #[bigtable(default)]
    level: u8,
}

async fn old_and_new_structs_lose_nothing(server: &TestServer) -> Outcome {
    let client = ready::<Old>(server).await?;
    let old = Old { id: 1, name: "ada".into(), fax: Some("555".into()), rank: 3 };
    old.save(&client).await?;

    New::ensure_table(&client).await?;
    assert_eq!(
        New::load(&client, 1).await?,
        Some(New { id: 1, display_name: "ada".into(), phone: None, level: 0 })
    );
    let new = New { id: 1, display_name: "Ada".into(), phone: Some("777".into()), level: 9 };
    new.save(&client).await?;
    assert_eq!(Old::load(&client, 1).await?, Some(Old { name: "Ada".into(), ..old.clone() }));

    Old::save_all(&client, [old]).await?;
    assert_eq!(
        New::load(&client, 1).await?,
        Some(New { display_name: "ada".into(), ..new.clone() })
    );

    New { id: 2, ..new }.save(&client).await?;
    assert_eq!(
        Old::load(&client, 2).await?,
        Some(Old { id: 2, name: "Ada".into(), fax: None, rank: 0 })
    );
    Ok(())
}
