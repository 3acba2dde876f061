//! `create`, updates, conditions and late events.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use bigtable_entity::Update;

use crate::support::*;

on_both_servers!(
    create_writes_only_what_is_absent,
    apply_changes_only_its_fields_of_what_exists,
    a_condition_sees_only_the_latest_cell,
    conditions_agree_with_a_load,
    upsert_cannot_make_a_row_that_does_not_load,
    events_in_any_order_load_the_same,
    at_is_refused_where_it_cannot_work,
    history_is_newest_first,
);

async fn create_writes_only_what_is_absent(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    server.put("users", "ada", Cell::new("profile", "theirs", 0, "")).await?;
    user("ada", "first").create(&client).await?;
    fails(user("ada", "second").create(&client).await, ErrorKind::AlreadyExists, &["`User` `ada`"]);
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "first")));
    Ok(())
}

async fn apply_changes_only_its_fields_of_what_exists(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    let update = || {
        User::update("ada")
            .set(User::EMAIL, "b")
            .set(User::NICKNAME, "countess")
            .set(User::PLAN, "pro")
    };
    fails(update().apply(&client).await, ErrorKind::NotFound, &["`ada`"]);
    assert_eq!(server.rows("users").await?, []);

    user("ada", "a").save(&client).await?;
    server.advance(millis(1));
    update().apply(&client).await?;
    assert_eq!(
        stored(server, "users", "ada").await?,
        ["profile:email=b", "profile:nickname=countess", "profile:plan=pro", "profile:plan=free"]
    );
    User::update("ada").clear(User::NICKNAME).apply(&client).await?;
    assert_eq!(
        User::load(&client, "ada").await?,
        Some(User { plan: "pro".into(), ..user("ada", "b") })
    );
    fails(User::update("ada").apply(&client).await, ErrorKind::InvalidInput, &["no column"]);
    Ok(())
}

async fn a_condition_sees_only_the_latest_cell(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    for plan in ["3", "4"] {
        User { plan: plan.into(), ..user("ada", "a") }.save(&client).await?;
        server.advance(millis(1));
    }
    let before = server.cells("users", "ada").await?;
    let update = |plan: &str| {
        User::update("ada").set(User::EMAIL, "b").when_eq(User::PLAN, plan).apply(&client)
    };
    for other in ["3", "", "4\0", ".*", "4|3"] {
        fails(update(other).await, ErrorKind::Conflict, &["nothing was written"]);
    }
    fails(update(&"x".repeat(11_000)).await, ErrorKind::InvalidInput, &["20,480"]);
    assert_eq!(server.cells("users", "ada").await?, before);
    Ok(update("4").await?)
}

type Maybe = Option<u8>;

#[derive(BigtableEntity, Clone, Debug, Default, PartialEq)]
#[bigtable(table = "devices", family = "d")]
#[latest_only]
struct Device {
    #[row_key]
    id: u32,
    label: Option<String>,
    temperature: Option<f64>,
    online: Option<bool>,
    #[bigtable(default)]
    level: u64,
    #[bigtable(history, default)]
    firmware: u8,
    #[latest_only(timestamp_zero)]
    zero: Option<u8>,
    #[bigtable(read_only)]
    theirs: Option<u8>,
    #[bigtable(family = "m", columns)]
    sensors: BTreeMap<String, i32>,
}

async fn conditions_agree_with_a_load(server: &TestServer) -> Outcome {
    let client = ready::<Device>(server).await?;
    let holds =
        async |id: u32, condition: &dyn Fn(Update<Device>) -> Update<Device>| match condition(
            Device::update(id).set(Device::ZERO, 1),
        )
        .apply(&client)
        .await
        {
            Err(error) if error.kind() == ErrorKind::Conflict => Ok(false),
            outcome => outcome.map(|()| true),
        };
    Device::update(1).set(Device::LABEL, "").upsert(&client).await?;
    server.put("devices", "0000000001", Cell::new("d", "online", 0, [0xff])).await?;
    server.put("devices", "0000000002", Cell::new("d", "theirs", 0, [7])).await?;

    assert!(
        holds(1, &|update| update.when_eq(Device::LABEL, "").when_eq(Device::TEMPERATURE, None))
            .await?
    );
    assert!(!holds(1, &|update| update.when_eq(Device::LABEL, None)).await?);
    assert!(
        holds(1, &|update| update
            .when_ne(Device::LABEL, None)
            .when_ne(Device::LABEL, "x")
            .when_ne(Device::TEMPERATURE, 1.0))
        .await?
    );
    assert!(holds(1, &|update| update.when_eq(Device::ONLINE, true)).await?, "HBase's true");
    assert!(!holds(1, &|update| update.when_ne(Device::ONLINE, true)).await?);
    assert!(
        holds(1, &|update| (0..100).fold(update, |update, _| update.when_eq(Device::LEVEL, 0)))
            .await?,
        "a missing default"
    );
    for (level, is_default) in [(5, false), (0, true)] {
        Device::update(1).set(Device::LEVEL, level).apply(&client).await?;
        assert_eq!(holds(1, &|update| update.when_eq(Device::LEVEL, 0)).await?, is_default);
    }
    assert!(!holds(2, &|update| update.when_eq(Device::THEIRS, 7)).await?, "the entity is absent");
    assert!(!holds(3, &|update| update.when_eq(Device::LABEL, None)).await?, "the row is absent");
    Ok(())
}

async fn upsert_cannot_make_a_row_that_does_not_load(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "users", family = "profile")]
    struct Aliased {
        #[row_key]
        id: String,
        #[latest_only]
        #[bigtable(codec = Json)]
        maybe: Maybe,
    }
    let client = ready::<User>(server).await?;
    let partial = || User::update("ada").set(User::EMAIL, "a");
    fails(partial().upsert(&client).await, ErrorKind::InvalidInput, &["`User::plan`"]);
    fails(
        partial().set(User::PLAN, "free").when_eq(User::PLAN, "x").upsert(&client).await,
        ErrorKind::Conflict,
        &["conditions"],
    );
    assert_eq!(server.rows("users").await?, []);
    partial().set(User::PLAN, String::from("free")).upsert(&client).await?;
    assert_eq!(User::load(&client, "ada").await?, Some(user("ada", "a")));

    Aliased::update("ada").clear(Aliased::MAYBE).upsert(&client).await?;
    assert_eq!(
        Aliased::load(&client, "ada").await?,
        Some(Aliased { id: "ada".into(), maybe: None })
    );
    Ok(())
}

async fn events_in_any_order_load_the_same(server: &TestServer) -> Outcome {
    let client = ready::<Device>(server).await?;
    let event = |id, number: u8| {
        let update = Device::update(id).at(time(1 + u64::from(number)));
        match number % 4 {
            0 => update
                .set(Device::TEMPERATURE, f64::from(number))
                .set(Device::LEVEL, u64::from(number)),
            1 => update.set(Device::LEVEL, u64::from(number)).set(Device::FIRMWARE, number),
            _ => update.set_entry(Device::SENSORS, format!("s{}", number % 2), i32::from(number)),
        }
    };
    let mut random = fastrand::Rng::with_seed(5);
    for id in 0..25 {
        let mut order: Vec<_> = (0..12).chain((0..id % 10).map(|_| random.u8(..12))).collect();
        if id > 0 {
            random.shuffle(&mut order);
        }
        for number in order {
            event(id, number).upsert(&client).await?;
        }
        let sensors = [("s0".into(), 10), ("s1".into(), 11)].into();
        let newest = Device {
            id,
            temperature: Some(8.0),
            level: 9,
            firmware: 9,
            sensors,
            ..Device::default()
        };
        assert_eq!(Device::load(&client, id).await?, Some(newest));
    }
    // In order, each latest-only column is left with one cell, and the history field with three.
    assert_eq!(server.cells("devices", "0000000000").await?.len(), 4 + 3);
    Ok(())
}

async fn at_is_refused_where_it_cannot_work(server: &TestServer) -> Outcome {
    let client = ready::<Device>(server).await?;
    let update = || Device::update(1).set(Device::LEVEL, 1).at(time(5));
    for (update, word) in [
        (update().clear(Device::LABEL), "clearing"),
        (update().set(Device::LABEL, None), "clearing"),
        (update().clear_entry(Device::SENSORS, "s"), "clearing"),
        (update().set(Device::SENSORS, BTreeMap::from([("s".to_owned(), 1)])), "set_entry"),
        (update().set(Device::ZERO, 1), "timestamp_zero"),
        (update().at(UNIX_EPOCH + Duration::from_micros(999)), "1 ms"),
        (update().at(UNIX_EPOCH - millis(1)), "1 ms"),
    ] {
        fails(update.upsert(&client).await, ErrorKind::InvalidInput, &[word]);
    }
    assert_eq!(server.rows("devices").await?, []);
    update().at(jiff::Timestamp::from_microsecond(7999)?).upsert(&client).await?;
    assert_eq!(server.cells("devices", "0000000001").await?[0].timestamp_micros, 7000);
    Ok(())
}

async fn history_is_newest_first(server: &TestServer) -> Outcome {
    let client = ready::<User>(server).await?;
    for (at, plan) in [(10, "free"), (20, "pro"), (30, "team")] {
        server.set_time(time(at));
        User { plan: plan.into(), ..user("ada", "a") }.save(&client).await?;
    }
    let plans = async |id, most| {
        Outcome::Ok(
            User::history(&client, id, User::PLAN, most)
                .await?
                .into_iter()
                .map(|version| (version.value, version.timestamp))
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(plans("ada", 2).await?, [("team".into(), time(30)), ("pro".into(), time(20))]);
    assert_eq!(plans("ada", usize::MAX).await?.len(), 3);
    assert_eq!((plans("ada", 0).await?, plans("nobody", 5).await?), (vec![], vec![]));
    assert_eq!(User::history(&client, "ada", User::EMAIL, 5).await?.len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_conditional_write_is_resent_only_if_the_server_never_saw_it() -> Outcome {
    let (server, client) = watched::<User>().await?;
    server.inject(Rpc::CheckAndMutateRow, Fault::RefuseStream)?;
    user("ada", "a").create(&client).await?;
    assert_eq!(server.take_calls()?.len(), 2);

    for fault in [
        Fault::LoseReply,
        Fault::Fail(Code::Unavailable),
        Fault::DropConnection,
        Fault::GoAway,
        Fault::Stall,
    ] {
        let client = if matches!(fault, Fault::Stall) {
            client.with_timeout(millis(200))
        } else {
            client.clone()
        };
        server.inject(Rpc::CheckAndMutateRow, fault)?;
        fails(
            User::update("ada").set(User::EMAIL, "b").apply(&client).await,
            ErrorKind::OutcomeUnknown,
            &["may or may not"],
        );
        assert_eq!(server.take_calls()?.len(), 1);
    }
    Ok(())
}

#[tokio::test]
async fn multi_cluster_routing_is_named_as_the_cause() -> Outcome {
    let (server, _) = watched::<WebPage>().await?;
    server.route_multi_cluster("global")?;
    let client = server.client_builder().app_profile("global").connect().await?;
    let words = ["Multi-cluster routing", "single-cluster"];
    let update = || WebPage::update("u").set(WebPage::TITLE, "t");
    update().upsert(&client).await?;
    fails(update().apply(&client).await, ErrorKind::Routing, &words);
    fails(WebPage::increment(&client, "u", WebPage::VISITS, 1).await, ErrorKind::Routing, &words);
    fails(account("a", 0).save_checked(&client).await, ErrorKind::Routing, &words);
    Ok(())
}
