//! A struct's families: how to create each, and whether a live one suits it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Column, Lifetime, Retention, Role, Schema};
use crate::proto::admin::gc_rule::{Rule, Union};
use crate::proto::admin::r#type::aggregate::{Aggregator, Sum};
use crate::proto::admin::r#type::{Aggregate, Int64, Kind, int64};
use crate::proto::admin::{ColumnFamily, GcRule, Type};

/// Where timestamps are deadlines, Google's recipe collects a cell this long after its own.
const DEADLINE_AGE: Duration = Duration::from_secs(1);
/// An age rule up to this long is a sign that the family's timestamps are deadlines.
const LONGEST_DEADLINE_AGE: Duration = Duration::from_secs(60);

/// A family that a struct uses, and the cells in it that the struct counts on.
pub(crate) struct Family {
    pub name: &'static str,
    max_versions: Option<i32>,
    max_age: Option<Duration>,
    has_deadlines: bool,
    holds_sums: bool,
    is_only_read: bool,
}

impl Schema {
    pub(crate) fn families(&self) -> Vec<Family> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        self.columns
            .iter()
            .for_each(|column| families.entry(column.family).or_default().push(column));
        let rule = |name| self.retention.iter().find(|rule| rule.family == name);
        families.iter().map(|(&name, columns)| Family::new(name, columns, rule(name))).collect()
    }
}

impl Family {
    fn new(name: &'static str, columns: &[&Column], declared: Option<&Retention>) -> Self {
        let max_age = declared.and_then(|rule| rule.max_age_millis);
        Self {
            name,
            max_versions: declared.and_then(|rule| rule.max_versions),
            max_age: max_age.map(|millis| Duration::from_millis(millis.unsigned_abs())),
            has_deadlines: columns.iter().any(|column| column.lifetime == Lifetime::UntilTimestamp),
            holds_sums: columns.iter().any(|column| column.is_sum),
            is_only_read: columns.iter().all(|column| column.role == Role::ReadOnly),
        }
    }

    /// What `ensure_table` creates. Even with no limit, its rule is present.
    pub fn to_create(&self) -> ColumnFamily {
        let age = self.max_age.or(self.has_deadlines.then_some(DEADLINE_AGE));
        let gc_rule = Some(rule(self.max_versions, age));
        ColumnFamily { gc_rule, value_type: self.holds_sums.then(sum_type) }
    }

    /// Why the live family does not suit the struct, and what to do about it.
    pub fn mismatch(&self, live: &ColumnFamily) -> Option<String> {
        let (rule, name) = (live.gc_rule.clone().unwrap_or_default(), self.name);
        let (has, wants) = (describe(&rule), describe(&self.declared_rule()));
        let problem = if self.holds_sums && !is_sum(live) {
            "is not an aggregate family of 64-bit sums, and a family's type cannot change; give the sums a new family".into()
        } else if !self.holds_sums && !self.is_only_read && aggregate(live).is_some() {
            "is an aggregate family, which takes no plain writes; mark its fields `sum` or `read_only`, or move them to another family".into()
        } else if self.has_deadlines && !self.treats_timestamps_as_deadlines(&rule) {
            format!(
                "has {has}, so its timestamps may be ordinary ones, and under `expires_at` every row \
                 would look expired; if they are deadlines, declare the live rule with `gc(…)`, or \
                 set an age of a minute or less with `cbt setgcpolicy`"
            )
        } else if !self.has_deadlines && !self.is_foreign() && self.loses_data_under(&rule) {
            let deadlines = match collects_within(&rule, LONGEST_DEADLINE_AGE) {
                true => {
                    "so short an age suggests that its timestamps are deadlines, which a field marked `#[bigtable(expires_at)]` keeps; otherwise "
                }
                false => "",
            };
            format!(
                "has {has}, which would delete data that the struct keeps under {wants}; \
                 {deadlines}declare the live rule with `gc(…)`, or change it with `cbt setgcpolicy`"
            )
        } else {
            return None;
        };
        Some(format!("family `{name}` {problem}"))
    }

    /// The live and the declared rule in words, if the struct declares another than the live one.
    pub fn other_rule(&self, live: &ColumnFamily) -> Option<(String, String)> {
        let (live, declared) = (live.gc_rule.clone().unwrap_or_default(), self.declared_rule());
        let (has, wants) = (describe(&live), describe(&declared));
        let is_as_created = Some(live) == self.to_create().gc_rule;
        (declared.rule.is_some() && has != wants && !is_as_created).then_some((has, wants))
    }

    fn declared_rule(&self) -> GcRule {
        rule(self.max_versions, self.max_age)
    }

    /// A family that the struct only reads, and declares nothing about, is its owner's business.
    fn is_foreign(&self) -> bool {
        self.is_only_read && self.declared_rule().rule.is_none()
    }

    fn treats_timestamps_as_deadlines(&self, live: &GcRule) -> bool {
        let longest = self.max_age.unwrap_or_default().max(LONGEST_DEADLINE_AGE);
        collects_within(live, longest) || (live.rule.is_some() && *live == self.declared_rule())
    }

    /// Whether `live` would collect a cell that the struct keeps.
    ///
    /// A rule that collects a cell also collects older ones, so it is enough to ask about the last
    /// kept version at the greatest kept age.
    fn loses_data_under(&self, live: &GcRule) -> bool {
        collects(live, &|limit| match limit {
            Rule::MaxNumVersions(kept) => *kept < self.max_versions.unwrap_or(1),
            Rule::MaxAge(kept) => self.max_age.is_none_or(|age| duration(kept) < age),
            _ => false,
        })
    }
}

/// Whether a rule collects a cell, given whether each of its single limits does.
fn collects(rule: &GcRule, limit_does: &dyn Fn(&Rule) -> bool) -> bool {
    let member = |rule| collects(rule, limit_does);
    match &rule.rule {
        None => false,
        Some(Rule::Union(union)) => union.rules.iter().any(member),
        Some(Rule::Intersection(all)) => !all.rules.is_empty() && all.rules.iter().all(member),
        Some(limit) => limit_does(limit),
    }
}

/// Whether a rule collects a column's only cell by the time that it is this old.
fn collects_within(rule: &GcRule, age: Duration) -> bool {
    collects(rule, &|limit| matches!(limit, Rule::MaxAge(kept) if duration(kept) <= age))
}

fn rule(max_versions: Option<i32>, max_age: Option<Duration>) -> GcRule {
    let versions = max_versions.map(Rule::MaxNumVersions);
    let age = max_age.and_then(|age| age.try_into().ok()).map(Rule::MaxAge);
    let mut rules: Vec<_> =
        versions.into_iter().chain(age).map(|rule| GcRule { rule: Some(rule) }).collect();
    match rules.len() {
        0 | 1 => rules.pop().unwrap_or_default(),
        _ => GcRule { rule: Some(Rule::Union(Union { rules })) },
    }
}

fn duration(age: &prost_types::Duration) -> Duration {
    (*age).try_into().unwrap_or_default()
}

/// A rule in words, for messages.
fn describe(rule: &GcRule) -> String {
    let join = |rules: &[GcRule], word| {
        format!("({})", rules.iter().map(describe).collect::<Vec<_>>().join(word))
    };
    match &rule.rule {
        None => "no rule".into(),
        Some(Rule::MaxNumVersions(versions)) => format!("max_versions = {versions}"),
        Some(Rule::MaxAge(age)) => format!("max_age = \"{:?}\"", duration(age)),
        Some(Rule::Union(union)) => join(&union.rules, " or "),
        Some(Rule::Intersection(all)) => join(&all.rules, " and "),
    }
}

fn sum_type() -> Type {
    let big_endian = int64::encoding::Encoding::BigEndianBytes(Default::default());
    let integer = Int64 { encoding: Some(int64::Encoding { encoding: Some(big_endian) }) };
    let sum = Aggregate {
        input_type: Some(Box::new(Type { kind: Some(Kind::Int64Type(integer)) })),
        state_type: None,
        aggregator: Some(Aggregator::Sum(Sum {})),
    };
    Type { kind: Some(Kind::AggregateType(Box::new(sum))) }
}

fn aggregate(family: &ColumnFamily) -> Option<&Aggregate> {
    match family.value_type.as_ref()?.kind.as_ref()? {
        Kind::AggregateType(aggregate) => Some(aggregate),
        _ => None,
    }
}

fn is_sum(family: &ColumnFamily) -> bool {
    aggregate(family).is_some_and(|aggregate| {
        let input = aggregate.input_type.as_ref().and_then(|input| input.kind.as_ref());
        matches!(
            (&aggregate.aggregator, input),
            (Some(Aggregator::Sum(_)), Some(Kind::Int64Type(_)))
        )
    })
}
