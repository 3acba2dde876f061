//! A random condition gives the same answer on a server as the same test on the loaded struct.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bigtable_entity::{CellValue, Condition};
use proptest::prelude::*;

use crate::support::*;

on_both_servers!(agrees_with_the_loaded_struct);

#[derive(CellValue, Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Cents(u16);

#[derive(BigtableEntity, Clone, Debug, PartialEq)]
#[bigtable(table = "samples", family = "f")]
#[latest_only]
struct Sample {
    #[row_key]
    id: u8,
    #[bigtable(history)]
    signed: i16,
    maybe: Option<i64>,
    #[bigtable(family = "g", default = five)]
    cents: Cents,
    #[bigtable(family = "g")]
    text: Option<String>,
    flag: bool,
    ratio: f64,
    #[bigtable(codec = UnixMillis)]
    at: SystemTime,
    #[bigtable(codec = Json)]
    list: Option<Vec<u8>>,
    #[bigtable(columns, merge, column = "tag:{}")]
    tags: BTreeSet<u8>,
}

fn five() -> Cents {
    Cents(5)
}

/// Each column's cell as any program might have written it, or none.
fn cells() -> impl Strategy<Value = Vec<Cell>> {
    fn one_of(
        family: &'static str,
        name: &'static str,
        values: Vec<Option<Vec<u8>>>,
    ) -> BoxedStrategy<Option<Cell>> {
        let cell =
            move |value: Option<Vec<u8>>| value.map(|value| Cell::new(family, name, 2000, value));
        prop::sample::select(values).prop_map(cell).boxed()
    }
    fn all<B: AsRef<[u8]>>(values: impl IntoIterator<Item = B>) -> Vec<Option<Vec<u8>>> {
        values.into_iter().map(|value| Some(value.as_ref().into())).collect()
    }
    let or_none = |values: Vec<_>| [values, vec![None]].concat();
    let or_null = |values: Vec<_>| or_none([values, all(["", "null"])].concat());
    let columns = vec![
        one_of("f", "signed", all(SIGNED.map(i16::to_be_bytes))),
        one_of("f", "maybe", or_null(all([-1_i64, 0, 1, i64::MAX].map(i64::to_be_bytes)))),
        one_of("g", "cents", or_none(all([0_u16, 5, 300].map(u16::to_be_bytes)))),
        one_of("g", "text", or_none(all(TEXTS))),
        one_of("f", "flag", all([[0], [1], [0xff]])),
        one_of("f", "ratio", all(RATIOS.map(f64::to_be_bytes))),
        one_of("f", "at", all([-1_i64, 0, 1].map(i64::to_be_bytes))),
        one_of("f", "list", or_null(all(["[]", "[1]", " [ 1 ] "]))),
        one_of("f", "tag:001", or_none(all([""]))),
        one_of("f", "tag:002", or_none(all([""]))),
    ];
    columns.prop_map(|cells| cells.into_iter().flatten().collect())
}

const SIGNED: [i16; 6] = [i16::MIN, -300, -1, 0, 1, i16::MAX];
const TEXTS: [&str; 6] = ["", "a", "a\0", "ab", "b", "null"];
const RATIOS: [f64; 4] = [0.0, -0.0, 1.5, f64::NAN];

#[derive(Clone, Copy, Debug)]
enum Way {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Debug)]
enum Expression {
    Signed(Way, i16),
    Maybe(Way, Option<i64>),
    Cents(Way, u16),
    Text(Way, Option<String>),
    /// In half milliseconds, so that some lie between the stored values.
    At(Way, i8),
    StartsWith(&'static str),
    Flag(bool),
    Ratio(f64),
    List(Option<Vec<u8>>),
    MaybeIsMissing,
    NoTags,
    HasTag(u8),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

fn expression() -> impl Strategy<Value = Expression> {
    use prop::sample::select;
    let way = || select(vec![Way::Eq, Way::Ne, Way::Lt, Way::Le, Way::Gt, Way::Ge]);
    let text = prop::option::weighted(0.9, select(&TEXTS[..]).prop_map(String::from));
    let leaf = prop_oneof![
        2 => (way(), select(&SIGNED[..])).prop_map(|(way, value)| Expression::Signed(way, value)),
        2 => (way(), prop::option::weighted(0.8, -1..2_i64)).prop_map(|(way, value)| Expression::Maybe(way, value)),
        2 => (way(), select(vec![0, 4, 5, 256])).prop_map(|(way, value)| Expression::Cents(way, value)),
        2 => (way(), text).prop_map(|(way, value)| Expression::Text(way, value)),
        2 => (way(), -3..4_i8).prop_map(|(way, value)| Expression::At(way, value)),
        1 => select(&TEXTS[..]).prop_map(Expression::StartsWith),
        1 => prop_oneof![any::<bool>().prop_map(Expression::Flag), select(&RATIOS[..]).prop_map(Expression::Ratio)],
        1 => select(vec![None, Some(vec![]), Some(vec![1])]).prop_map(Expression::List),
        2 => prop_oneof![Just(Expression::MaybeIsMissing), Just(Expression::NoTags), (1..3_u8).prop_map(Expression::HasTag)],
    ];
    leaf.prop_recursive(3, 8, 2, |inner| {
        let pair = || (inner.clone().prop_map(Box::new), inner.clone().prop_map(Box::new));
        prop_oneof![
            1 => inner.clone().prop_map(|inner| Expression::Not(Box::new(inner))),
            2 => pair().prop_map(|(a, b)| Expression::And(a, b)),
            2 => pair().prop_map(|(a, b)| Expression::Or(a, b)),
        ]
    })
}

fn half_millis(count: i8) -> SystemTime {
    let distance = Duration::from_micros(500 * u64::from(count.unsigned_abs()));
    if count < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
}

macro_rules! compare {
    ($field:expr, $way:expr, $value:expr) => {
        match $way {
            Way::Eq => $field.eq($value),
            Way::Ne => $field.ne($value),
            Way::Lt => $field.lt($value),
            Way::Le => $field.le($value),
            Way::Gt => $field.gt($value),
            Way::Ge => $field.ge($value),
        }
    };
}

/// An ordered test on `None` is false.
fn compares<T: PartialOrd>(loaded: Option<T>, way: Way, value: Option<T>) -> bool {
    let is_ordered = !matches!(way, Way::Eq | Way::Ne);
    !(is_ordered && (loaded.is_none() || value.is_none())) && compare!(loaded, way, &value)
}

impl Expression {
    fn condition(&self) -> Condition<Sample> {
        match self.clone() {
            Self::Signed(way, value) => compare!(Sample::SIGNED, way, value),
            Self::Maybe(way, value) => compare!(Sample::MAYBE, way, value),
            Self::Cents(way, value) => compare!(Sample::CENTS, way, Cents(value)),
            Self::Text(way, value) => compare!(Sample::TEXT, way, value),
            Self::At(way, value) => compare!(Sample::AT, way, half_millis(value)),
            Self::StartsWith(prefix) => Sample::TEXT.starts_with(prefix),
            Self::Flag(flag) => Sample::FLAG.eq(flag),
            Self::Ratio(ratio) => Sample::RATIO.eq(ratio),
            Self::List(list) => Sample::LIST.eq(list),
            Self::MaybeIsMissing => Sample::MAYBE.missing(),
            Self::NoTags => Sample::TAGS.missing(),
            Self::HasTag(tag) => Sample::TAGS.has_entry(tag),
            Self::Not(inner) => !inner.condition(),
            Self::And(a, b) => a.condition().and(b.condition()),
            Self::Or(a, b) => a.condition().or(b.condition()),
        }
    }

    fn holds(&self, sample: &Sample) -> bool {
        match self.clone() {
            Self::Signed(way, value) => compares(Some(sample.signed), way, Some(value)),
            Self::Maybe(way, value) => compares(sample.maybe, way, value),
            Self::Cents(way, value) => compares(Some(sample.cents), way, Some(Cents(value))),
            Self::Text(way, value) => compares(sample.text.clone(), way, value),
            Self::At(way, value) => compares(Some(sample.at), way, Some(half_millis(value))),
            Self::StartsWith(prefix) => {
                sample.text.as_ref().is_some_and(|text| text.starts_with(prefix))
            }
            Self::Flag(flag) => sample.flag == flag,
            Self::Ratio(ratio) => sample.ratio == ratio,
            Self::List(list) => sample.list == list,
            Self::MaybeIsMissing => sample.maybe.is_none(),
            Self::NoTags => sample.tags.is_empty(),
            Self::HasTag(tag) => sample.tags.contains(&tag),
            Self::Not(inner) => !inner.holds(sample),
            Self::And(a, b) => a.holds(sample) && b.holds(sample),
            Self::Or(a, b) => a.holds(sample) || b.holds(sample),
        }
    }
}

async fn agrees_with_the_loaded_struct(server: &TestServer) -> Outcome {
    const ROWS: u8 = 24;
    let client = ready::<Sample>(server).await?;
    for (id, cells) in (0..).zip(samples(ROWS.into(), cells())) {
        // An older version, which no test may see.
        server.put("samples", Sample::row_key(id)?, Cell::new("f", "signed", 1000, [0, 1])).await?;
        for cell in cells {
            server.put("samples", Sample::row_key(id)?, cell).await?;
        }
    }
    let loaded = collect(Sample::scan(&client)).await?;
    assert_eq!(loaded.len(), usize::from(ROWS));

    let mut seen = BTreeSet::new();
    check(400, (expression(), 0..ROWS), async |(expression, id)| {
        // Neither write changes what loads.
        let sample = &loaded[usize::from(id)];
        let update = || Sample::update(id).when(expression.condition());
        let applied = update().set(Sample::SIGNED, sample.signed).apply(&client).await;
        let upserted = update().set(Sample::SIGNED, sample.signed).set(Sample::FLAG, sample.flag);
        let upserted = upserted
            .set(Sample::RATIO, sample.ratio)
            .set(Sample::AT, sample.at)
            .upsert(&client)
            .await;
        let expected = if expression.holds(sample) { Ok(()) } else { Err(ErrorKind::Conflict) };
        assert_eq!(
            [applied, upserted].map(|outcome| outcome.map_err(|error| error.kind())),
            [expected; 2]
        );

        // `keys` has no values to test again, so it shows what the server made of the filter.
        let expected: Vec<_> =
            loaded.iter().filter(|row| expression.holds(row)).map(|row| row.id).collect();
        let kept = keys_of(Sample::scan(&client).filter(expression.condition()).keys()).await;
        seen.insert((expression.holds(sample), kept.is_ok()));
        match kept {
            Ok(kept) => assert_eq!(kept, expected),
            refused => drop(fails(
                refused,
                ErrorKind::InvalidInput,
                &["`Sample::list` cannot filter a scan"],
            )),
        }
        Ok(())
    })
    .await?;
    assert_eq!(seen.len(), 4, "some outcome was never reached");
    Ok(())
}
