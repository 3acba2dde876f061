//! Row keys.

use std::fmt::Debug;

use bigtable_entity::Saveable;

use crate::support::*;

/// Declares an entity of these key parts and one cell.
macro_rules! keyed {
    ($name:ident $(, key = $key:literal)? { $($part:ident: $type:ty),* }) => {
        #[derive(BigtableEntity, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[bigtable(table = "keys", family = "f" $(, key = $key)?)]
        struct $name {
            $(#[row_key] $part: $type,)*
            #[latest_only]
            cell: bool,
        }

        impl $name {
            fn new($($part: impl Into<$type>),*) -> Self {
                Self { $($part: $part.into(),)* cell: true }
            }
        }
    };
}

mod forms;
mod layouts;
mod other_keys;
mod ranges;

/// A client that keeps `E` in a table of its own, named after it.
async fn own_table<E: BigtableEntity>(server: &TestServer) -> Outcome<(Client, &'static str)> {
    let table = std::any::type_name::<E>().rsplit(':').next().ok_or("no name")?;
    let client = server.client().with_table::<E>(table);
    E::ensure_table(&client).await?;
    Ok((client, table))
}

/// Asserts that the entity is stored under this key, with its bytes escaped, and scans back.
async fn pinned<E>(server: &TestServer, entity: E, key: &str) -> Outcome
where
    E: BigtableEntity + Saveable + PartialEq + Debug,
{
    let (client, table) = own_table::<E>(server).await?;
    entity.save(&client).await?;
    assert_eq!(row_keys(server, table).await?, [key]);
    assert_eq!(collect(E::scan(&client)).await?, [entity]);
    Ok(())
}
