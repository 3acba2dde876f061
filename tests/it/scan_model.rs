//! Random scans under faults, against a `BTreeMap`.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use bigtable_entity::Scan;
use proptest::prelude::*;

use crate::support::*;

type Key = (String, i64);

#[derive(Clone, Debug)]
struct Query {
    tenant: Option<String>,
    range: (Bound<Key>, Bound<Key>),
    reversed: bool,
    limit: Option<usize>,
    page_size: usize,
}

fn key() -> impl Strategy<Value = Key> + Clone {
    (prop::sample::select(vec!["", "a", "ab", "b", "é"]).prop_map(String::from), -12..12_i64)
}

fn query() -> impl Strategy<Value = Query> {
    let bound = || prop_oneof![2 => Just(Bound::Unbounded), 1 => key().prop_map(Bound::Included), 1 => key().prop_map(Bound::Excluded)];
    (
        prop::option::weighted(0.3, key()),
        (bound(), bound()),
        any::<bool>(),
        prop::option::of(0..30_usize),
        1..20_usize,
    )
        .prop_map(|(tenant, range, reversed, limit, page_size)| Query {
            tenant: tenant.map(|key| key.0),
            range,
            reversed,
            limit,
            page_size,
        })
}

impl Query {
    fn unlimited(&self, client: &Client) -> Scan<Reading> {
        let mut scan = Reading::scan(client).skip_other_keys().range(self.range.clone());
        if let Some(tenant) = &self.tenant {
            scan = scan.prefix((tenant,));
        }
        if self.reversed { scan.reverse() } else { scan }
    }

    fn expected(&self, model: &BTreeMap<Key, Reading>) -> Vec<Reading> {
        let wanted = |key: &Key| {
            self.range.contains(key) && self.tenant.as_ref().is_none_or(|tenant| *tenant == key.0)
        };
        let mut rows: Vec<_> =
            model.iter().filter(|(key, _)| wanted(key)).map(|(_, row)| row.clone()).collect();
        if self.reversed {
            rows.reverse();
        }
        rows
    }

    async fn check(&self, client: &Client, model: &BTreeMap<Key, Reading>) -> Outcome {
        let (mut expected, mut scan) = (self.expected(model), self.unlimited(client));
        let mut sharded = Vec::new();
        for shard in scan.clone().shards().await? {
            let piece = Reading::scan(client).skip_other_keys().shard(shard.to_string().parse()?);
            sharded.extend(collect(piece).await?);
        }
        assert_eq!(sharded, expected, "shards of {self:?}");

        if let Some(limit) = self.limit {
            expected.truncate(limit);
            scan = scan.limit(limit);
        }
        assert_eq!(collect(scan.clone()).await?, expected, "stream of {self:?}");

        let mut cursor = None;
        for wanted in expected.chunks(self.page_size) {
            let page = scan.clone().after(cursor).page(self.page_size).await?;
            assert_eq!(page.items, wanted, "a page of {self:?}");
            cursor = page.next;
        }
        assert_eq!(cursor, None, "the last page of {self:?}");
        Ok(())
    }
}

async fn compare(server: &TestServer, queries: usize) -> Outcome {
    let client = ready::<Reading>(server).await?;
    let model: BTreeMap<_, _> =
        samples(90, key()).into_iter().map(|key| (key.clone(), reading(&key.0, key.1))).collect();
    Reading::save_all(&client, model.values()).await?;
    // Rows that a scan must pass over: of another layout, and without the entity's columns.
    for (tenant, number) in samples(20, key()) {
        server
            .put(
                "readings",
                format!("{tenant}#{:019}#x", number.abs()),
                Cell::new("r", "unit", 0, ""),
            )
            .await?;
        server
            .put(
                "readings",
                format!("{tenant}#{:019}", number.abs()),
                Cell::new("r", "other", 0, ""),
            )
            .await?;
    }
    check(queries / 10, prop::collection::vec(query(), 1..20), async |queries| {
        let checks = queries.iter().map(|query| query.check(&client, &model));
        futures::future::try_join_all(checks).await.map(drop)
    })
    .await
}

#[tokio::test]
async fn agree_under_faults() -> Outcome {
    let server = TestServer::start().await?;
    let mut random = fastrand::Rng::with_seed(3);
    server.inject_with(move |_| match random.u8(..16) {
        0..=2 => Some(Fault::CutStream(random.usize(..15))),
        3 => Some(Fault::ResetStream),
        4 => Some(Fault::SplitChunks(random.usize(1..5))),
        5 => Some(Fault::ResetChunks),
        _ => None,
    })?;
    compare(&server, 300).await
}

mod emulator {
    #[tokio::test]
    async fn agree() -> super::Outcome {
        let Some(server) = super::emulator().await? else { return Ok(()) };
        super::compare(&server, 100).await
    }
}
