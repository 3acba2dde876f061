//! Structs within structs. `Address` and `Position` come from another crate.

use std::collections::BTreeMap;
use std::time::Duration;

use bigtable_entity::{BigtableColumns, Counter, Revision};
use bigtable_entity_tests::{Address, Position};

use crate::support::*;

on_both_servers!(
    a_group_is_stored_as_its_fields_written_flat,
    updates_and_conditions_reach_into_a_group,
    an_option_of_a_group_is_whole_or_absent,
    modify_changes_a_groups_columns_one_by_one,
    a_groups_fields_can_have_families_and_roles_of_their_own,
    an_expired_optional_group_is_none,
);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "people", family = "p")]
struct Person {
    #[row_key]
    id: String,
    #[latest_only]
    #[bigtable(flatten, prefix = "home_")]
    home: Address,
    name: String,
    #[latest_only]
    #[bigtable(flatten, family = "w")]
    work: Option<Address>,
}

fn address(city: &str) -> Address {
    Address { city: city.into(), zip: None, position: None }
}

fn ada() -> Person {
    let position = Some(Position { north_metres: -7, floor: 2 });
    Person {
        id: "a".into(),
        home: Address { position, ..address("Oslo") },
        name: "Ada".into(),
        work: None,
    }
}

async fn a_group_is_stored_as_its_fields_written_flat(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity)]
    #[bigtable(table = "people", family = "p")]
    #[latest_only]
    struct Flat {
        #[row_key]
        id: String,
        home_city: String,
        #[bigtable(column = "home_geo_northMetres")]
        north: i32,
        home_geo_floor: u8,
        #[bigtable(history)]
        name: String,
    }
    let client = ready::<Person>(server).await?;
    stop_clock(server);
    Person::save_all(&client, [ada()]).await?;
    Flat {
        id: "b".into(),
        home_city: "Oslo".into(),
        north: -7,
        home_geo_floor: 2,
        name: "Ada".into(),
    }
    .save(&client)
    .await?;
    assert_eq!(server.cells("people", "a").await?, server.cells("people", "b").await?);
    assert_eq!(collect(Person::scan(&client)).await?, [ada(), Person { id: "b".into(), ..ada() }]);

    server
        .put("people", "a", Cell::new("p", "home_geo_floor", micros(server.now()), "high"))
        .await?;
    fails(
        Person::load(&client, "a").await,
        ErrorKind::Decode,
        &["`Person::home.position.floor`", "`p:home_geo_floor`"],
    );
    Ok(())
}

async fn updates_and_conditions_reach_into_a_group(server: &TestServer) -> Outcome {
    let client = ready::<Person>(server).await?;
    let (city, zip) = (Person::HOME.field(Address::CITY), Person::HOME.field(Address::ZIP));
    let north = Person::HOME.field(Address::POSITION).field(Position::NORTH_METRES);
    let named = || Person::update("a").set(Person::NAME, "Ada");
    fails(named().upsert(&client).await, ErrorKind::InvalidInput, &["`Person::home.city`"]);
    named().set(Person::HOME, ada().home).upsert(&client).await?;

    let moved = || {
        Person::update("a")
            .set(city, "Bergen")
            .set(zip, "5003")
            .when(city.eq("Oslo").and(north.lt(0)))
    };
    moved().apply(&client).await?;
    fails(moved().apply(&client).await, ErrorKind::Conflict, &[]);
    Person::update("a")
        .clear(zip)
        .clear(Person::HOME.field(Address::POSITION))
        .apply(&client)
        .await?;
    let found =
        collect(Person::scan(&client).filter(city.starts_with("B").and(north.missing()))).await?;
    assert_eq!(found, [Person { home: address("Bergen"), ..ada() }]);
    assert_eq!(Person::history(&client, "a", city, 5).await?.len(), 1);
    Ok(())
}

async fn an_option_of_a_group_is_whole_or_absent(server: &TestServer) -> Outcome {
    #[derive(BigtableColumns, Debug, Default)]
    struct Extras {
        note: Option<String>,
    }
    #[derive(BigtableEntity, Debug)]
    #[bigtable(table = "people", family = "p")]
    #[latest_only]
    struct Sparse {
        #[row_key]
        id: String,
        name: String,
        #[bigtable(flatten)]
        extras: Option<Extras>,
    }
    let client = ready::<Person>(server).await?;
    let floor = Person::WORK.field(Address::POSITION).field(Position::FLOOR);
    let count = async |condition| Person::scan(&client).filter(condition).count().await;
    ada().save(&client).await?;
    assert_eq!(
        [count(Person::WORK.missing()).await?, count(floor.eq(0)).await?],
        [1, 0],
        "`None` has no default floor"
    );

    Person::update("a").set(Person::WORK, ada().home).apply(&client).await?;
    assert_eq!(Person::load(&client, "a").await?, Some(Person { work: Some(ada().home), ..ada() }));
    assert_eq!([count(Person::WORK.missing()).await?, count(floor.eq(2)).await?], [0, 1]);
    Person::update("a").clear(Person::WORK).apply(&client).await?;
    assert!(server.cells("people", "a").await?.iter().all(|cell| cell.family == "p"));

    server.put("people", "a", Cell::new("w", "zip", 0, "0150")).await?;
    fails(Person::load(&client, "a").await, ErrorKind::Decode, &["`Person::work.city`"]);
    let empty = Sparse { id: "b".into(), name: "x".into(), extras: Some(Extras::default()) };
    fails(
        empty.save(&client).await,
        ErrorKind::InvalidInput,
        &["`Sparse::extras.note`", "would store no cell"],
    );
    Ok(())
}

async fn modify_changes_a_groups_columns_one_by_one(server: &TestServer) -> Outcome {
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "people", family = "p")]
    #[latest_only]
    struct Checked {
        #[row_key]
        id: String,
        #[bigtable(flatten)]
        home: Address,
        #[bigtable(revision)]
        revision: Revision,
    }
    let (client, start) = (ready::<Checked>(server).await?, stop_clock(server));
    Checked { id: "a".into(), home: ada().home, revision: Revision::default() }
        .save_checked(&client)
        .await?;
    server.advance(millis(1));
    let changed = Checked::modify(&client, "a", |checked| {
        (checked.home.zip, checked.home.position) = (Some("0150".into()), None);
    });
    assert_eq!(Some(changed.await?), Checked::load(&client, "a").await?);
    let cells = server.cells("people", "a").await?;
    assert_eq!((cells.len(), &cells[0]), (3, &Cell::new("p", "city", micros(start), "Oslo")));
    Ok(())
}

async fn a_groups_fields_can_have_families_and_roles_of_their_own(server: &TestServer) -> Outcome {
    #[derive(BigtableColumns, Debug, Default, PartialEq)]
    struct Stats<Label> {
        label: Label,
        #[bigtable(family = "n", counter)]
        edits: Counter,
        #[bigtable(family = "s", sum)]
        views: Counter,
        #[bigtable(family = "m", columns)]
        by_day: BTreeMap<u8, u8>,
        #[bigtable(read_only)]
        rank: Option<u8>,
        #[bigtable(skip)]
        scratch: u8,
    }
    #[derive(BigtableEntity, Debug, Default, PartialEq)]
    #[bigtable(table = "posts", family = "p", gc(family = "n", max_versions = 1))]
    struct Post {
        #[row_key]
        id: u8,
        #[bigtable(flatten, prefix = "stats_")]
        stats: Stats<String>,
    }
    let client = ready::<Post>(server).await?;
    assert_eq!(
        Vec::from_iter(live_families(server, "posts").await?.into_keys()),
        ["m", "n", "p", "s"]
    );
    Post::default().save(&client).await?;
    server.advance(millis(1));
    let update = Post::update(0)
        .set(Post::STATS.field(Stats::LABEL), "new")
        .add(Post::STATS.field(Stats::VIEWS), 2);
    update.set_entry(Post::STATS.field(Stats::BY_DAY), 7, 1).upsert(&client).await?;
    Post::increment(&client, 0, Post::STATS.field(Stats::EDITS), 3).await?;

    let stats = Stats {
        label: "new".into(),
        edits: 3.into(),
        views: 2.into(),
        by_day: [(7, 1)].into(),
        ..Stats::default()
    };
    assert_eq!(Post::load(&client, 0).await?, Some(Post { id: 0, stats }));
    let columns: Vec<_> =
        server.cells("posts", "000").await?.into_iter().map(|cell| cell.qualifier).collect();
    assert_eq!(
        columns,
        ["007", "stats_edits", "stats_label", "stats_label", "stats_views"].map(Vec::from)
    );
    Post::delete_columns(&client, 0).await?;
    assert_eq!(server.rows("posts").await?, []);
    Ok(())
}

async fn an_expired_optional_group_is_none(server: &TestServer) -> Outcome {
    #[derive(BigtableColumns, Debug, PartialEq)]
    struct Visit {
        #[bigtable(family = "e")]
        place: String,
        host: String,
    }
    #[derive(BigtableEntity, Debug, PartialEq)]
    #[bigtable(table = "guests", family = "g", gc(family = "e", max_age = "1h"))]
    #[latest_only]
    struct Guest {
        #[row_key]
        id: u8,
        name: String,
        #[bigtable(flatten)]
        visit: Option<Visit>,
    }
    let client = ready::<Guest>(server).await?;
    let guest = |visit| Guest { id: 1, name: "Ada".into(), visit };
    guest(Some(Visit { place: "Oslo".into(), host: "Grace".into() })).save(&client).await?;
    server.advance(Duration::from_hours(2));
    assert_eq!(Guest::load(&client, 1).await?, Some(guest(None)));
    Ok(Guest::delete_row_if(&client, 1, Guest::VISIT.missing()).await?)
}
