//! A struct's families and their garbage collection rules.

use std::time::Duration;

use super::{Schema, Strategy};
use crate::wire::admin::GcRule;
use crate::wire::admin::gc_rule::{Rule, Union};

/// A family that a struct uses, and the cells in it that the struct counts on.
pub(crate) struct Family {
    pub name: &'static str,
    max_versions: Option<i32>,
    max_age: Option<Duration>,
    /// A family that the struct only reads, and declares nothing about, is its owner's business.
    is_foreign: bool,
}

impl Schema {
    pub(crate) fn families(&self) -> Vec<Family> {
        let columns: Vec<_> = self.sorted_columns().collect();
        let families = columns.chunk_by(|a, b| a.family == b.family).map(|group| {
            let declared = self.retention.iter().find(|rule| rule.family == group[0].family);
            Family {
                name: group[0].family,
                max_versions: declared.and_then(|rule| rule.max_versions),
                max_age: group[0]
                    .max_age_millis
                    .map(|age| Duration::from_millis(age.unsigned_abs())),
                is_foreign: declared.is_none()
                    && group.iter().all(|column| column.strategy == Strategy::ReadOnly),
            }
        });
        families.collect()
    }
}

impl Family {
    pub fn declared_rule(&self) -> Option<GcRule> {
        let versions = self.max_versions.map(Rule::MaxNumVersions);
        let age = self.max_age.and_then(|age| age.try_into().ok()).map(Rule::MaxAge);
        let mut rules: Vec<_> =
            versions.into_iter().chain(age).map(|rule| GcRule { rule: Some(rule) }).collect();
        match rules.len() {
            0 | 1 => rules.pop(),
            _ => Some(GcRule { rule: Some(Rule::Union(Union { rules })) }),
        }
    }

    /// Whether `live` would collect a cell that the struct keeps.
    ///
    /// A rule that collects a cell also collects older ones, so it is enough to ask about the last
    /// kept version at the greatest kept age.
    pub fn loses_data_under(&self, live: &GcRule) -> bool {
        let collects = |rule| self.loses_data_under(rule);
        !self.is_foreign
            && match &live.rule {
                None => false,
                Some(Rule::MaxNumVersions(kept)) => *kept < self.max_versions.unwrap_or(1),
                Some(Rule::MaxAge(kept)) => self.max_age.is_none_or(|age| duration(kept) < age),
                Some(Rule::Union(union)) => union.rules.iter().any(collects),
                Some(Rule::Intersection(all)) => {
                    !all.rules.is_empty() && all.rules.iter().all(collects)
                }
            }
    }
}

fn duration(age: &prost_types::Duration) -> Duration {
    (*age).try_into().unwrap_or_default()
}

/// A rule in words, for messages.
pub(crate) fn describe(rule: Option<&GcRule>) -> String {
    let join = |rules: &[GcRule], word| {
        format!(
            "({})",
            rules.iter().map(|rule| describe(Some(rule))).collect::<Vec<_>>().join(word)
        )
    };
    match rule.and_then(|rule| rule.rule.as_ref()) {
        None => "no rule".into(),
        Some(Rule::MaxNumVersions(versions)) => format!("max_versions = {versions}"),
        Some(Rule::MaxAge(age)) => format!("max_age = \"{:?}\"", duration(age)),
        Some(Rule::Union(union)) => join(&union.rules, " or "),
        Some(Rule::Intersection(all)) => join(&all.rules, " and "),
    }
}
