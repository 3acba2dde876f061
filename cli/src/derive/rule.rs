//! What a family's garbage collection rule means for a struct.

use bigtable_entity_client::proto::admin::GcRule;
use bigtable_entity_client::proto::admin::gc_rule::Rule as Proto;

const UNITS: [(&str, i64); 5] =
    [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// A cell goes when it passes either limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rule {
    pub max_versions: Option<i32>,
    pub max_age_millis: Option<i64>,
    /// Whether the rule also has an intersection, which `gc(…)` cannot say.
    pub has_intersection: bool,
}

impl Rule {
    pub fn new(rule: Option<&GcRule>) -> Self {
        let none = Self::default();
        match rule.and_then(|rule| rule.rule.as_ref()) {
            None => none,
            Some(&Proto::MaxNumVersions(most)) => {
                Self { max_versions: (most > 0).then_some(most), ..none }
            }
            Some(Proto::MaxAge(age)) => {
                let millis =
                    age.seconds.saturating_mul(1000).saturating_add((age.nanos / 1_000_000).into());
                Self { max_age_millis: Some(millis.max(1)), ..none }
            }
            Some(Proto::Union(any)) => {
                any.rules.iter().map(|rule| Self::new(Some(rule))).fold(none, Self::or)
            }
            Some(Proto::Intersection(all)) => match &all.rules[..] {
                [] | [_] => Self::new(all.rules.first()),
                _ => Self { has_intersection: true, ..none },
            },
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            max_versions: self.max_versions.into_iter().chain(other.max_versions).min(),
            max_age_millis: self.max_age_millis.into_iter().chain(other.max_age_millis).min(),
            has_intersection: self.has_intersection || other.has_intersection,
        }
    }

    pub fn keeps_one_version(self) -> bool {
        self.max_versions == Some(1)
    }

    /// Whether someone chose to keep several versions, and did not just leave their number open.
    pub fn asks_for_history(self) -> bool {
        self.max_versions.map_or(self.has_intersection, |most| most > 1)
    }

    pub fn has_expired(self, micros: i64, now_micros: i64) -> bool {
        self.max_age_millis.is_some_and(|age| now_micros.saturating_sub(micros) / 1000 >= age)
    }

    /// The limits as arguments of `gc(…)`.
    pub fn arguments(self) -> Vec<String> {
        let versions = self.max_versions.map(|most| format!("max_versions = {most}"));
        let age = self.max_age_millis.and_then(|age| {
            let (unit, millis) = UNITS.into_iter().find(|(_, millis)| age % millis == 0)?;
            Some(format!("max_age = \"{}{unit}\"", age / millis))
        });
        versions.into_iter().chain(age).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bigtable_entity_client::proto::admin::gc_rule::{Intersection, Union};

    use super::*;

    fn limits() -> Vec<GcRule> {
        let age = Proto::MaxAge(Duration::from_secs(36 * 3600).try_into().unwrap());
        [Proto::MaxNumVersions(1), age, Proto::MaxNumVersions(3)]
            .map(|rule| GcRule { rule: Some(rule) })
            .into()
    }

    #[test]
    fn a_union_keeps_its_tightest_limits() {
        let rule = Rule::new(Some(&GcRule { rule: Some(Proto::Union(Union { rules: limits() })) }));
        assert_eq!(rule.arguments(), ["max_versions = 1", "max_age = \"36h\""]);
        assert!(rule.keeps_one_version() && !rule.asks_for_history());
    }

    #[test]
    fn an_intersection_declares_nothing_and_keeps_history() {
        let all = Proto::Intersection(Intersection { rules: limits() });
        let rule = Rule::new(Some(&GcRule { rule: Some(all) }));
        assert!(
            rule.arguments().is_empty()
                && rule.asks_for_history()
                && !rule.has_expired(0, i64::MAX)
        );
    }
}
