//! Blocks of 1 MiB under keys of 16 hexadecimal digits.

use admin::gc_rule::Rule;

use crate::support::*;

on_both_servers!(blocks_are_listed_without_their_data);

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "blocks", family = "x", key = "{slot:016x}", gc(max_versions = 1))]
struct Block {
    #[row_key]
    slot: u64,
    #[latest_only]
    #[bigtable(column = "proto")]
    data: Vec<u8>,
}

async fn blocks_are_listed_without_their_data(server: &TestServer) -> Outcome {
    create_table(server, "blocks", &[("x", Some(Rule::MaxNumVersions(1)))]).await?;
    let data = |slot: u64| vec![slot as u8; 1 << 20];
    for slot in 240..292 {
        server
            .put("blocks", format!("{slot:016x}"), Cell::new("x", "proto", 1000, data(slot)))
            .await?;
    }
    let (client, meter) = Meter::client(server).await?;
    Block::check_table(&client).await?;

    meter.received();
    assert_eq!(
        keys_of(Block::scan(&client).range(241..).limit(50).keys()).await?,
        Vec::from_iter(241..291)
    );
    assert!(meter.received() < 4000);
    assert_eq!(Block::scan(&client).range(..256).count().await?, 16);
    assert!(Block::load(&client, 255).await? == Some(Block { slot: 255, data: data(255) }));

    Block { slot: 0xabc, data: data(7) }.save(&client).await?;
    let cells = server.cells("blocks", "0000000000000abc").await?;
    assert!(matches!(&cells[..], [cell] if cell.qualifier == b"proto" && cell.value == data(7)));
    Ok(())
}
