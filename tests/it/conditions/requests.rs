//! What conditional writes send: how many requests, and when a `Condition` filter.

use bigtable_entity::{Condition, Revision};
use prost::Message;
use proto::row_filter::Filter;

use crate::support::*;

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "docs", family = "d", gc(family = "e", max_age = "1h"))]
#[latest_only]
struct Doc {
    #[row_key]
    id: u8,
    version: u32,
    #[bigtable(history)]
    state: String,
    owner: Option<String>,
    #[bigtable(family = "e")]
    lease: u8,
}

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "docs", family = "d", gc(family = "e", max_age = "1h"))]
struct Revised {
    #[row_key]
    id: u8,
    state: String,
    #[bigtable(default)]
    note: String,
    #[bigtable(family = "e")]
    lease: u8,
    #[bigtable(revision)]
    revision: Revision,
}

fn has_condition(filter: &proto::RowFilter) -> bool {
    match &filter.filter {
        Some(Filter::Chain(chain)) => chain.filters.iter().any(has_condition),
        Some(Filter::Interleave(interleave)) => interleave.filters.iter().any(has_condition),
        other => matches!(other, Some(Filter::Condition(_))),
    }
}

/// The calls since they were last taken, each as a word.
fn sent(server: &TestServer) -> Outcome<Vec<&'static str>> {
    let word = |call: Call| -> Outcome<_> {
        if call.rpc == Rpc::ReadRows {
            let filter = proto::ReadRowsRequest::decode(call.message)?.filter;
            return Ok(if filter.as_ref().is_some_and(has_condition) {
                "condition"
            } else {
                "read"
            });
        }
        let filter = proto::CheckAndMutateRowRequest::decode(call.message)?.predicate_filter;
        Ok(if filter.as_ref().is_some_and(has_condition) { "condition" } else { "plain" })
    };
    server.take_calls()?.into_iter().map(word).collect()
}

#[tokio::test]
async fn only_a_missing_cell_beside_a_present_one_takes_a_condition_filter() -> Outcome {
    let (server, client) = watched::<Doc>().await?;
    let doc = Doc { owner: Some("ada".into()), ..Doc::default() };
    let update = |condition: Condition<Doc>| Doc::update(0).set(Doc::STATE, "x").when(condition);
    let at = server.now() + millis(60_000);

    doc.create(&client).await?;
    doc.save_if(&client, Doc::VERSION.lt(7).or(Doc::VERSION.missing())).await?;
    update(Doc::VERSION.eq(0).and(Doc::OWNER.starts_with("a"))).apply(&client).await?;
    update(Doc::VERSION.gt(5).or(Doc::OWNER.eq("ada"))).apply(&client).await?;
    update(Doc::VERSION.ne(5).and(!Doc::LEASE.gt(9))).apply(&client).await?;
    update(Doc::OWNER.eq("ada")).set(Doc::OWNER, "grace").at(at).apply(&client).await?;
    Doc::delete_columns_if(&client, 1, Doc::OWNER.missing().and(Doc::VERSION.missing())).await?;
    assert_eq!(sent(&server)?, ["plain"; 7]);

    Doc::update(0).set(Doc::VERSION, 1).when(Doc::OWNER.ne("ada")).apply(&client).await?;
    assert_eq!(sent(&server)?, ["condition"]);
    Ok(())
}

#[tokio::test]
async fn checking_a_revision_takes_no_condition_filter() -> Outcome {
    let (server, client) = watched::<Revised>().await?;
    let mut stale = Revised::default();
    stale.save_checked(&client).await?;
    stale.clone().save_checked(&client).await?;
    Revised::modify(&client, 0, |doc| doc.state = "x".into()).await?;
    assert_eq!(sent(&server)?, ["plain", "plain", "read", "plain"]);

    // The read tells a conflict from a version that is dated later than this client's clock.
    fails(stale.save_checked(&client).await, ErrorKind::Conflict, &[]);
    assert_eq!(sent(&server)?, ["plain", "read"]);
    Ok(())
}

#[tokio::test]
async fn a_required_cell_that_is_missing_after_all_is_still_tested_rightly() -> Outcome {
    let (server, client) = watched::<Doc>().await?;
    server.put("docs", "000", Cell::new("e", "lease", micros(server.now()), [1])).await?;
    Doc::update(0)
        .set(Doc::VERSION, 7)
        .when(Doc::VERSION.lt(7).or(Doc::VERSION.missing()))
        .apply(&client)
        .await?;
    assert_eq!(sent(&server)?, ["plain", "read", "condition"]);
    Ok(())
}

#[tokio::test]
async fn a_condition_too_large_or_too_deep_is_refused_unsent() -> Outcome {
    let (server, client) = watched::<Doc>().await?;
    let refused = async |condition, words| {
        fails(Doc::delete_row_if(&client, 0, condition).await, ErrorKind::InvalidInput, words)
    };
    let among = |count: u32| {
        (1..count).fold(Doc::VERSION.eq(0), |any, version| any.or(Doc::VERSION.eq(2 * version)))
    };
    let alternating = |levels: u8| {
        (0..levels).fold(Doc::LEASE.eq(0), |inner, level| {
            inner.and(Doc::VERSION.eq(1)).or(Doc::LEASE.eq(level))
        })
    };
    refused(among(2000), &["20,480 bytes"]).await;
    refused(alternating(12), &["nested deeper"]).await;
    refused(alternating(255), &["nested deeper"]).await;
    assert!(server.take_calls()?.is_empty());
    fails(Doc::delete_row_if(&client, 0, among(500)).await, ErrorKind::Conflict, &[]);
    Ok(())
}

#[tokio::test]
async fn a_lost_reply_is_unknown_and_multi_cluster_routing_is_named() -> Outcome {
    let (server, client) = watched::<Doc>().await?;
    server.inject(Rpc::CheckAndMutateRow, Fault::LoseReply)?;
    fails(
        Doc::default().save_if(&client, Doc::VERSION.missing()).await,
        ErrorKind::OutcomeUnknown,
        &[],
    );
    assert_eq!(sent(&server)?, ["plain"]);
    server.route_multi_cluster("")?;
    fails(Doc::delete_row_if(&client, 0, Doc::VERSION.eq(0)).await, ErrorKind::Routing, &[]);
    Ok(())
}
