//! The operations that the model test draws from.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bigtable_entity::{BigtableColumns, BigtableEntity, Counter};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;

/// Has a field of every strategy.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "docs", family = "f")]
#[bigtable(gc(family = "e", max_age = "100ms"), gc(family = "n", max_versions = 1))]
pub struct Doc {
    #[row_key]
    pub id: u8,
    #[latest_only]
    #[bigtable(family = "e", flatten)]
    pub expiring: Expiring,
    #[latest_only(timestamp_zero)]
    pub zero: Option<u8>,
    pub plan: u8,
    #[bigtable(family = "m", columns)]
    pub tags: BTreeMap<u8, u8>,
    #[bigtable(family = "n", counter)]
    pub hits: Counter,
    #[bigtable(family = "s", sum)]
    pub total: Counter,
}

#[derive(BigtableColumns, Clone, Debug, PartialEq)]
pub struct Expiring {
    pub lease: u8,
    pub note: Option<u8>,
}

/// Its cells expire at their own timestamps, and a save removes no entry.
#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "tickets", family = "t")]
pub struct Ticket {
    #[row_key]
    pub id: u8,
    pub holder: u8,
    #[bigtable(columns, merge, column = "seat:{}")]
    pub seats: BTreeMap<u8, u8>,
    #[bigtable(expires_at)]
    pub until: SystemTime,
}

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "events", family = "v")]
#[latest_only]
pub struct Event {
    #[row_key]
    pub id: u8,
    pub level: u8,
    #[bigtable(event_time)]
    pub at: SystemTime,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Required(u8),
    Note(Option<u8>),
    Zero(Option<u8>),
    Tag(u8, Option<u8>),
    ClearTags,
    Add(i64),
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    NoteIs(Option<u8>),
    NoteIsNot(Option<u8>),
    PlanIsNot(u8),
    LeaseBelowOrMissing(u8),
    HasTag(u8),
}

#[derive(Clone, Debug)]
pub struct Update {
    pub id: u8,
    pub changes: Vec<Change>,
    pub test: Option<Test>,
    /// How long before the server's time its `at` is.
    pub ago: Option<u64>,
}

/// Times are in milliseconds from the server's.
#[derive(Clone, Debug)]
pub enum Step {
    Wait(u64),
    /// From now on the client's clock is this far ahead of the server's.
    Skew(i64),
    Save(Doc),
    /// The first save's reply is lost, and the second lands before its retry.
    SaveAround(Doc, Doc),
    Create(Doc),
    SaveIf(Doc, Test),
    SaveAll(Vec<Doc>),
    DeleteRow(u8, Option<Test>),
    DeleteColumns(u8, Option<Test>),
    DeleteRows(Vec<u8>),
    Apply(Update),
    Upsert(Update),
    UpsertAll(Vec<Update>),
    Increment(u8, i64),
    Load(u8),
    LoadMany(Vec<u8>),
    Exists(u8),
    Scan(u8, usize, Option<Test>),
    History(u8),
    HoldAccount,
    SaveHeldAccount(i64),
    ModifyAccount,
    DeleteAccount,
    SaveTicket {
        holder: u8,
        seats: BTreeMap<u8, u8>,
        lasts: i64,
    },
    SetSeat {
        seat: u8,
        value: Option<u8>,
        lasts: i64,
    },
    LoadTicket,
    SaveEvent {
        level: u8,
        ago: u64,
        if_below: Option<u8>,
    },
    LoadEvent,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Done,
    Number(i64),
    Docs(Vec<Option<Doc>>),
    Versions(Vec<(SystemTime, u8)>),
    Ticket(Option<Ticket>),
    Event(Option<Event>),
}

pub const IDS: std::ops::Range<u8> = 0..4;
/// Few keys and few values, so that steps keep meeting each other's work.
pub const VALUES: std::ops::Range<u8> = 0..3;

fn doc() -> impl Strategy<Value = Doc> {
    let fields = (
        IDS,
        VALUES,
        option::of(VALUES),
        option::of(VALUES),
        VALUES,
        btree_map(VALUES, VALUES, 0..3),
    );
    fields.prop_map(|(id, lease, note, zero, plan, tags)| {
        let (hits, total) = Default::default();
        Doc { id, expiring: Expiring { lease, note }, zero, plan, tags, hits, total }
    })
}

fn test() -> impl Strategy<Value = Test> {
    prop_oneof![
        option::of(VALUES).prop_map(Test::NoteIs),
        option::of(VALUES).prop_map(Test::NoteIsNot),
        VALUES.prop_map(Test::PlanIsNot),
        VALUES.prop_map(Test::LeaseBelowOrMissing),
        VALUES.prop_map(Test::HasTag),
    ]
}

fn update() -> impl Strategy<Value = Update> {
    let change = prop_oneof![
        3 => VALUES.prop_map(Change::Required),
        3 => option::weighted(0.8, VALUES).prop_map(Change::Note),
        1 => option::of(VALUES).prop_map(Change::Zero),
        2 => (VALUES, option::weighted(0.8, VALUES)).prop_map(|(name, value)| Change::Tag(name, value)),
        1 => (-5..5_i64).prop_map(Change::Add),
    ];
    // What an upsert must hold, which chance alone would seldom give.
    let whole = (VALUES, option::of(VALUES)).prop_map(|(value, zero)| {
        vec![Change::Required(value), Change::Zero(zero), Change::ClearTags]
    });
    let changes = (option::weighted(0.3, whole), vec(change, 1..3))
        .prop_map(|(whole, more)| whole.into_iter().flatten().chain(more).collect());
    (IDS, changes, option::weighted(0.4, test()), option::weighted(0.3, 0..120_u64))
        .prop_map(|(id, changes, test, ago)| Update { id, changes, test, ago })
}

pub fn step() -> impl Strategy<Value = Step> {
    const DAY: i64 = 86_400_000;
    let maybe_test = || option::of(test());
    let lasts = || -20..150_i64;
    prop_oneof![
        4 => (0..30_u64).prop_map(Step::Wait),
        1 => prop_oneof![4 => Just(0), 4 => -60..60_i64, 1 => Just(DAY), 1 => Just(-DAY)].prop_map(Step::Skew),
        6 => prop_oneof![
            doc().prop_map(Step::Save),
            (doc(), doc()).prop_map(|(first, second)| Step::SaveAround(first.clone(), Doc { id: first.id, ..second })),
            doc().prop_map(Step::Create),
            (doc(), test()).prop_map(|(doc, test)| Step::SaveIf(doc, test)),
            vec(doc(), 0..5).prop_map(Step::SaveAll),
        ],
        2 => prop_oneof![
            (IDS, maybe_test()).prop_map(|(id, test)| Step::DeleteRow(id, test)),
            (IDS, maybe_test()).prop_map(|(id, test)| Step::DeleteColumns(id, test)),
            vec(IDS, 0..3).prop_map(Step::DeleteRows),
        ],
        10 => prop_oneof![
            6 => update().prop_map(Step::Apply),
            3 => update().prop_map(Step::Upsert),
            1 => vec(update(), 0..4).prop_map(Step::UpsertAll),
            1 => (IDS, -5..5_i64).prop_map(|(id, by)| Step::Increment(id, by)),
        ],
        6 => prop_oneof![
            IDS.prop_map(Step::Load),
            vec(IDS, 0..5).prop_map(Step::LoadMany),
            IDS.prop_map(Step::Exists),
            (IDS, 0..4_usize, maybe_test()).prop_map(|(from, limit, test)| Step::Scan(from, limit, test)),
            IDS.prop_map(Step::History),
        ],
        3 => prop_oneof![
            Just(Step::HoldAccount),
            (0..9_i64).prop_map(Step::SaveHeldAccount),
            Just(Step::ModifyAccount),
            Just(Step::DeleteAccount),
        ],
        5 => prop_oneof![
            (VALUES, btree_map(VALUES, VALUES, 0..2), lasts()).prop_map(|(holder, seats, lasts)| Step::SaveTicket { holder, seats, lasts }),
            (VALUES, option::of(VALUES), lasts()).prop_map(|(seat, value, lasts)| Step::SetSeat { seat, value, lasts }),
            Just(Step::LoadTicket),
            (VALUES, 0..200_u64, option::of(VALUES)).prop_map(|(level, ago, if_below)| Step::SaveEvent { level, ago, if_below }),
            Just(Step::LoadEvent),
        ],
    ]
}
