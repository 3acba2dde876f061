//! Lists an entity's fields and its groups' fields together, with what each inherits filled in.
//!
//! The compile-time rules and the schema both start from this list, so it is built in `const fn`s.

use super::description::{Description, Holds, Member, Presence, Role, TimeRole, Versions};

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub member: &'static Member,
    /// The node of the group that holds it.
    pub parent: Option<usize>,
    /// The place of the entity's own field that it is, or is inside.
    pub top: usize,
    /// The place of its first column among the entity's.
    pub column: usize,
    /// Empty if nothing names one.
    pub family: &'static str,
    pub role: Role,
    /// What it, or else a field that holds it, says.
    pub declared_versions: Option<Versions>,
    /// How many `Option`s of groups it is inside, counting itself.
    pub optional_depth: usize,
    /// Whether `expires_at` dates its family.
    pub is_governed: bool,
    /// Whether it is one cell in an ordinary family.
    pub is_plain: bool,
    /// Comparing two hashes costs the compiler far less than comparing two names.
    pub family_hash: u64,
    /// Of its column's whole name, or of a group's prefix so far.
    pub name_hash: u64,
}

impl Node {
    pub const EMPTY: Self = Self {
        member: &Holds::Group { prefix: "", is_optional: false, members: &[] }.member(
            "",
            None,
            Role::Saved,
            None,
        ),
        parent: None,
        top: 0,
        column: 0,
        family: "",
        role: Role::Saved,
        declared_versions: None,
        optional_depth: 0,
        is_governed: false,
        is_plain: false,
        family_hash: HASH_START,
        name_hash: HASH_START,
    };

    pub const fn is_column(&self) -> bool {
        !matches!(self.member.holds, Holds::Group { .. })
    }

    pub const fn is_optional_group(&self) -> bool {
        matches!(self.member.holds, Holds::Group { is_optional: true, .. })
    }

    pub const fn is_required(&self) -> bool {
        matches!(self.member.holds, Holds::Cell { presence: Presence::Required, .. })
    }

    /// Whether its family must be an aggregate one, even if this entity only reads it.
    pub const fn is_sum(&self) -> bool {
        matches!(self.member.role, Role::Sum)
    }

    pub const fn is_map(&self) -> bool {
        matches!(self.member.holds, Holds::Map { .. })
    }

    /// Whether it is a map whose saves delete its whole family.
    pub const fn owns_family(&self) -> bool {
        matches!((&self.member.holds, self.role), (Holds::Map { merges: false, .. }, Role::Saved))
    }

    /// Whether the prefixes of the groups that hold it go before its columns' names. A map that
    /// is meant to have a family to itself needs none.
    pub const fn takes_prefixes(&self) -> bool {
        match self.member.holds {
            Holds::Map { prefix, suffix, merges, .. } => {
                merges || !prefix.is_empty() || !suffix.is_empty()
            }
            _ => true,
        }
    }

    /// The text that it adds to a column's name, before a map's key.
    pub const fn own_name(&self) -> &'static str {
        match self.member.holds {
            Holds::Cell { qualifier: name, .. }
            | Holds::Map { prefix: name, .. }
            | Holds::Group { prefix: name, .. } => name,
        }
    }

    pub const fn versions(&self) -> Versions {
        match (self.role, self.declared_versions) {
            (Role::Saved, Some(Versions::History)) if self.is_map() => match self.member.versions {
                Some(Versions::History) => Versions::History,
                _ => Versions::Latest,
            },
            (Role::Saved, Some(declared)) => declared,
            (Role::Saved, None) if !self.is_map() && !self.is_governed => Versions::History,
            _ => Versions::Latest,
        }
    }

    /// A field of this group.
    const fn child(&self, member: &'static Member) -> Self {
        let mut child = Self { member, ..*self };
        if let Some(family) = member.family {
            (child.family, child.family_hash) = (family, hash_name(family));
        }
        if !matches!(self.role, Role::ReadOnly) {
            child.role = member.role;
        }
        if member.versions.is_some() {
            child.declared_versions = member.versions;
        }
        child.optional_depth += child.is_optional_group() as usize;
        child.is_plain = matches!(member.holds, Holds::Cell { .. }) && !child.is_sum();
        child.name_hash = hash(self.name_hash, child.own_name());
        child
    }
}

/// Fills the start of `nodes`, each group before its fields.
pub(super) const fn flatten(description: &Description, nodes: &mut [Node]) {
    let mut list = List { nodes, length: 0, columns: 0 };
    list.add(description.members, None);
    if let Some(dating) = description.dated_by
        && matches!(dating.role, TimeRole::ExpiresAt)
    {
        mark_governed(list.nodes.split_at_mut(list.length).0, dating.family);
    }
}

struct List<'a> {
    nodes: &'a mut [Node],
    length: usize,
    columns: usize,
}

impl List<'_> {
    const fn add(&mut self, members: &'static [Member], parent: Option<usize>) {
        let holder = if let Some(parent) = parent { self.nodes[parent] } else { Node::EMPTY };
        let mut place = 0;
        while place < members.len() {
            let top = if parent.is_some() { holder.top } else { place };
            let node = Node { parent, top, column: self.columns, ..holder.child(&members[place]) };
            self.nodes[self.length] = node;
            self.length += 1;
            match node.member.holds {
                Holds::Group { members, .. } => self.add(members, Some(self.length - 1)),
                _ => self.columns += 1,
            }
            place += 1;
        }
    }
}

/// Marks the family that `expires_at` names, or else those of the writable columns. In an entity
/// that has none, its `read_only` columns count instead.
const fn mark_governed(nodes: &mut [Node], named: Option<&str>) {
    if let Some(family) = named {
        return govern(nodes, hash_name(family));
    }
    let (any_writable, mut index) = (has_writable(nodes), 0);
    while index < nodes.len() {
        let node = nodes[index];
        let is_read_only = matches!(node.role, Role::ReadOnly) && !node.is_sum();
        let governs = if any_writable { node.role.is_writable() } else { is_read_only };
        if governs && node.is_column() && !node.is_governed {
            govern(nodes, node.family_hash);
        }
        index += 1;
    }
}

const fn govern(mut nodes: &mut [Node], family_hash: u64) {
    while let [node, later @ ..] = nodes {
        node.is_governed |= node.family_hash == family_hash;
        nodes = later;
    }
}

pub(super) const fn has_writable(mut nodes: &[Node]) -> bool {
    while let [node, later @ ..] = nodes {
        if node.is_column() && node.role.is_writable() {
            return true;
        }
        nodes = later;
    }
    false
}

const HASH_START: u64 = 0xcbf2_9ce4_8422_2325;

pub(super) const fn hash_name(name: &str) -> u64 {
    hash(HASH_START, name)
}

/// FNV-1a, which can go on from the hash of a prefix.
const fn hash(mut state: u64, text: &str) -> u64 {
    let mut bytes = text.as_bytes();
    while let [byte, later @ ..] = bytes {
        state = (state ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        bytes = later;
    }
    state
}
