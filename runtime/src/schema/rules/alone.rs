//! The rules for one column, given what its entity declares.

use super::problem::{Culprit, Problem, Text};
use super::{Entity, find, first_of};
use crate::schema::description::{Holds, Presence, Role, TimeRole, Versions};
use crate::schema::node::{Node, has_writable};

pub(super) const fn problem(entity: &Entity, node: &Node) -> Option<Problem> {
    first_of!(
        check_family(entity, node),
        check_event_time(entity, node),
        check_deadline(entity, node),
        check_optional_group(entity, node),
        check_presence(entity, node),
        check_age(entity, node),
        check_counter_is_bounded(entity, node),
    );
    None
}

/// A problem whose message starts with the field's path.
const fn about(
    entity: &Entity,
    node: &Node,
    culprit: Culprit,
    what: &str,
    fix: &str,
) -> Option<Problem> {
    let path = Text::path(entity.nodes, node);
    Some(Problem::new(culprit, &["`", path.as_str(), "` ", what, "; ", fix]))
}

const fn check_family(entity: &Entity, node: &Node) -> Option<Problem> {
    if !node.family.is_empty() {
        return None;
    }
    let fix =
        "add `#[bigtable(family = \"…\")]` to the entity, or to the field that holds the group";
    about(entity, node, Culprit::Field, "has no column family", fix)
}

/// The newest event must win as a whole, and only a cell can hide an older one.
const fn check_event_time(entity: &Entity, node: &Node) -> Option<Problem> {
    let Some(dating) = entity.description.dated_by else { return None };
    if !matches!(dating.role, TimeRole::EventTime) || !node.role.is_writable() {
        return None;
    }
    let is_optional = matches!(node.member.holds, Holds::Cell { presence: Presence::Optional, .. });
    let (culprit, what, fix) = if matches!(node.role, Role::Revision) {
        (
            Culprit::Attribute,
            "is a revision, and under `event_time` the newest event wins without one",
            "remove one of them",
        )
    } else if node.is_map() {
        (
            Culprit::Field,
            "is a map, and under `event_time` a late event would bring back a removed entry",
            "store it in one cell with `codec = Json`, or make it `read_only`",
        )
    } else if is_optional || node.optional_depth > 0 {
        (
            Culprit::Field,
            "is optional, and under `event_time` a `None` leaves no mark against a late event",
            "store a value that means \"none\", or make it `read_only`",
        )
    } else if matches!(node.versions(), Versions::TimestampZero) {
        (
            Culprit::Attribute,
            "is at timestamp 0, and `event_time` dates every cell",
            "remove `timestamp_zero`",
        )
    } else {
        return None;
    };
    about(entity, node, culprit, what, fix)
}

const fn check_deadline(entity: &Entity, node: &Node) -> Option<Problem> {
    let what = match (node.is_governed, node.role, node.versions()) {
        (true, Role::Counter | Role::Sum, _) => {
            "is a counter, whose timestamp cannot be a deadline for `expires_at`"
        }
        (true, _, Versions::History) => {
            "keeps history, and under `expires_at` a cell with a later deadline would hide newer ones"
        }
        (true, _, Versions::TimestampZero) => {
            "is at timestamp 0, so under `expires_at` it would be gone at once"
        }
        _ => return None,
    };
    let fix = "move it to another family and name the expiring one with `expires_at(family = \"…\")`, or store it as a `#[latest_only]` field";
    about(entity, node, Culprit::Attribute, what, fix)
}

/// `None` must be able to remove every cell of the group.
const fn check_optional_group(entity: &Entity, node: &Node) -> Option<Problem> {
    if node.optional_depth == 0 || is_in_read_only_option(entity, node) {
        return None;
    }
    let (what, fix) = match (node.role, node.versions()) {
        (Role::Saved, Versions::History) => (
            "keeps history, which an `Option` of its group cannot",
            "mark the field that holds the group `#[latest_only]` and remove any `history`, or take the `Option` away",
        ),
        (Role::Saved, _) if node.owns_family() || !node.is_map() => return None,
        _ => (
            "is not removed by a save, so an `Option` of its group could not be set to `None`",
            "move it out of the group, or take the `Option` away",
        ),
    };
    about(entity, node, Culprit::Field, what, fix)
}

/// Whether every `Option` of a group around the node is itself only read.
const fn is_in_read_only_option(entity: &Entity, node: &Node) -> bool {
    let Some(parent) = node.parent else { return true };
    let parent = &entity.nodes[parent];
    (!parent.is_optional_group() || matches!(parent.role, Role::ReadOnly))
        && is_in_read_only_option(entity, parent)
}

const fn check_presence(entity: &Entity, node: &Node) -> Option<Problem> {
    let Holds::Cell { presence, .. } = node.member.holds else { return None };
    let (what, fix) = match (presence, node.role, node.versions()) {
        (Presence::Optional, _, Versions::History) => (
            "is an `Option`, which cannot keep history: `None` could only erase the history, or let an old value come back",
            "mark the field `#[latest_only]`, or take the `Option` away",
        ),
        (Presence::Required, Role::ReadOnly, _)
            if node.optional_depth == 0 && has_writable(entity.nodes) =>
        {
            (
                "is `read_only` beside writable fields, so a saved entity would not load until another writer sets it",
                "make it an `Option`, or add `#[bigtable(default)]`",
            )
        }
        _ => return None,
    };
    about(entity, node, Culprit::Field, what, fix)
}

const fn check_age(entity: &Entity, node: &Node) -> Option<Problem> {
    let what = match (node.role, node.versions()) {
        _ if node.is_governed => return None,
        _ if node.is_sum() => {
            "is a sum under `max_age`, and its cell at timestamp 0 would be collected at once"
        }
        (_, Versions::TimestampZero) => {
            "has `timestamp_zero` under `max_age`, and a cell at timestamp 0 would be collected at once"
        }
        (Role::Counter, _) => {
            "is a counter under `max_age`, and would start again whenever collection ran"
        }
        (Role::Revision, _) => {
            "is a revision under `max_age`, and once expired would let a stale save through"
        }
        _ => return None,
    };
    match entity.description.rule_for(node.family) {
        Some(rule) if rule.max_age_millis.is_some() => about(
            entity,
            node,
            Culprit::Attribute,
            what,
            "move the field to a family with no age rule",
        ),
        _ => None,
    }
}

const fn check_counter_is_bounded(entity: &Entity, node: &Node) -> Option<Problem> {
    if !matches!(node.role, Role::Counter) || entity.description.rule_for(node.family).is_some() {
        return None;
    }
    const NEEDS_LIMIT: &str =
        "each increment adds a version, so a counter's family needs a limit; ";
    // The limit would cut the history of the counter's neighbours too.
    let keeps_history = find!(entity.nodes, |other| {
        other.family_hash == node.family_hash && matches!(other.versions(), Versions::History)
    });
    Some(match keeps_history {
        None => Problem::new(
            Culprit::Attribute,
            &[
                NEEDS_LIMIT,
                "add `#[bigtable(gc(family = \"",
                node.family,
                "\", max_versions = 1))]` to the entity",
            ],
        ),
        Some(other) => Problem::new(
            Culprit::Attribute,
            &[
                NEEDS_LIMIT,
                "since `",
                Text::path(entity.nodes, other).as_str(),
                "` keeps history here, give the counter `family = \"counts\"`, and add \
                 `#[bigtable(gc(family = \"counts\", max_versions = 1))]` to the entity",
            ],
        ),
    })
}
