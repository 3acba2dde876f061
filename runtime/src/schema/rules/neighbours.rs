//! The rules for columns that share a family. A problem is laid on the later of two fields.

use super::problem::{Culprit, Problem, Text};
use super::{Entity, first_of};
use crate::schema::description::{Holds, agree_at_start};
use crate::schema::node::Node;

pub(super) const fn problem(entity: &Entity, node: &Node) -> Option<Problem> {
    let mut nodes = entity.nodes;
    while let [earlier, later @ ..] = nodes
        && earlier.column < node.column
    {
        // Most pairs are plain cells with different names, and every step here costs compile time.
        let is_plain_pair =
            earlier.name_hash != node.name_hash && earlier.is_plain && node.is_plain;
        if !is_plain_pair && earlier.family_hash == node.family_hash && earlier.is_column() {
            first_of!(
                check_family_is_shared(entity, earlier, node),
                check_sums_are_alone(entity, earlier, node),
                check_names_differ(entity, earlier, node),
            );
        }
        nodes = later;
    }
    None
}

const fn check_family_is_shared(entity: &Entity, earlier: &Node, node: &Node) -> Option<Problem> {
    let (map, other) = match (earlier.owns_family(), node.owns_family()) {
        (true, _) => (earlier, node),
        (_, true) => (node, earlier),
        _ => return None,
    };
    let (map, other) = (Text::path(entity.nodes, map), Text::path(entity.nodes, other));
    let pieces = [
        "the map `",
        map.as_str(),
        "` owns the whole family `",
        node.family,
        "`, which each save deletes; give it, or `",
        other.as_str(),
        "`, another `family`, or mark the map `merge`",
    ];
    Some(Problem::new(Culprit::Family, &pieces))
}

const fn check_sums_are_alone(entity: &Entity, earlier: &Node, node: &Node) -> Option<Problem> {
    let (sum, other) = match (earlier.is_sum(), node.is_sum()) {
        (true, false) => (earlier, node),
        (false, true) => (node, earlier),
        _ => return None,
    };
    let (sum, other) = (Text::path(entity.nodes, sum), Text::path(entity.nodes, other));
    let pieces = [
        "`",
        sum.as_str(),
        "` is a sum, so `",
        node.family,
        "` is an aggregate family and cannot also hold `",
        other.as_str(),
        "`; give the sums a `family` of their own",
    ];
    Some(Problem::new(Culprit::Family, &pieces))
}

const fn check_names_differ(entity: &Entity, earlier: &Node, node: &Node) -> Option<Problem> {
    let (path, other) = (Text::path(entity.nodes, node), Text::path(entity.nodes, earlier));
    let (name, other_name) =
        (Text::column(entity.nodes, node), Text::column(entity.nodes, earlier));
    let pieces: &[&str] = match (&earlier.member.holds, &node.member.holds) {
        (Holds::Cell { .. }, Holds::Cell { .. }) if earlier.name_hash == node.name_hash => &[
            "`",
            other.as_str(),
            "` is already stored in `",
            node.family,
            ":",
            name.as_str(),
            "`, and `",
            path.as_str(),
            "` would be too; give one of them another `column`, or its group a `prefix`",
        ],
        (Holds::Map { suffix: a, .. }, Holds::Map { suffix: b, .. })
            if agree_at_start(name.as_str().as_bytes(), other_name.as_str().as_bytes())
                && agree_at_end(a.as_bytes(), b.as_bytes()) =>
        {
            &[
                "a column of the family `",
                node.family,
                "` could be an entry of both `",
                other.as_str(),
                "` and `",
                path.as_str(),
                "`; start their names differently, as in `column = \"a:{}\"` and `\"b:{}\"`",
            ]
        }
        _ => return None,
    };
    Some(Problem::new(Culprit::Name, pieces))
}

/// Whether either ends with the other.
const fn agree_at_end(a: &[u8], b: &[u8]) -> bool {
    let shorter = if a.len() < b.len() { a.len() } else { b.len() };
    agree_at_start(a.split_at(a.len() - shorter).1, b.split_at(b.len() - shorter).1)
}
