//! The read and write forms of the test of existence agree, whatever cells a row has.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bigtable_entity::{BigtableColumns, Counter};
use proptest::prelude::*;

use crate::support::*;

on_both_servers!(what_an_expired_entity_or_group_leaves_counts_as_missing, reads_and_writes_agree);

#[derive(BigtableColumns, Debug, Default, PartialEq)]
struct Pair {
    b: u8,
    c: Option<u8>,
}

macro_rules! entity {
    ($name:ident $(, $rule:meta)? { $($fields:tt)* }) => {
        #[derive(BigtableEntity, Debug, Default, PartialEq)]
        #[bigtable(table = "rows", family = "f", gc(family = "g", max_versions = 1) $(, $rule)?)]
        #[latest_only]
        struct $name {
            #[row_key]
            id: u32,
            #[bigtable(family = "g", counter)]
            count: Counter,
            $($fields)*
        }
    };
}
entity!(Plain { a: u8, b: Option<u8>, #[bigtable(read_only)] c: Option<u8> });
entity!(Aging, gc(max_age = "1s") { a: u8, b: u8, #[bigtable(family = "g")] c: Option<u8> });
entity!(Loose, gc(max_age = "1s") { a: Option<u8>, #[bigtable(flatten)] pair: Option<Pair> });
entity!(Due { a: u8, b: Option<u8>, #[bigtable(expires_at(family = "f"))] until: Option<SystemTime> });
entity!(Shared {
    a: Option<u8>,
    #[bigtable(read_only)] b: Option<u8>,
    #[bigtable(columns, merge)] rest: BTreeMap<String, u8>
});

/// Cells in these columns, dated around the times at which they expire.
fn cells() -> impl Strategy<Value = Vec<((&'static str, &'static str), i64)>> {
    let columns =
        vec![("f", "a"), ("f", "b"), ("f", "c"), ("f", "other"), ("g", "c"), ("g", "count")];
    let offsets = vec![-1001, -1000, -999, 0, 1, 5000];
    prop::collection::vec((prop::sample::select(columns), prop::sample::select(offsets)), 0..5)
}

async fn reads_and_writes_agree(server: &TestServer) -> Outcome {
    create_table(server, "rows", &[("f", None), ("g", None)]).await?;
    // Late in its second, so that the server passes cells that the decoder must drop.
    server.set_time(time(micros(stop_clock(server)) as u64 / 1_000_000 * 1000 + 900));
    let (client, now, mut id) = (server.client(), micros(server.now()), 0);
    macro_rules! agree {
        ($($entity:ident),*) => {$({
            let mut seen = [false; 2];
            check(50, cells(), async |cells| {
                id += 1;
                for ((family, name), offset) in cells {
                    let value = vec![1; if name == "count" { 8 } else { 1 }];
                    server.put("rows", Plain::row_key(id)?, Cell::new(family, name, now + offset * 1000, value)).await?;
                }
                // A row that does not decode still holds an entity.
                let loaded = !matches!($entity::load(&client, id).await, Ok(None));
                let exists = $entity::exists(&client, id).await?;
                let scanned = $entity::scan(&client).range(id..=id).count().await? == 1;
                let mut new = $entity { id, ..Default::default() };
                new.a = 1.into();
                let refused = new.create(&client).await.map_err(|error| error.kind()) == Err(ErrorKind::AlreadyExists);
                assert_eq!([exists, scanned, refused], [loaded; 3]);
                seen[usize::from(loaded)] = true;
                Ok(())
            })
            .await?;
            assert_eq!(seen, [true; 2]);
        })*};
    }
    agree!(Plain, Aging, Loose, Due, Shared);
    Ok(())
}

async fn what_an_expired_entity_or_group_leaves_counts_as_missing(server: &TestServer) -> Outcome {
    #[derive(BigtableColumns, Debug, PartialEq)]
    struct Lease {
        #[bigtable(family = "minute")]
        token: u8,
        holder: String,
        #[bigtable(family = "notes", columns)]
        notes: BTreeMap<String, u8>,
    }
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "jobs", family = "j")]
    #[bigtable(gc(family = "minute", max_age = "1m"), gc(family = "hour", max_age = "1h"))]
    #[latest_only]
    struct Job {
        #[row_key]
        id: u8,
        #[bigtable(family = "hour")]
        owner: u8,
        version: u8,
        #[bigtable(flatten)]
        lease: Option<Lease>,
    }
    let (client, start) = (ready::<Job>(server).await?, stop_clock(server));
    let lease = Lease { token: 1, holder: "ada".into(), notes: [("n".into(), 1)].into() };
    let job = Job { id: 1, owner: 1, version: 9, lease: Some(lease) };
    job.save(&client).await?;
    let (holder, notes) = (Job::LEASE.field(Lease::HOLDER), Job::LEASE.field(Lease::NOTES));

    for (minutes, has_lease, exists) in [(0, true, true), (2, false, true), (61, false, false)] {
        server.set_time(start + millis(minutes * 60_000));
        for (condition, expected) in [
            (holder.eq("ada"), has_lease),
            (holder.ne("ada"), !has_lease),
            (holder.missing(), !has_lease),
            (notes.has_entry("n"), has_lease),
            (notes.missing(), !has_lease),
            (Job::VERSION.eq(9), exists),
            (Job::VERSION.lt(1).or(Job::VERSION.missing()), !exists),
        ] {
            let found = Job::scan(&client).filter(condition.clone()).count().await?;
            assert_eq!(found == 1, expected && exists);
            let cells = server.cells("jobs", Job::row_key(1)?).await?;
            let deleted = Job::delete_row_if(&client, 1, condition).await;
            assert_eq!(
                deleted.map_err(|error| error.kind()).err(),
                (!expected).then_some(ErrorKind::Conflict)
            );
            for cell in cells {
                server.put("jobs", Job::row_key(1)?, cell).await?;
            }
        }
        assert_eq!(Job::entries(&client, notes).load(1).await?.len(), usize::from(has_lease));
    }
    Ok(())
}
