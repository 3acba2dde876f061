//! The operations that the model test draws from.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bigtable_entity::{BigtableEntity, Counter};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(
    table = "docs",
    family = "f",
    gc(family = "e", max_age = "100ms"),
    gc(family = "n", max_versions = 1)
)]
pub struct Doc {
    #[row_key]
    pub id: u8,
    #[latest_only]
    #[bigtable(family = "e")]
    pub lease: u8,
    #[latest_only]
    #[bigtable(family = "e")]
    pub note: Option<u8>,
    #[latest_only(timestamp_zero)]
    pub zero: Option<u8>,
    pub plan: u8,
    #[bigtable(family = "m", columns)]
    pub tags: BTreeMap<u8, u8>,
    #[bigtable(family = "n", counter)]
    pub hits: Counter,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Required(u8),
    Note(u8),
    ClearNote,
    Zero(u8),
    Tag(u8, Option<u8>),
}

#[derive(Clone, Debug)]
pub enum Step {
    Wait(u64),
    Save(Doc),
    Create(Doc),
    SaveAll(Vec<Doc>),
    DeleteRow(u8),
    DeleteColumns(u8),
    DeleteRows(Vec<u8>),
    Update {
        id: u8,
        changes: Vec<Change>,
        note_is: Option<(bool, Option<u8>)>,
        ago: Option<u64>,
        upsert: bool,
    },
    Increment(u8, i64),
    Load(u8),
    LoadMany(Vec<u8>),
    Exists(u8),
    Scan(u8, usize),
    History(u8),
    HoldAccount,
    SaveHeldAccount(i64),
    ModifyAccount,
    DeleteAccount,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Done,
    Number(i64),
    Docs(Vec<Option<Doc>>),
    Versions(Vec<(SystemTime, u8)>),
}

pub const IDS: std::ops::Range<u8> = 0..4;

/// Few keys and few values, so that steps keep meeting each other's work.
pub fn step() -> impl Strategy<Value = Step> {
    let value = || 0..3_u8;
    let doc = || {
        (
            IDS,
            value(),
            option::of(value()),
            option::of(value()),
            value(),
            btree_map(value(), value(), 0..3),
        )
            .prop_map(|(id, lease, note, zero, plan, tags)| Doc {
                id,
                lease,
                note,
                zero,
                plan,
                tags,
                hits: Counter::default(),
            })
    };
    let change = prop_oneof![
        value().prop_map(Change::Required),
        value().prop_map(Change::Note),
        Just(Change::ClearNote),
        value().prop_map(Change::Zero),
        (value(), option::of(value())).prop_map(|(name, value)| Change::Tag(name, value)),
    ];
    let condition = option::weighted(0.3, (any::<bool>(), option::of(value())));
    let update = (
        IDS,
        vec(change, 1..4),
        condition,
        option::weighted(0.3, 0..120_u64),
        prop::bool::weighted(0.3),
    );
    prop_oneof![
        4 => (0..40_u64).prop_map(Step::Wait),
        3 => doc().prop_map(Step::Save),
        2 => doc().prop_map(Step::Create),
        1 => vec(doc(), 0..5).prop_map(Step::SaveAll),
        1 => prop_oneof![IDS.prop_map(Step::DeleteRow), IDS.prop_map(Step::DeleteColumns), vec(IDS, 0..3).prop_map(Step::DeleteRows)],
        8 => update.prop_map(|(id, changes, note_is, ago, upsert)| Step::Update { id, changes, note_is, ago, upsert }),
        1 => (IDS, -5..5_i64).prop_map(|(id, by)| Step::Increment(id, by)),
        4 => prop_oneof![IDS.prop_map(Step::Load), vec(IDS, 0..5).prop_map(Step::LoadMany), IDS.prop_map(Step::Exists)],
        2 => prop_oneof![(IDS, 0..4_usize).prop_map(|(from, limit)| Step::Scan(from, limit)), IDS.prop_map(Step::History)],
        4 => prop_oneof![Just(Step::HoldAccount), (0..9_i64).prop_map(Step::SaveHeldAccount), Just(Step::ModifyAccount), Just(Step::DeleteAccount)],
    ]
}
