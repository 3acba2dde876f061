//! Stores a map of features with a column for each, refreshes one, and reads many rows at once.

use std::collections::BTreeMap;

use bigtable_entity::BigtableEntity;
use bigtable_entity_testkit::TestServer;

#[derive(BigtableEntity, Debug)]
#[bigtable(table = "features", key = "customer#{id}", gc(family = "f", max_age = "7d"))]
struct Features {
    #[row_key]
    id: u32,
    /// A feature that nothing refreshes for a week is no longer loaded.
    #[bigtable(family = "f", columns)]
    values: BTreeMap<String, f32>,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    Features::ensure_table(&client).await?;

    // The nightly job replaces each customer's whole map.
    let nightly = (0..1000).map(|id| Features {
        id,
        values: [("orders".into(), (id % 9) as f32), ("churn_risk".into(), 0.25)].into(),
    });
    Features::save_all(&client, nightly).await?;

    // A streaming job changes single features, and leaves the others.
    Features::update(7)
        .set_entry(Features::VALUES, "clicks", 12.0)
        .clear_entry(Features::VALUES, "churn_risk")
        .upsert(&client)
        .await?;

    // A request reads its candidates in one call, and gets them in its own order.
    let candidates = [8, 5000, 7];
    for (id, features) in candidates.iter().zip(Features::load_many(&client, candidates).await?) {
        println!("customer {id}: {:?}", features.map(|features| features.values));
    }
    Ok(())
}
