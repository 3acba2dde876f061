//! Keeps a device's newest state, although its events come late, out of order and twice.

use std::time::{Duration, SystemTime};

use bigtable_entity::BigtableEntity;
use bigtable_entity_testkit::TestServer;

/// Every field is optional, so that any one event can make the row.
#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "shadows", family = "state", gc(max_versions = 1))]
#[latest_only]
struct Shadow {
    #[row_key]
    device: u64,
    celsius: Option<f64>,
    firmware: Option<String>,
}

#[derive(Debug)]
enum Event {
    Temperature(f64),
    Firmware(&'static str),
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    let client = server.client();
    Shadow::ensure_table(&client).await?;

    let now = SystemTime::now();
    let arrivals = [
        (5, Event::Temperature(21.5)),
        (60, Event::Temperature(19.0)),
        (10, Event::Firmware("2.0")),
        (5, Event::Temperature(21.5)),
        (90, Event::Firmware("1.9")),
    ];
    for (seconds_ago, event) in arrivals {
        println!("{event:?}, from {seconds_ago} s ago");
        let update = match event {
            Event::Temperature(celsius) => Shadow::update(7).set(Shadow::CELSIUS, celsius),
            Event::Firmware(version) => Shadow::update(7).set(Shadow::FIRMWARE, version),
        };
        update.at(now - Duration::from_secs(seconds_ago)).upsert(&client).await?;
    }

    let shadow = Shadow::load(&client, 7).await?;
    println!("{shadow:?}");
    assert_eq!(
        shadow,
        Some(Shadow { device: 7, celsius: Some(21.5), firmware: Some("2.0".into()) })
    );
    Ok(())
}
