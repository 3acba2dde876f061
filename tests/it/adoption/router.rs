//! A router row under a hyphenless UUID, with named columns and `chid:` columns in one family.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use admin::gc_rule::{Rule, Union};
use uuid::Uuid;

use crate::support::*;

on_both_servers!(channels_change_beside_named_columns);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "router", family = "router", key = "{id:simple}")]
struct Router {
    #[row_key]
    id: Uuid,
    #[bigtable(codec = UnixMillis)]
    connected_at: SystemTime,
    node_id: Option<String>,
    version: Uuid,
    #[bigtable(columns, merge, column = "chid:{}")]
    channels: BTreeSet<Uuid>,
    #[bigtable(expires_at)]
    expires_at: SystemTime,
}

async fn channels_change_beside_named_columns(server: &TestServer) -> Outcome {
    let rule = Rule::Union(Union { rules: members([Rule::MaxNumVersions(1), age(1)]) });
    create_table(server, "router", &[("router", Some(rule))]).await?;
    let (now, (client, meter)) = (stop_clock(server), Meter::client(server).await?);
    let [id, first, second, old, new] = [0xA, 0xB, 0xC, 0xD, 0xE].map(Uuid::from_u128);
    let their_row = |version: Uuid, channels: &[Uuid], until| {
        let cell = |name: String, value: &[u8]| Cell::new("router", name, micros(until), value);
        let channels = channels.iter().map(|channel| cell(format!("chid:{channel}"), b""));
        let named = [
            cell("connected_at".into(), &1500_u64.to_be_bytes()),
            cell("version".into(), version.as_bytes()),
        ];
        channels.chain(named).collect::<Vec<_>>()
    };
    let (key, soon, later) =
        (id.simple().to_string(), now + Duration::from_hours(1), now + Duration::from_hours(9));
    for cell in their_row(old, &[first, second], soon) {
        server.put("router", &key, cell).await?;
    }
    Router::check_table(&client).await?;
    let loaded = Router::load(&client, id).await?.ok_or("no router")?;
    assert_eq!(
        (loaded.connected_at, loaded.channels.len(), loaded.expires_at),
        (time(1500), 2, soon)
    );

    meter.calls();
    let refreshed = Router { version: new, expires_at: later, ..loaded };
    refreshed.save_if(&client, Router::VERSION.eq(old)).await?;
    fails(refreshed.save_if(&client, Router::VERSION.eq(old)).await, ErrorKind::Conflict, &[]);
    assert_eq!(server.cells("router", &key).await?, their_row(new, &[first, second], later));

    let remove = || {
        Router::update(id)
            .clear_entry(Router::CHANNELS, first)
            .when(Router::CHANNELS.has_entry(first))
    };
    remove().apply(&client).await?;
    fails(remove().apply(&client).await, ErrorKind::Conflict, &[]);
    assert_eq!(server.cells("router", &key).await?, their_row(new, &[second], later));
    assert_eq!(meter.calls(), ["CheckAndMutateRow"; 4]);
    Ok(())
}
