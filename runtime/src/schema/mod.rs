//! An entity's columns: what the derive says about them, the rules that they must follow, and what
//! the runtime works out from them once.

#![allow(missing_docs, reason = "public only for generated code")]

mod cache;
mod column;
mod description;
mod existence;
pub(crate) mod family;
mod node;
mod rules;

use std::ops::Range;

pub(crate) use cache::FilterCache;
pub use cache::{SchemaCell, generic_schema};
pub(crate) use column::{Column, Dating, Entries, Lifetime};
pub use description::*;
pub(crate) use existence::Existence;
use node::Node;
pub use rules::{CheckedColumns, Culprit, refuse};

use crate::key::Layout;

pub struct Schema {
    pub(crate) entity: &'static str,
    pub(crate) table: &'static str,
    pub(crate) key: Layout,
    /// In the order of the fields, with each group's in its place. Tokens index this.
    pub(crate) columns: Vec<Column>,
    /// The columns that are one cell, by family and then qualifier.
    pub(crate) cells_by_name: Vec<CellName>,
    /// The indexes of the maps.
    pub(crate) maps: Vec<usize>,
    pub(crate) existence: Existence,
    /// The columns of each `Option` of a group, outer ones first, and when it is `Some`.
    optional_groups: Vec<(Range<usize>, Existence)>,
    retention: &'static [Retention],
    pub(crate) revision: Option<usize>,
    /// Whether any column's cells count as gone in time.
    pub(crate) has_expiry: bool,
    /// About how many bytes a save's mutations take when its values are short.
    pub(crate) write_size: usize,
    pub(crate) filters: FilterCache,
}

pub(crate) struct CellName {
    pub family: &'static [u8],
    pub qualifier: Box<[u8]>,
    pub column: usize,
}

impl Schema {
    fn new(description: &'static Description) -> Self {
        let mut nodes = vec![Node::EMPTY; description.node_count()];
        node::flatten(description, &mut nodes);
        let leaves = nodes.iter().filter(|node| node.is_column());
        let columns: Vec<_> = leaves.map(|node| Column::new(description, &nodes, node)).collect();

        let mut cells_by_name = Vec::new();
        for column in &columns {
            cells_by_name.extend(column.qualifier().map(|qualifier| CellName {
                family: column.family.as_bytes(),
                qualifier: qualifier.into(),
                column: column.index,
            }));
        }
        cells_by_name.sort_by(|a, b| (a.family, &a.qualifier).cmp(&(b.family, &b.qualifier)));

        let optional_groups = nodes.iter().filter(|node| node.is_optional_group()).map(|node| {
            let range = node.column..node.column + node.member.holds.column_count();
            (range.clone(), Existence::of_group(&columns[range], node.optional_depth))
        });
        let maps = columns.iter().filter(|column| column.qualifier().is_none());
        Self {
            entity: description.entity,
            table: description.table,
            key: Layout::new(description.entity, &description.key),
            cells_by_name,
            maps: maps.map(|map| map.index).collect(),
            existence: Existence::of_entity(&columns),
            optional_groups: optional_groups.collect(),
            retention: description.retention,
            revision: columns.iter().position(|column| column.role == Role::Revision),
            has_expiry: columns.iter().any(Column::expires),
            write_size: columns.iter().map(|column| 2 * column.name.len() + 48).sum(),
            filters: FilterCache::default(),
            columns,
        }
    }

    /// The optional groups that hold a column, outer ones first.
    pub(crate) fn optional_groups_of(
        &self,
        column: usize,
    ) -> impl DoubleEndedIterator<Item = &(Range<usize>, Existence)> {
        self.optional_groups.iter().filter(move |(range, _)| range.contains(&column))
    }

    /// The other columns without which a load treats this one's cells as gone.
    pub(crate) fn needed_by(&self, column: usize) -> impl Iterator<Item = &Column> {
        let groups = self.optional_groups_of(column).map(|(_, existence)| existence);
        let needed = groups.chain([&self.existence]).flat_map(|existence| &existence.all_of);
        needed.filter(move |&&index| index != column).map(|&index| &self.columns[index])
    }

    /// When the `Option` of a group with exactly these columns is `Some`.
    pub(crate) fn group_existence(&self, columns: Range<usize>) -> Option<&Existence> {
        let mut groups = self.optional_groups_of(columns.start);
        groups.rfind(|(range, _)| *range == columns).map(|(_, existence)| existence)
    }
}
