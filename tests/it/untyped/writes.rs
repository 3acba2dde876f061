use proto::ReadModifyWriteRule;
use proto::mutate_rows_request::Entry;
use proto::read_modify_write_rule::Rule;

use super::*;

on_both_servers!(
    a_condition_chooses_its_branch,
    rules_give_their_new_cells,
    bulk_entries_apply_in_order_and_fail_alone,
);

async fn a_condition_chooses_its_branch(server: &TestServer) -> Outcome {
    let table = users(server).await?;
    let claim = |owner| table.check_and_mutate_row("lock", None, [], [set("owner", 0, owner)]);
    assert_eq!((claim("ada").await?, claim("bob").await?), (false, true));

    let is_ada = filter(Filter::ValueRegexFilter("ada".into()));
    let (yes, no) = (set("was", 0, "yes"), set("was", 0, "no"));
    assert!(table.check_and_mutate_row("lock", is_ada, [yes], [no]).await?);
    assert_eq!(stored(server, "users", "lock").await?, ["profile:owner=ada", "profile:was=yes"]);
    Ok(())
}

fn rule(qualifier: &str, rule: Option<Rule>) -> ReadModifyWriteRule {
    ReadModifyWriteRule { family_name: "profile".into(), column_qualifier: qualifier.into(), rule }
}

async fn rules_give_their_new_cells(server: &TestServer) -> Outcome {
    let table = users(server).await?;
    table.mutate_row("ada", [set("log", 0, "a")]).await?;
    let rules = [
        rule("log", Some(Rule::AppendValue("b".into()))),
        rule("n", Some(Rule::IncrementAmount(7))),
    ];
    let row = table.read_modify_write_row("ada", rules).await?;
    let cells: Vec<_> = row.cells().map(|cell| (cell.family, cell.qualifier, cell.value)).collect();
    let seven = 7_i64.to_be_bytes();
    assert_eq!(cells, [("profile", &b"log"[..], &b"ab"[..]), ("profile", b"n", &seven)]);
    assert_eq!(row.key(), b"ada");
    Ok(())
}

async fn bulk_entries_apply_in_order_and_fail_alone(server: &TestServer) -> Outcome {
    let table = users(server).await?;
    let entry = |key: &str, value| Entry {
        row_key: key.into(),
        mutations: vec![set("q", 0, value)],
        idempotency: None,
    };
    let entries =
        [entry("a", "first"), entry("", "no key"), entry("a", "second"), Entry::default()];
    let error = table.mutate_rows(entries).await.err().ok_or("no error")?;
    assert_eq!(error.failures().iter().map(|failure| failure.index).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(stored(server, "users", "a").await?, ["profile:q=second"]);
    Ok(())
}

#[tokio::test]
async fn server_time_and_adds_are_not_sent_twice() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let table = client.table("users")?;
    let add = Mutation { mutation: Some(mutation::Mutation::AddToCell(Default::default())) };
    for once in [set("q", -1, "v"), add] {
        server.inject(Rpc::MutateRow, Fault::ResetStream)?;
        let write = table.mutate_row("ada", [set("p", 0, "v"), once]);
        fails(write.await, ErrorKind::OutcomeUnknown, &[]);
        let sent = requests::<proto::MutateRowRequest>(&server)?;
        assert_eq!(sent.len(), 1);
        assert!(sent[0].idempotency.as_ref().is_some_and(|sent| sent.token.len() >= 8));
    }

    // A request that the server never saw is sent again.
    server.inject(Rpc::MutateRow, Fault::RefuseStream)?;
    table.mutate_row("ada", [set("q", -1, "v")]).await?;
    server.inject(Rpc::MutateRow, Fault::LoseReply)?;
    table.mutate_row("ada", [set("p", 1000, "v")]).await?;
    assert_eq!(stored(&server, "users", "ada").await?, ["profile:p=v", "profile:q=v"]);

    server.inject(Rpc::MutateRows, Fault::LoseReply)?;
    let entries = [("dated", [set("q", 1000, "v")]), ("undated", [set("q", -1, "v")])];
    let error = table.mutate_rows(entries).await.err().ok_or("no error")?;
    let failures: Vec<_> =
        error.failures().iter().map(|failure| (failure.index, failure.error.kind())).collect();
    assert_eq!(failures, [(1, ErrorKind::OutcomeUnknown)]);
    assert_eq!(stored(&server, "users", "undated").await?, ["profile:q=v"]);
    Ok(())
}

#[tokio::test]
async fn bad_input_is_refused_before_anything_is_sent() -> Outcome {
    let (server, client) = watched::<User>().await?;
    let table = client.table("users")?;
    let refused = |result, word| drop(fails::<()>(result, ErrorKind::InvalidInput, &[word]));
    refused(table.mutate_row("", [set("q", 0, "")]).await, "empty");
    refused(table.mutate_row("k", []).await, "at least one");
    refused(table.mutate_row("k", [Mutation::default()]).await, "is empty");
    refused(table.mutate_row("k", [set(&"q".repeat(17_000), 0, "")]).await, "16 KiB");
    refused(table.mutate_row("k", std::iter::repeat(set("q", 0, ""))).await, "100,000");
    refused(table.check_and_mutate_row("k", None, [], []).await.map(drop), "at least one");
    refused(table.read_modify_write_row("k", []).await.map(drop), "at least one");
    refused(table.read_modify_write_row("k", [rule("q", None)]).await.map(drop), "is empty");
    assert_eq!(server.take_calls()?.len(), 0);
    Ok(())
}
