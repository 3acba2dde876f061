//! The rules that depend on a field's type, or relate one column to another.
//!
//! A derive sees only its own struct, and a group's columns may come from another crate. So these
//! run in constants that the derive emits, and a broken rule is a compile error on the user's token.

mod alone;
mod neighbours;
mod problem;

use problem::Problem;
pub use problem::{Culprit, refuse};

use super::description::{Description, Role, TimeRole};
use super::node::{self, Node};
use crate::key::Width;

/// Gives the first problem that one of these expressions finds.
macro_rules! first_of {
    ($($problem:expr),* $(,)?) => {{
        $(if let Some(problem) = $problem {
            return Some(problem);
        })*
    }};
}
use first_of;

/// Gives the first node that meets a test. Constants have no iterators yet.
macro_rules! find {
    ($nodes:expr, |$node:ident| $test:expr) => {{
        let mut nodes: &[Node] = $nodes;
        loop {
            let [$node, later @ ..] = nodes else { break None };
            if $test && $node.is_column() {
                break Some($node);
            }
            nodes = later;
        }
    }};
}
use find;

/// An entity's fields, with room for `N`.
pub struct CheckedColumns<const N: usize> {
    description: &'static Description,
    nodes: [Node; N],
    length: usize,
}

/// What a rule can see.
struct Entity<'a> {
    description: &'a Description,
    nodes: &'a [Node],
}

impl<const N: usize> CheckedColumns<N> {
    pub const fn new(description: &'static Description) -> Self {
        let (mut nodes, length) = ([Node::EMPTY; N], description.node_count());
        assert!(length <= N, "this generic entity has too many columns; remove its parameters");
        node::flatten(description, &mut nodes);
        Self { description, nodes, length }
    }

    const fn nodes(&self) -> &[Node] {
        self.nodes.split_at(self.length).0
    }

    /// The first problem with the columns of the entity's own field at `place`.
    pub const fn member_problem(&self, place: usize) -> Option<Problem> {
        let entity = Entity { description: self.description, nodes: self.nodes() };
        // A field's node comes no earlier than its place.
        let mut nodes = entity.nodes.split_at(place).1;
        while let [node, later @ ..] = nodes
            && node.top <= place
        {
            if node.top == place && node.is_column() {
                first_of!(alone::problem(&entity, node), neighbours::problem(&entity, node));
            }
            nodes = later;
        }
        None
    }

    pub const fn key_problem(&self) -> Option<Problem> {
        let (mut parts, mut rest) = (self.description.key.parts, None);
        while let [part, later @ ..] = parts {
            let is_separated = match part.then.as_bytes() {
                [] => later.is_empty(),
                [first, ..] => first.is_ascii_punctuation(),
            };
            let pieces: &[&str] = match (rest, part.shape.width) {
                (Some(rest), Width::Variable | Width::Rest) => &[
                    "`{",
                    rest,
                    ":rest}` takes all that the later parts leave, so they need fixed widths, and `",
                    part.field,
                    "` has none; move it before `",
                    rest,
                    "`, or remove `:rest`",
                ],
                (None, Width::Variable) if !is_separated => &[
                    "`{",
                    part.field,
                    "}` has no fixed width, so the text after it must start with \
                    punctuation that marks its end; put `#` between it and what follows",
                ],
                _ => &[],
            };
            if !pieces.is_empty() {
                return Some(Problem::new(Culprit::Field, pieces));
            }
            if matches!(part.shape.width, Width::Rest) {
                rest = Some(part.field);
            }
            parts = later;
        }
        None
    }

    /// The problem with the `gc(…)` rule at `place`.
    pub const fn rule_problem(&self, place: usize) -> Option<Problem> {
        self.unused_family(self.description.retention[place].family, "its `gc(…)` rule")
    }

    /// The problem with the `event_time` or `expires_at` field itself.
    pub const fn dating_problem(&self) -> Option<Problem> {
        let Some(dating) = self.description.dated_by else { return None };
        if let Some(family) = dating.family {
            first_of!(self.unused_family(family, "`(family = …)`"));
        }
        let nodes = self.nodes();
        let is_always_dated =
            find!(nodes, |node| node.is_governed && node.is_required() && node.optional_depth == 0)
                .is_some()
                || find!(nodes, |node| !node.is_governed
                    && (node.role.is_writable() || !node::has_writable(nodes)))
                .is_none();
        let dates_revision =
            find!(nodes, |node| node.is_governed && matches!(node.role, Role::Revision)).is_some();
        let message = match (dating.role, dating.is_optional) {
            (TimeRole::EventTime, true) => "every event has a time; take the `Option` away",
            (TimeRole::ExpiresAt, _) if dates_revision && !is_always_dated => {
                "the revision would expire while the entity lasts, and then let a stale save through; \
                 move it to a family that this field does not date"
            }
            (TimeRole::ExpiresAt, false) if !is_always_dated => {
                "this entity can exist with no cell that has a deadline; make this field an `Option`"
            }
            _ => return None,
        };
        Some(Problem::new(Culprit::Field, &[message]))
    }

    const fn unused_family(&self, family: &str, culprit: &str) -> Option<Problem> {
        let hash = node::hash_name(family);
        if find!(self.nodes(), |node| node.family_hash == hash).is_some() {
            return None;
        }
        let pieces = [
            "no field is stored in the family `",
            family,
            "`; correct the name, or remove ",
            culprit,
        ];
        Some(Problem::new(Culprit::Family, &pieces))
    }
}
