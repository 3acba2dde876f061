//! A compile error's message, built in a constant.

use crate::schema::node::Node;

const LONGEST_MESSAGE: usize = 768;
/// A name is cut here, which leaves room for the rest of any message.
const LONGEST_NAME: usize = 100;

/// The user's token that a problem is laid on, if the field has one of that sort.
#[derive(Clone, Copy)]
pub enum Culprit {
    /// `column = "…"` or `prefix = "…"`.
    Name,
    Family,
    /// What gives the field its role or strategy, such as `counter`.
    Attribute,
    Field,
}

pub struct Problem {
    culprit: Culprit,
    message: Text,
}

/// Stops the build at the caller, if there is a problem and it is this `culprit`'s. `None` takes
/// any.
#[track_caller]
pub const fn refuse(problem: &Option<Problem>, culprit: Option<Culprit>) {
    let Some(problem) = problem else { return };
    if let Some(culprit) = culprit
        && culprit as u8 != problem.culprit as u8
    {
        return;
    }
    panic!("{}", problem.message.as_str());
}

impl Problem {
    /// Joins the pieces of a message.
    pub(super) const fn new(culprit: Culprit, mut pieces: &[&str]) -> Self {
        let mut message = Text::EMPTY;
        while let [piece, later @ ..] = pieces {
            message.push(piece, LONGEST_MESSAGE);
            pieces = later;
        }
        Self { culprit, message }
    }
}

pub(super) struct Text {
    bytes: [u8; LONGEST_MESSAGE],
    length: usize,
}

impl Text {
    const EMPTY: Self = Self { bytes: [0; LONGEST_MESSAGE], length: 0 };

    /// A field's path within its entity, as in `home.city`.
    pub const fn path(nodes: &[Node], node: &Node) -> Self {
        let mut path = Self::EMPTY;
        if let Some(parent) = node.parent {
            path = Self::path(nodes, &nodes[parent]);
            path.push(".", LONGEST_NAME);
        }
        path.push(node.member.name, LONGEST_NAME);
        path
    }

    /// A column's name, or the start of a map's.
    pub const fn column(nodes: &[Node], node: &Node) -> Self {
        let mut name = match node.parent {
            Some(parent) if node.takes_prefixes() => Self::column(nodes, &nodes[parent]),
            _ => Self::EMPTY,
        };
        name.push(node.own_name(), LONGEST_NAME);
        name
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }

    /// Adds as much of `text` as keeps the whole within `limit` bytes.
    const fn push(&mut self, text: &str, limit: usize) {
        let room = limit - self.length;
        let kept = text.as_bytes().split_at(text.floor_char_boundary(room)).0;
        let unused = self.bytes.split_at_mut(self.length).1;
        unused.split_at_mut(kept.len()).0.copy_from_slice(kept);
        self.length += kept.len();
    }
}
