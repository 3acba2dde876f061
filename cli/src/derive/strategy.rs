//! How a field may be written without harming the versions and timestamps that the table keeps.

use super::rule::Rule;
use super::survey::Profile;

/// Google's recipe for a lifetime per row: the timestamp is the deadline, under this age rule.
pub const RECIPE_AGE_MILLIS: i64 = 1000;
const LONGEST_RECIPE_AGE_MILLIS: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    LatestOnly,
    TimestampZero,
    History,
    ReadOnly,
    Sum,
}

impl Strategy {
    pub fn is_saved(self) -> bool {
        !matches!(self, Self::ReadOnly | Self::Sum)
    }
}

/// What is known beyond a field's own cells.
#[derive(Clone, Copy)]
pub struct Setting {
    pub rule: Rule,
    pub deadlines: Deadlines,
    /// Whether the field may be latest-only where that is the only way for rows to load and save.
    pub may_replace: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Deadlines {
    None,
    /// The struct's `expires_at` field holds them.
    Kept,
    /// That field is taken by another family.
    NotKept,
}

/// Whether the timestamps of a family's cells say when they expire.
pub fn has_deadlines(rule: Rule, all: &Profile) -> bool {
    match rule.max_age_millis {
        _ if rule.asks_for_history() => false,
        Some(..=RECIPE_AGE_MILLIS) => true,
        Some(..=LONGEST_RECIPE_AGE_MILLIS) => all.ahead > 0,
        _ if all.with_older_versions > 0 && !rule.keeps_one_version() => false,
        _ => all.ahead == all.live && is_dated_ahead(all),
    }
}

fn is_dated_ahead(cells: &Profile) -> bool {
    cells.far_ahead * 2 > cells.live
}

/// The strategy, and a comment where it needs one.
pub fn choose(
    setting: Setting,
    cells: &Profile,
    is_optional: bool,
) -> (Strategy, Option<&'static str>) {
    let Setting { rule, deadlines, may_replace } = setting;
    let is_all_at_zero = cells.at_zero == cells.live;
    match deadlines {
        Deadlines::Kept => (Strategy::LatestOnly, None),
        _ if deadlines == Deadlines::NotKept || is_dated_ahead(cells) => (
            Strategy::ReadOnly,
            Some("Dated in the future, and a save would lose those timestamps."),
        ),
        _ if cells.at_zero > 0 && is_all_at_zero && !rule.asks_for_history() => {
            (Strategy::TimestampZero, None)
        }
        _ if cells.at_zero > 0 && rule.keeps_one_version() => (
            Strategy::TimestampZero,
            Some(
                "Only some cells are at timestamp 0. If nothing writes there now, use `#[latest_only]`.",
            ),
        ),
        _ if cells.at_zero > 0 => (
            Strategy::ReadOnly,
            Some(
                "A new version would hide later writes at timestamp 0. \
                 `#[latest_only(timestamp_zero)]` would save it, and delete its older versions.",
            ),
        ),
        _ if rule.keeps_one_version() => (Strategy::LatestOnly, None),
        _ if !is_optional => (Strategy::History, None),
        _ if may_replace && !rule.asks_for_history() => (Strategy::LatestOnly, None),
        _ => (Strategy::ReadOnly, None),
    }
}

#[cfg(test)]
mod tests {
    use super::Strategy::{History, LatestOnly, ReadOnly, TimestampZero};
    use super::*;

    /// For a required field and an optional one.
    fn chosen(max_versions: Option<i32>, may_replace: bool, cells: Profile) -> [Strategy; 2] {
        let rule = Rule { max_versions, ..Rule::default() };
        let setting = Setting { rule, deadlines: Deadlines::None, may_replace };
        [false, true].map(|is_optional| {
            choose(setting, &Profile { live: 10, ..cells.clone() }, is_optional).0
        })
    }

    #[test]
    fn nothing_is_latest_only_under_a_rule_that_asks_for_history() {
        assert_eq!(chosen(Some(3), true, Profile::default()), [History, ReadOnly]);
        assert_eq!(
            chosen(Some(3), true, Profile { at_zero: 10, ..Profile::default() }),
            [ReadOnly; 2]
        );
        assert_eq!(chosen(Some(1), false, Profile::default()), [LatestOnly; 2]);
    }

    #[test]
    fn a_family_without_a_rule_keeps_its_history_too() {
        assert_eq!(chosen(None, false, Profile::default()), [History, ReadOnly]);
        assert_eq!(chosen(None, true, Profile::default()), [History, LatestOnly]);
    }

    #[test]
    fn timestamps_with_a_meaning_are_never_overwritten() {
        assert_eq!(
            chosen(None, false, Profile { at_zero: 10, ..Profile::default() }),
            [TimestampZero; 2]
        );
        assert_eq!(
            chosen(None, false, Profile { at_zero: 1, ..Profile::default() }),
            [ReadOnly; 2]
        );
        assert_eq!(
            chosen(Some(1), false, Profile { far_ahead: 6, ..Profile::default() }),
            [ReadOnly; 2]
        );
    }

    #[test]
    fn a_history_that_is_dated_ahead_is_not_given_up_for_deadlines() {
        let ahead = Profile { live: 9, ahead: 9, far_ahead: 9, ..Profile::default() };
        assert!(has_deadlines(Rule::default(), &ahead));
        assert!(!has_deadlines(Rule::default(), &Profile { with_older_versions: 1, ..ahead }));
    }

    #[test]
    fn a_short_age_rule_over_ordinary_timestamps_is_not_a_deadline() {
        let rule = Rule { max_age_millis: Some(30_000), ..Rule::default() };
        assert!(!has_deadlines(rule, &Profile { live: 9, ..Profile::default() }));
        assert!(has_deadlines(rule, &Profile { live: 9, ahead: 1, ..Profile::default() }));
    }
}
