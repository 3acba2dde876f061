//! One column or map of an entity: where it is, how it is written and dated, and how long it lives.

use std::borrow::Cow;
use std::fmt;

use super::description::{Description, Holds, Presence, Role, Versions};
use super::node::Node;
use crate::byte_set::ByteSet;
use crate::encoded::{ColumnName, Deletion, Quoted, RawCell, Replacement};
use crate::key::Shape;
use crate::proto::TimestampRange;
use crate::time::Timestamp;
use crate::{CodecError, Error};

pub(crate) struct Column {
    pub index: usize,
    /// As in `User::home.city`.
    path: String,
    pub family: &'static str,
    pub storage: Storage,
    pub role: Role,
    pub dating: Dating,
    pub lifetime: Lifetime,
    /// Whether its family is an aggregate one.
    pub is_sum: bool,
    /// How many `Option`s of groups hold it.
    pub optional_depth: usize,
    /// For a map, this holds the family alone.
    pub name: ColumnName,
    /// Deletes the column over all time, or a map's family.
    pub delete_all: Deletion,
    /// How a new value is written, unless the column keeps its history.
    pub replacement: Option<Replacement>,
}

pub(crate) enum Storage {
    Cell { qualifier: Vec<u8>, presence: Presence },
    Map(Entries),
}

/// The columns of a map.
pub(crate) struct Entries {
    pub prefix: Vec<u8>,
    pub suffix: &'static [u8],
    pub keys: Shape,
    /// Whether a save removes no entry.
    pub merges: bool,
    /// The names that fit the map's, but belong to the entity's other fields.
    pub taken: Vec<Vec<u8>>,
}

/// Where a new cell's timestamp comes from, unless the write gives an event's time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dating {
    /// The client's clock. Older and newer cells alike are deleted first.
    Client,
    /// The server's clock, so that versions follow the order of arrival. Nothing is deleted.
    Server,
    Zero,
    /// The entity's `expires_at`.
    Deadline,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    Unlimited,
    MaxAge {
        millis: i64,
    },
    /// A cell is gone from its timestamp on.
    UntilTimestamp,
}

impl Lifetime {
    /// The earliest timestamp that is not gone by `now`, if any is.
    #[inline]
    pub fn oldest_live(self, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Unlimited => None,
            Self::MaxAge { millis } => Timestamp::from_micros(now.micros() - millis * 1000),
            Self::UntilTimestamp => Some(now.next()),
        }
    }

    /// Whether a cell can still be there when one of the `other` lifetime, written with it, is gone.
    pub fn outlasts(self, other: Self) -> bool {
        match (self, other) {
            (Self::MaxAge { millis }, Self::MaxAge { millis: other }) => millis > other,
            _ => self != other && other != Self::Unlimited,
        }
    }
}

impl Column {
    pub(super) fn new(description: &Description, nodes: &[Node], node: &Node) -> Self {
        let (family, name) = (node.family, whole_name(nodes, node));
        let storage = match node.member.holds {
            Holds::Map { suffix, keys, merges, .. } => {
                let mut entries = Entries {
                    prefix: name,
                    suffix: suffix.as_bytes(),
                    keys,
                    merges,
                    taken: Vec::new(),
                };
                let cells = nodes.iter().filter(|other| other.is_column() && !other.is_map());
                let names = cells
                    .filter(|other| other.family == family)
                    .map(|other| whole_name(nodes, other));
                entries.taken = names.filter(|name| entries.key_in(name).is_some()).collect();
                Storage::Map(entries)
            }
            Holds::Cell { presence, .. } => Storage::Cell { qualifier: name, presence },
            Holds::Group { .. } => unreachable!("a group is not a column"),
        };
        let (dating, lifetime) = (dating(node), lifetime(description, node));
        let delete = |range| match &storage {
            Storage::Cell { qualifier, .. } => Deletion::column(family, qualifier, range),
            Storage::Map(_) => Deletion::family(family),
        };
        let start_timestamp_micros = Timestamp::EARLIEST.micros();
        let dated = TimestampRange { start_timestamp_micros, end_timestamp_micros: 0 };
        let name = || ColumnName::new(family, storage.qualifier().unwrap_or_default());
        let replacement = |range| Some(Replacement::new(delete(range), name()));
        let fields: Vec<_> = lineage(nodes, node).map(|node| node.member.name).collect();
        Self {
            index: node.column,
            path: format!("{}::{}", description.entity, fields.join(".")),
            family,
            role: node.role,
            dating,
            lifetime,
            is_sum: node.is_sum(),
            optional_depth: node.optional_depth,
            name: name(),
            delete_all: delete(None),
            replacement: match dating {
                Dating::Client | Dating::Deadline => replacement(None),
                Dating::Zero => replacement(Some(dated)),
                Dating::Server => None,
            },
            storage,
        }
    }

    /// The column's name, unless it is a map.
    pub fn qualifier(&self) -> Option<&[u8]> {
        self.storage.qualifier()
    }

    pub fn entries(&self) -> Option<&Entries> {
        if let Storage::Map(entries) = &self.storage { Some(entries) } else { None }
    }

    pub fn has_presence(&self, wanted: Presence) -> bool {
        matches!(self.storage, Storage::Cell { presence, .. } if presence == wanted)
    }

    /// Whether the entity does not load without it.
    pub fn is_required(&self) -> bool {
        self.has_presence(Presence::Required) && self.optional_depth == 0
    }

    pub fn expires(&self) -> bool {
        self.lifetime != Lifetime::Unlimited
    }

    #[inline]
    pub fn is_live(&self, micros: i64, now: Timestamp) -> bool {
        self.lifetime.oldest_live(now).is_none_or(|oldest| micros >= oldest.micros())
    }

    /// Whether the cell is in this column, or is an entry of this map.
    #[inline]
    pub fn owns(&self, cell: &RawCell<'_>) -> bool {
        let is_named = match &self.storage {
            Storage::Cell { qualifier, .. } => qualifier == cell.qualifier,
            Storage::Map(entries) => entries.key_in(cell.qualifier).is_some(),
        };
        is_named && self.family.as_bytes() == cell.family
    }

    #[cold]
    pub fn cannot_store(&self, error: &CodecError) -> Error {
        Error::invalid(format!("the value of {self} cannot be stored: {error}"))
    }

    #[cold]
    pub fn cannot_compare(&self) -> Error {
        Error::invalid(format!(
            "only `==` could tell whether {self} equals this value; derive `PartialEq` for its type, \
             or in a generic struct, add that bound"
        ))
    }

    #[cold]
    pub fn names_clash(&self) -> Error {
        Error::invalid(format!(
            "two keys of {self} name one column, so an entry would be lost; a time keeps only its microseconds"
        ))
    }

    #[cold]
    pub fn name_is_taken(&self) -> Error {
        let taken = self.entries().into_iter().flat_map(|entries| &entries.taken);
        let taken: Vec<_> = taken.map(|name| Quoted(name).to_string()).collect();
        Error::invalid(format!(
            "{self} cannot have an entry in the column of another field: {}",
            taken.join(", ")
        ))
    }
}

impl Storage {
    fn qualifier(&self) -> Option<&[u8]> {
        if let Self::Cell { qualifier, .. } = self { Some(qualifier) } else { None }
    }
}

impl Entries {
    /// Whether every column of the family is an entry.
    #[inline]
    pub fn fill_family(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty() && self.taken.is_empty()
    }

    /// The bytes of the key in a column's name, if that column is an entry.
    #[inline]
    pub fn key_in<'a>(&self, qualifier: &'a [u8]) -> Option<&'a [u8]> {
        if self.fill_family() {
            return Some(qualifier);
        }
        let key = qualifier.strip_prefix(&self.prefix[..])?.strip_suffix(self.suffix)?;
        (!self.is_taken(qualifier)).then_some(key)
    }

    #[inline]
    pub fn qualifier_of<'a>(&self, key: &'a [u8]) -> Cow<'a, [u8]> {
        if self.fill_family() {
            key.into()
        } else {
            [&self.prefix, key, self.suffix].concat().into()
        }
    }

    pub fn is_taken(&self, qualifier: &[u8]) -> bool {
        self.taken.iter().any(|name| name == qualifier)
    }

    /// The names of its columns, if their suffix is left untested.
    pub fn qualifiers(&self) -> ByteSet {
        let taken = self.taken.iter().map(|name| ByteSet::exactly(name));
        ByteSet::with_prefix(&self.prefix).without(taken.collect())
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.path)
    }
}

/// The groups that hold a node, outermost first, and then the node.
fn lineage<'a>(nodes: &'a [Node], node: &'a Node) -> impl Iterator<Item = &'a Node> {
    let upwards =
        std::iter::successors(Some(node), |node| node.parent.map(|parent| &nodes[parent]));
    upwards.collect::<Vec<_>>().into_iter().rev()
}

fn whole_name(nodes: &[Node], node: &Node) -> Vec<u8> {
    let pieces = lineage(nodes, node).filter(|_| node.takes_prefixes());
    pieces.flat_map(|node| node.own_name().bytes()).collect()
}

fn dating(node: &Node) -> Dating {
    match node.versions() {
        _ if node.is_governed => Dating::Deadline,
        Versions::Latest => Dating::Client,
        Versions::TimestampZero => Dating::Zero,
        Versions::History => Dating::Server,
    }
}

fn lifetime(description: &Description, node: &Node) -> Lifetime {
    match description.rule_for(node.family).and_then(|rule| rule.max_age_millis) {
        _ if node.is_governed => Lifetime::UntilTimestamp,
        Some(millis) => Lifetime::MaxAge { millis },
        None => Lifetime::Unlimited,
    }
}
