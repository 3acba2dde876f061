//! What the derive says about an entity.

use crate::key::{KeyTemplate, Shape};

pub struct Description {
    pub entity: &'static str,
    pub table: &'static str,
    pub key: KeyTemplate,
    pub members: &'static [Member],
    pub retention: &'static [Retention],
    pub dated_by: Option<DatingField>,
}

/// A stored field. What it leaves open comes from the field that holds its group.
pub struct Member {
    pub(super) name: &'static str,
    pub(super) family: Option<&'static str>,
    pub(super) role: Role,
    pub(super) versions: Option<Versions>,
    pub(super) holds: Holds,
}

pub enum Holds {
    Cell {
        qualifier: &'static str,
        presence: Presence,
    },
    /// A column for each entry, named `{prefix}{key}{suffix}`.
    Map {
        prefix: &'static str,
        suffix: &'static str,
        keys: Shape,
        merges: bool,
    },
    Group {
        prefix: &'static str,
        is_optional: bool,
        members: &'static [Member],
    },
}

/// What a field is when its column has no cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    Defaulted,
}

/// What changes a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Saves and updates.
    Saved,
    /// Every checked write.
    Revision,
    /// `increment`.
    Counter,
    /// An update's `add`.
    Sum,
    /// Another program.
    ReadOnly,
}

/// What a write does with a column's earlier cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Versions {
    Latest,
    TimestampZero,
    History,
}

#[derive(Clone, Copy)]
pub struct Retention {
    pub family: &'static str,
    pub max_versions: Option<i32>,
    pub max_age_millis: Option<i64>,
}

/// What a time field means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeRole {
    WrittenAt,
    EventTime,
    ExpiresAt,
}

/// The `event_time` or `expires_at` field.
#[derive(Clone, Copy)]
pub struct DatingField {
    pub(crate) role: TimeRole,
    pub(crate) is_optional: bool,
    /// The one family that `expires_at` governs, if it names one.
    pub(crate) family: Option<&'static str>,
}

impl Description {
    /// For a derive that failed.
    pub const EMPTY: Self = Self {
        entity: "",
        table: "",
        key: KeyTemplate { leading: "", parts: &[] },
        members: &[],
        retention: &[],
        dated_by: None,
    };

    /// How many stored fields it has, counting both groups and their fields.
    pub const fn node_count(&self) -> usize {
        count(self.members, 1)
    }

    pub(super) const fn rule_for(&self, family: &str) -> Option<&Retention> {
        let mut rules = self.retention;
        while let [rule, later @ ..] = rules {
            if is_same(rule.family, family) {
                return Some(rule);
            }
            rules = later;
        }
        None
    }
}

impl Holds {
    pub const fn member(
        self,
        name: &'static str,
        family: Option<&'static str>,
        role: Role,
        versions: Option<Versions>,
    ) -> Member {
        Member { name, family, role, versions, holds: self }
    }

    pub(super) const fn column_count(&self) -> usize {
        if let Self::Group { members, .. } = self { column_count(members) } else { 1 }
    }
}

impl Role {
    /// Whether a write of the whole entity stores it.
    pub(crate) const fn is_writable(self) -> bool {
        matches!(self, Self::Saved | Self::Revision)
    }
}

pub(crate) const fn column_count(members: &[Member]) -> usize {
    count(members, 0)
}

const fn count(mut members: &[Member], each_group: usize) -> usize {
    let mut total = 0;
    while let [member, later @ ..] = members {
        total += match member.holds {
            Holds::Group { members, .. } => each_group + count(members, each_group),
            _ => 1,
        };
        members = later;
    }
    total
}

/// `==`, which constants cannot use yet.
pub(super) const fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && agree_at_start(a.as_bytes(), b.as_bytes())
}

/// Whether either starts with the other.
pub(super) const fn agree_at_start(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([first_a, rest_a @ ..], [first_b, rest_b @ ..]) = (a, b) {
        if *first_a != *first_b {
            return false;
        }
        (a, b) = (rest_a, rest_b);
    }
    true
}
