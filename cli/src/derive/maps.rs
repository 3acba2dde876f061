//! Tells the columns that are fields from those whose names are data, which belong in a map.

use std::collections::BTreeMap;

use super::survey::Profile;
use crate::by_column::Family;

const MOST_FIELDS: usize = 500;
const MOST_FIELDS_OF_ONE_TYPE: usize = 64;
const MOST_RARE_FIELDS: usize = 24;
const MOST_FIELDS_NAMED_LIKE_DATA: usize = 2;
/// A column is rare if at most one row in this many has it.
const RARITY: u64 = 4;

/// The columns that one field holds.
pub struct Group<'a> {
    pub name: Name<'a>,
    pub profile: Profile,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name<'a> {
    Column(&'a [u8]),
    /// A map of the columns with this prefix, which may be empty, that no other field names.
    Map(&'a str),
}

/// A column, or with no name the columns that were too many to tell apart.
type Member<'a> = (Option<&'a [u8]>, &'a Profile);

/// `rows` is how many have a cell in the family.
pub fn groups(family: &Family<Profile>, rows: u64) -> Vec<Group<'_>> {
    let named = family.named.iter().map(|(name, profile)| (Some(&name[..]), profile));
    let all: Vec<Member<'_>> = named.chain(family.others.iter().map(|all| (None, all))).collect();

    let mut by_prefix = BTreeMap::<_, Vec<_>>::new();
    for member in &all {
        by_prefix.entry(member.1.prefix.as_deref().unwrap_or_default()).or_default().push(*member);
    }
    let (maps, rest): (Vec<_>, Vec<_>) = by_prefix
        .into_iter()
        .partition(|(prefix, members)| !prefix.is_empty() && is_open_ended(members, rows));
    let mut rest: Vec<_> = rest.into_iter().flat_map(|(_, members)| members).collect();
    rest.sort_by_key(|(name, _)| *name);

    if is_open_ended(&rest, rows) || (rest.is_empty() && maps.len() == 1) {
        return around_one_map(&all, rows);
    }
    let maps = maps.iter().map(|(prefix, members)| map(prefix, members));
    rest.iter().filter_map(field).chain(maps).collect()
}

/// A few columns that every row has are still fields, if their type is not the map's.
fn around_one_map<'a>(all: &[Member<'a>], rows: u64) -> Vec<Group<'a>> {
    let is_fixed = |(name, profile): &Member<'_>| {
        profile.live == rows && name.is_some_and(|name| !looks_like_data(name))
    };
    let (mut fixed, mut entries): (Vec<_>, Vec<_>) = all.iter().copied().partition(is_fixed);
    let form = map("", &entries).profile.values.form("");
    entries.extend(fixed.extract_if(.., |(_, profile)| profile.values.form("") == form));
    if entries.is_empty() || fixed.len() > MOST_FIELDS_OF_ONE_TYPE {
        return vec![map("", all)];
    }
    fixed.iter().filter_map(field).chain([map("", &entries)]).collect()
}

fn is_open_ended(members: &[Member<'_>], rows: u64) -> bool {
    let count =
        |test: &dyn Fn(&Member<'_>) -> bool| members.iter().filter(|member| test(member)).count();
    let first_form = members.first().map(|(_, profile)| profile.values.form(""));
    let is_of_one_type =
        members.iter().all(|(_, profile)| Some(profile.values.form("")) == first_form);
    members.len() > if is_of_one_type { MOST_FIELDS_OF_ONE_TYPE } else { MOST_FIELDS }
        || count(&|(name, _)| name.is_none()) > 0
        || count(&|(name, _)| name.is_some_and(looks_like_data)) > MOST_FIELDS_NAMED_LIKE_DATA
        || count(&|(_, profile)| profile.live * RARITY <= rows) > MOST_RARE_FIELDS
}

/// Ids and dates have many digits.
fn looks_like_data(name: &[u8]) -> bool {
    name.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4 || str::from_utf8(name).is_err()
}

fn field<'a>((name, profile): &Member<'a>) -> Option<Group<'a>> {
    Some(Group { name: Name::Column((*name)?), profile: Profile::clone(profile) })
}

fn map<'a>(prefix: &'a str, members: &[Member<'_>]) -> Group<'a> {
    let profile = Profile::merged(members.iter().map(|(_, profile)| *profile));
    Group { name: Name::Map(prefix), profile }
}

#[cfg(test)]
mod tests {
    use super::super::survey::{self, Survey};
    use super::*;
    use crate::read::Column;

    /// The groups of 40 rows, each with the cells that `row` gives as `name=value`.
    fn names(row: impl Fn(u32) -> String) -> String {
        let mut survey = Survey::new([("f".into(), survey::Family::default())].into(), 0);
        for number in 0..40 {
            survey.start_row(b"key");
            for (name, value) in row(number).split(' ').filter_map(|cell| cell.split_once('=')) {
                survey.see(&Column::of("f", name.as_bytes(), 0, value.as_bytes()));
            }
        }
        let show = |group: Group<'_>| match group.name {
            Name::Column(name) => name.escape_ascii().to_string(),
            Name::Map(prefix) => format!("{prefix}{{}}"),
        };
        Vec::from_iter(groups(&survey.columns.families["f"], 40).into_iter().map(show)).join(" ")
    }

    #[test]
    fn a_few_sparse_columns_stay_fields() {
        assert_eq!(
            names(|n| format!("id=1 {}=x", ["a", "b", "c", "d", "e"][n as usize % 5])),
            "a b c d e id"
        );
    }

    #[test]
    fn open_ended_names_make_a_map() {
        assert_eq!(names(|n| format!("tag{n}=x popular=y")), "{}");
        assert_eq!(names(|n| format!("2024-05-0{}=x", n % 3)), "{}");
        assert_eq!(names(|n| format!("chid:{n}=")), "{}");
        assert_eq!(names(|_| (0..200).map(|n| format!("f{n}=1.5 ")).collect()), "{}");
    }

    #[test]
    fn a_map_leaves_the_named_columns_beside_it() {
        assert_eq!(names(|n| format!("node_id=x chid:{n}= tag#{n}=1")), "node_id chid:{} tag#{}");
        assert_eq!(names(|n| format!("count=7 t{n}=x")), "count {}");
    }

    #[test]
    fn names_past_the_limit_join_their_prefix_or_make_one_map() {
        let channels = |n: u32| (0..100).map(|at| format!("chid:{n}x{at}= ")).collect::<String>();
        assert_eq!(names(|n| format!("owner=x {}", channels(n))), "owner chid:{}");
        assert_eq!(names(|n| format!("owner=x {} late{}=1", channels(n), n / 39)), "{}");
    }
}
