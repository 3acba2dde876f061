//! Turns a survey into a struct.

use super::form::Form;
use super::maps::{self, Group, Name};
use super::names;
use super::print::{Field, Struct};
use super::rule::Rule;
use super::strategy::{self, Deadlines, RECIPE_AGE_MILLIS, Setting, Strategy};
use super::survey::{self, Profile, Survey};
use crate::{escape, words};

/// A family that has fields.
struct Family<'a> {
    name: &'a str,
    facts: &'a survey::Family,
    all: Profile,
    groups: Vec<Group<'a>>,
    setting: Setting,
}

struct Builder<'a> {
    survey: &'a Survey,
    names: names::Fields,
    default_family: &'a str,
    built: Struct,
}

/// `None` if no column can be a field.
pub fn build(table: &str, survey: &Survey) -> Option<Struct> {
    let mut left_out = Vec::new();
    let mut families = families(survey, &mut left_out);
    let rows = survey.live_rows.count;

    // A row loads only if a writable field has a cell. Without a field that every row has, the
    // optional ones must be writable too, which does no harm where no column has a history.
    let is_required_and_saved = |family: &Family<'_>, group: &Group<'_>| {
        is_required(group, rows) && choose(family, group, rows).0.is_saved()
    };
    let every_row_loads = families
        .iter()
        .any(|family| family.groups.iter().any(|group| is_required_and_saved(family, group)));
    for family in &mut families {
        family.setting.may_replace = !every_row_loads && family.all.with_older_versions == 0;
    }

    let default_family = families.iter().rev().max_by_key(|family| family.groups.len())?.name;
    let built = Struct {
        name: names::of_struct(table),
        comments: left_out,
        attributes: vec![format!("table = {table:?}, family = {default_family:?}")],
        fields: Vec::new(),
    };
    let mut builder = Builder { survey, names: names::Fields::default(), default_family, built };
    families.iter().for_each(|family| builder.add_family(family));
    builder.add_key();

    let mut built = builder.built;
    let has = |test: fn(Strategy) -> bool| {
        built.fields.iter().filter_map(|field| field.strategy).any(test)
    };
    if !has(Strategy::is_saved) {
        built
            .comments
            .push("Every field is read-only or a sum, so the struct has no `save`.".into());
    } else if !every_row_loads && has(|strategy| !strategy.is_saved()) {
        built
            .comments
            .push("A row that has only read-only columns or sums loads as `None`.".into());
    }
    Some(built)
}

fn families<'a>(survey: &'a Survey, left_out: &mut Vec<String>) -> Vec<Family<'a>> {
    let mut families = Vec::<Family<'_>>::new();
    for (name, facts) in &survey.families {
        let Some(columns) = survey.columns.families.get(name) else {
            left_out.push(format!("Left out: the family `{name}`, in which no cell was seen."));
            continue;
        };
        let mut groups = maps::groups(columns, facts.live_rows.count);
        groups.retain(|group| match group.name {
            Name::Column(column) if group.profile.has_binary_name => {
                let column = escape::column(name, column);
                left_out.push(format!("Left out: `{column}`, whose name is not UTF-8."));
                false
            }
            _ => true,
        });
        if groups.is_empty() {
            continue;
        }
        let all = Profile::merged(groups.iter().map(|group| &group.profile));
        if facts.is_aggregate && !holds_counters(facts, &groups, &all) {
            left_out.push(format!(
                "Left out: the aggregate family `{name}`. A `Counter` is a sum under a fixed name, \
                 at timestamp 0 and with no age rule."
            ));
            continue;
        }
        let deadlines = match strategy::has_deadlines(facts.rule, &all) {
            false => Deadlines::None,
            true if families.iter().any(|other| other.setting.deadlines == Deadlines::Kept) => {
                Deadlines::NotKept
            }
            true => Deadlines::Kept,
        };
        let setting = Setting { rule: facts.rule, deadlines, may_replace: false };
        families.push(Family { name, facts, all, groups, setting });
    }
    families
}

fn holds_counters(facts: &survey::Family, groups: &[Group<'_>], all: &Profile) -> bool {
    let has_fixed_names = groups.iter().all(|group| matches!(group.name, Name::Column(_)));
    let is_timeless = all.at_zero == all.live && facts.rule.max_age_millis.is_none();
    facts.is_sum && has_fixed_names && is_timeless
}

fn is_required(group: &Group<'_>, rows: u64) -> bool {
    matches!(group.name, Name::Column(_)) && rows > 0 && group.profile.live == rows
}

fn choose(family: &Family<'_>, group: &Group<'_>, rows: u64) -> (Strategy, Option<&'static str>) {
    if family.facts.is_sum {
        return (Strategy::Sum, None);
    }
    let is_optional = matches!(group.name, Name::Column(_)) && !is_required(group, rows);
    strategy::choose(family.setting, &group.profile, is_optional)
}

impl Builder<'_> {
    /// It is named last, so that a column called `key` keeps its name.
    fn add_key(&mut self) {
        let keys = &self.survey.keys;
        let layouts = keys.layouts().into_iter();
        let key = Field {
            comments: layouts.map(|layout| format!("Likely layout: {layout}.")).collect(),
            name: self.names.add("key", "row"),
            rust_type: if keys.has_binary { "Vec<u8>" } else { "String" }.into(),
            is_key: true,
            ..Field::default()
        };
        self.built.fields.insert(0, key);
    }

    fn add_family(&mut self, family: &Family<'_>) {
        let mut fields: Vec<_> =
            family.groups.iter().map(|group| self.field(family, group)).collect();
        let comments = family_comments(family, &fields);
        fields[0].comments.splice(0..0, comments);
        if family.setting.deadlines == Deadlines::Kept {
            fields.push(self.expiry_field(family));
        }
        self.built.fields.extend(fields);

        let Family { name, setting: Setting { rule, deadlines, .. }, .. } = *family;
        let recipe = Rule { max_age_millis: Some(RECIPE_AGE_MILLIS), ..Rule::default() };
        let is_implied = deadlines == Deadlines::Kept && rule == recipe;
        if !is_implied && !rule.arguments().is_empty() {
            self.built
                .attributes
                .push(format!("gc(family = {name:?}, {})", rule.arguments().join(", ")));
        }
    }

    fn field(&mut self, family: &Family<'_>, group: &Group<'_>) -> Field {
        let rows = self.survey.live_rows.count;
        let (strategy, reason) = choose(family, group, rows);
        let wanted = match group.name {
            Name::Column(column) => String::from_utf8_lossy(column),
            Name::Map("") => family.name.into(),
            Name::Map(prefix) => prefix.into(),
        };
        let name = self.names.add(&wanted, family.name);
        let form =
            if family.facts.is_sum { Form::Counter } else { group.profile.values.form(&name) };
        let (value_type, codec) = form.rust();

        let mut arguments = Vec::new();
        if family.name != self.default_family {
            arguments.push(format!("family = {:?}", family.name));
        }
        let mut doubt = group.profile.values.doubt(form);
        let rust_type = match group.name {
            Name::Column(_) => {
                if name.trim_start_matches("r#") != wanted {
                    arguments.push(format!("column = {wanted:?}"));
                }
                let is_required = is_required(group, rows) && strategy != Strategy::ReadOnly;
                if is_required || strategy == Strategy::Sum {
                    value_type.into()
                } else {
                    format!("Option<{value_type}>")
                }
            }
            Name::Map(prefix) => {
                arguments.push("columns".into());
                if family.groups.len() > 1 || strategy == Strategy::History {
                    arguments.push("merge".into());
                }
                if !prefix.is_empty() {
                    arguments.push(format!("column = \"{prefix}{{}}\""));
                }
                doubt = doubt.filter(|_| form != Form::Empty);
                let key_type = if group.profile.has_binary_name { "Vec<u8>" } else { "String" };
                match form {
                    Form::Empty => format!("BTreeSet<{key_type}>"),
                    _ => format!("BTreeMap<{key_type}, {value_type}>"),
                }
            }
        };
        arguments.extend(codec.map(|codec| format!("codec = {codec}")));
        let comments = doubt.into_iter().chain(reason).map(String::from).collect();
        Field { comments, arguments, name, rust_type, strategy: Some(strategy), is_key: false }
    }

    fn expiry_field(&mut self, family: &Family<'_>) -> Field {
        let rows = self.survey.live_rows.count;
        let is_always_set = family.all.never_expiring == 0
            && family.groups.iter().any(|group| is_required(group, rows));
        let mut comment = format!("The timestamps in `{}` look like deadlines.", family.name);
        if family.facts.has_uneven_times {
            comment += " They differ within a row, and a save gives all its cells one of them.";
        }
        Field {
            comments: vec![comment],
            arguments: vec![format!("expires_at(family = {:?})", family.name)],
            name: self.names.add("expires_at", family.name),
            rust_type: if is_always_set { "SystemTime" } else { "Option<SystemTime>" }.into(),
            ..Field::default()
        }
    }
}

fn family_comments(family: &Family<'_>, fields: &[Field]) -> Vec<String> {
    let Family { name, setting: Setting { rule, deadlines, .. }, .. } = *family;
    let has = |strategy| fields.iter().any(|field| field.strategy == Some(strategy));
    let mut comments = Vec::new();
    if deadlines == Deadlines::None && !rule.keeps_one_version() {
        if has(Strategy::LatestOnly) {
            comments.push(format!(
                "`{name}` may keep several versions, but no column was seen to have more than one. \
                 Its optional fields are latest-only, so that every row loads and saves."
            ));
        } else if has(Strategy::History) || has(Strategy::ReadOnly) {
            comments.push(format!(
                "`{name}` keeps several versions. If nobody reads the old ones, put `#[latest_only]` \
                 in the place of `history` or `read_only`: a save then deletes them."
            ));
        }
    }
    if rule.has_intersection {
        comments.push(format!(
            "The rule of `{name}` has an intersection, which `gc(…)` cannot declare."
        ));
    }
    if family.all.expired > 0 {
        let cells = words::count(family.all.expired, "cell");
        comments.push(format!("In `{name}`, {cells} had expired. Such a cell loads as missing."));
    }
    comments
}
