//! Garbage collection rules, expiry, and creating tables.

use std::time::Duration;

use admin::gc_rule::{Intersection, Rule, Union};

use crate::support::*;

on_both_servers!(
    expired_cells_are_gone_before_collection,
    an_update_renews_only_what_it_sets,
    ensure_table_adds_families_with_their_rules,
    a_rule_that_would_lose_data_is_refused,
    many_processes_can_ensure_at_once,
);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(
    table = "sessions",
    family = "s",
    gc(max_age = "60s"),
    gc(family = "h", max_versions = 3, max_age = "1d")
)]
#[latest_only]
struct Session {
    #[row_key]
    id: u8,
    owner: String,
    token: String,
    note: Option<String>,
    #[bigtable(family = "h", history, default)]
    step: u8,
    #[bigtable(family = "forever", default)]
    created: u8,
}

fn session() -> Session {
    Session {
        id: 1,
        owner: "ada".into(),
        token: "t".into(),
        note: Some("n".into()),
        step: 1,
        created: 1,
    }
}

async fn expired_cells_are_gone_before_collection(server: &TestServer) -> Outcome {
    let client = ready::<Session>(server).await?;
    server.set_time(server.now());
    session().create(&client).await?;
    server.advance(Duration::from_secs(60));
    assert_eq!(Session::load(&client, 1).await?, Some(session()));

    server.advance(Duration::from_secs(1));
    assert_eq!(server.cells("sessions", "001").await?.len(), 5);
    assert_eq!(Session::load(&client, 1).await?, None);
    assert!(!Session::exists(&client, 1).await?);
    assert_eq!(collect(Session::scan(&client)).await?, []);
    assert_eq!(Session::history(&client, 1, Session::OWNER, 5).await?, []);
    fails(
        Session::update(1).set(Session::NOTE, "x").apply(&client).await,
        ErrorKind::NotFound,
        &[],
    );
    Ok(session().create(&client).await?)
}

async fn an_update_renews_only_what_it_sets(server: &TestServer) -> Outcome {
    let client = ready::<Session>(server).await?;
    session().save(&client).await?;
    server.advance(Duration::from_secs(40));
    Session::update(1).set(Session::OWNER, "ada").set(Session::TOKEN, "t").apply(&client).await?;
    server.advance(Duration::from_secs(40));
    assert_eq!(Session::load(&client, 1).await?, Some(Session { note: None, ..session() }));

    Session::update(1)
        .set(Session::OWNER, "ada")
        .when_eq(Session::NOTE, None)
        .apply(&client)
        .await?;
    server.advance(Duration::from_secs(40));
    assert_eq!(Session::load(&client, 1).await?, None, "one required column has expired");
    fails(
        Session::update(1)
            .set(Session::TOKEN, "t")
            .when_eq(Session::OWNER, "ada")
            .apply(&client)
            .await,
        ErrorKind::Conflict,
        &[],
    );
    Ok(())
}

#[tokio::test]
async fn collection_changes_no_answer() -> Outcome {
    let (server, client) = watched::<Session>().await?;
    for _ in 0..5 {
        session().save(&client).await?;
        server.advance(millis(1));
    }
    server.collect_garbage()?;
    assert_eq!(
        Session::load(&client, 1).await?,
        Some(session()),
        "a fresh value survives an age rule"
    );
    assert_eq!(Session::history(&client, 1, Session::STEP, 9).await?.len(), 3);

    server.advance(Duration::from_secs(2 * 86_400));
    server.collect_garbage()?;
    assert_eq!(stored(&server, "sessions", "001").await?, ["forever:created=\\x01"]);
    assert_eq!(Session::load(&client, 1).await?, None);
    Ok(session().create(&client).await?)
}

async fn ensure_table_adds_families_with_their_rules(server: &TestServer) -> Outcome {
    let client = server.client();
    fails(Session::check_table(&client).await, ErrorKind::MissingTable, &["ensure_table"]);
    create_table(server, "sessions", &[("s", None)]).await?;
    fails(Session::check_table(&client).await, ErrorKind::MissingFamily, &["`forever`", "`h`"]);
    assert_eq!(live_rules(server, "sessions").await?.len(), 1);

    Session::ensure_table(&client).await?;
    Session::check_table(&client).await?;
    let either = Rule::Union(Union { rules: members([Rule::MaxNumVersions(3), age(86_400)]) });
    assert_eq!(
        live_rules(server, "sessions").await?,
        [("forever".into(), None), ("h".into(), Some(either)), ("s".into(), None)]
    );
    Ok(())
}

async fn a_rule_that_would_lose_data_is_refused(server: &TestServer) -> Outcome {
    let both = |rules| Rule::Intersection(Intersection { rules: members(rules) });
    let either = |rules| Rule::Union(Union { rules: members(rules) });
    let versions = Rule::MaxNumVersions;
    let cases = [
        ("forever", age(1_000_000), false),
        ("forever", either([versions(5), age(9)]), false),
        ("forever", both([versions(1), age(9)]), true),
        ("forever", versions(1), true),
        ("s", age(59), false),
        ("s", age(61), true),
        ("h", versions(2), false),
        ("h", both([versions(2), age(9)]), false),
        ("h", either([versions(3), age(86_400)]), true),
    ];
    for (number, (family, rule, is_safe)) in cases.into_iter().enumerate() {
        let table = format!("t{number}");
        create_table(server, &table, &[(family, Some(rule.clone()))]).await?;
        let client = server.client().with_table::<Session>(&table);
        let ensured = Session::ensure_table(&client).await;
        if is_safe {
            ensured?;
        } else {
            fails(ensured, ErrorKind::SchemaMismatch, &[&format!("family `{family}` has"), "max_"]);
            fails(Session::check_table(&client).await, ErrorKind::SchemaMismatch, &[]);
        }
        let live = live_rules(server, &table).await?;
        assert!(
            live.contains(&(family.into(), Some(rule)))
                && live.len() == if is_safe { 3 } else { 1 }
        );
    }

    #[derive(BigtableEntity)]
    #[bigtable(table = "t0", family = "forever")]
    struct Zero {
        #[row_key]
        id: u8,
        #[latest_only(timestamp_zero)]
        value: u8,
    }
    fails(Zero::ensure_table(&server.client()).await, ErrorKind::SchemaMismatch, &["max_age"]);
    Ok(())
}

async fn many_processes_can_ensure_at_once(server: &TestServer) -> Outcome {
    let ensure = |number| async move {
        let client = server
            .client_builder()
            .connect()
            .await?
            .with_table::<User>("t")
            .with_table::<Session>("t")
            .with_table::<WebPage>("t");
        match number % 3 {
            0 => User::ensure_table(&client).await,
            1 => Session::ensure_table(&client).await,
            _ => WebPage::ensure_table(&client).await,
        }
    };
    futures::future::try_join_all((0..24).map(ensure)).await?;
    let families: Vec<_> =
        live_rules(server, "t").await?.into_iter().map(|(name, _)| name).collect();
    assert_eq!(families, ["forever", "h", "n", "p", "profile", "s"]);
    Ok(())
}

#[tokio::test]
async fn ensure_table_survives_a_lost_reply() -> Outcome {
    let server = TestServer::start().await?;
    server.inject(Rpc::CreateTable, Fault::LoseReply)?;
    Session::ensure_table(&server.client()).await?;
    assert_eq!(live_rules(&server, "sessions").await?.len(), 3);
    Ok(())
}
