//! For random layouts and separators, a range holds exactly the keys that Rust's order of tuples
//! puts in it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::key::form::Natural;
use crate::key::{KeyTemplate, KeyWriter, part, rest_part};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Text,
    Rest,
    Signed,
    Raw,
}

/// A value for a part of any kind.
type Value = (Vec<u8>, i8, [u8; 1]);

/// Bytes on both sides of each separator, and the separators themselves.
fn values(count: impl Into<prop::collection::SizeRange>) -> impl Strategy<Value = Vec<Value>> {
    let byte = || select(&b"\0 #-1:a~\xff"[..]);
    let text = (select(vec![0, 0, 0, MOST_EXACT_BYTES - 1]), vec(byte(), 0..3))
        .prop_map(|(padding, text)| [vec![b'0'; padding], text].concat());
    vec((text, -1..2_i8, [byte()]), count)
}

/// The kinds and literals of a layout that the derive would accept.
fn layouts() -> impl Strategy<Value = (&'static str, Vec<(Kind, &'static str)>)> {
    let kind = select(vec![Kind::Text, Kind::Text, Kind::Rest, Kind::Signed, Kind::Raw]);
    let literal = select(vec!["", "#", ":", "~", "-", "::", ":a#", "a"]);
    let parts = vec((kind, literal), 1..4).prop_filter("the derive would refuse it", |parts| {
        parts.iter().enumerate().all(|(index, (kind, then))| match kind {
            Kind::Text if then.is_empty() => index + 1 == parts.len(),
            Kind::Text => *then != "a",
            Kind::Rest => {
                parts[index + 1..].iter().all(|(kind, _)| matches!(kind, Kind::Signed | Kind::Raw))
            }
            Kind::Signed | Kind::Raw => true,
        })
    });
    (select(vec!["", "k", "k:"]), parts)
}

fn layout(leading: &'static str, parts: &[(Kind, &'static str)]) -> Layout {
    let parts = parts.iter().map(|&(kind, then)| match kind {
        Kind::Text => part::<Vec<u8>, Natural>().in_key("", then),
        Kind::Rest => rest_part(part::<Vec<u8>, Natural>()).in_key("", then),
        Kind::Signed => part::<i8, Natural>().in_key("", then),
        Kind::Raw => part::<[u8; 1], Natural>().in_key("", then),
    });
    Layout::new("", &KeyTemplate { leading, parts: parts.collect::<Vec<_>>().leak() })
}

fn write(kinds: &[Kind], values: &[Value], writer: &mut KeyWriter<'_>) {
    for (kind, (text, signed, raw)) in kinds.iter().zip(values) {
        match kind {
            Kind::Text | Kind::Rest => writer.part(&part::<Vec<u8>, Natural>(), text),
            Kind::Signed => writer.part(&part::<i8, Natural>(), signed),
            Kind::Raw => writer.part(&part::<[u8; 1], Natural>(), raw),
        }
    }
}

/// Compares a key's first parts with a bound's, as tuples of their own types.
fn compare(kinds: &[Kind], key: &[Value], bound: &[Value]) -> Ordering {
    let orders = kinds.iter().zip(key.iter().zip(bound)).map(|(kind, (a, b))| match kind {
        Kind::Text | Kind::Rest => a.0.cmp(&b.0),
        Kind::Signed => a.1.cmp(&b.1),
        Kind::Raw => a.2.cmp(&b.2),
    });
    orders.fold(Ordering::Equal, Ordering::then)
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_range_holds_exactly_its_tuples(
        (leading, parts) in layouts(),
        bound in values(1..4),
        side in select(vec![Side::Above, Side::Below, Side::Neither]),
        is_inclusive in any::<bool>(),
        keys in vec((values(3), 0..4_usize), 20),
    ) {
        let (layout, kinds) = (layout(leading, &parts), parts.iter().map(|(kind, _)| *kind).collect::<Vec<_>>());
        let Ok(bytes) = layout.first_parts(|writer| write(&kinds, &bound, writer)) else { return Ok(()) };
        let edges = Edges { all: vec![Edge::new(bytes, side, is_inclusive)] };
        let stored = edges.keys(&layout).unwrap();

        for (mut key, shared) in keys {
            // Most keys agree with the bound in some of their first parts.
            key.iter_mut().zip(&bound).take(shared).for_each(|(part, bound)| part.clone_from(bound));
            let mut bytes = Vec::new();
            if layout.append(&mut bytes, |writer| write(&kinds, &key, writer)).is_err() {
                continue;
            }
            let expected = match compare(&kinds, &key, &bound) {
                Ordering::Equal => is_inclusive,
                Ordering::Greater => side == Side::Above,
                Ordering::Less => side == Side::Below,
            };
            let split = layout.split(&bytes).unwrap();
            let is_held = stored.contains(&bytes) && (!edges.need_testing(&layout) || edges.keep(&split));
            prop_assert_eq!(is_held, expected, "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn a_long_bound_takes_few_ranges() {
    let layout = layout("", &[(Kind::Text, "~"), (Kind::Signed, "")]);
    let edges = Edges { all: vec![Edge::new(vec![vec![b'a'; 4000]], Side::Below, false)] };
    assert!(edges.keys(&layout).unwrap().ranges().len() <= MOST_EXACT_BYTES + 1);
}
