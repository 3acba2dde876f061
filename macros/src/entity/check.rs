//! The rules that span more than one attribute. Types are judged later, by the runtime's traits.

use std::collections::HashMap;

use syn::LitStr;

use super::model::{Entity, Role, Strategy, token_name};
use super::types;
use crate::errors::Errors;

/// As many as the runtime has tuple impls for.
const MOST_KEY_PARTS: usize = 8;
const LONGEST_QUALIFIER: usize = 16 * 1024;

pub fn all(entity: &Entity, errors: &mut Errors) {
    check_table(entity, errors);
    check_families_given(entity, errors);
    check_family_names(entity, errors);
    check_key(entity, errors);
    check_has_column(entity, errors);
    check_owned(entity, errors);
    check_columns_distinct(entity, errors);
    check_tokens_distinct(entity, errors);
    check_map_defaults(entity, errors);
    check_one_revision(entity, errors);
    check_rules_used_once(entity, errors);
    check_ages(entity, errors);
    check_counters_bounded(entity, errors);
}

fn is_name(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn check_table(entity: &Entity, errors: &mut Errors) {
    let args = &entity.attributes.args;
    match args.text("table") {
        Some(table) if !is_name(&table.value(), 50) || table.value().starts_with(['-', '.']) => {
            errors.at(table, "a table's name is 1 to 50 letters, digits, `_`, `-` and `.`, and starts with neither of the last two");
        }
        None if !args.mentions("table") => errors
            .at(&entity.input.ident, "this entity has no table; add `#[bigtable(table = \"…\")]`"),
        _ => {}
    }
}

fn check_families_given(entity: &Entity, errors: &mut Errors) {
    let homeless = entity.columns().find(|(field, _)| !field.attributes.args.mentions("family"));
    if let Some((field, _)) = homeless.filter(|_| !entity.attributes.args.mentions("family")) {
        errors.at(field.ident, "this field has no column family; add `#[bigtable(family = \"…\")]` to the struct, or to each stored field");
    }
}

fn check_family_names(entity: &Entity, errors: &mut Errors) {
    let of_fields = entity.columns().map(|(field, _)| &field.attributes);
    for family in std::iter::once(entity.attributes)
        .chain(of_fields)
        .filter_map(|attributes| attributes.args.text("family"))
    {
        let name = family.value();
        if let Some((name, column)) = name.split_once(':') {
            errors.at(family, format!("a family's name holds no column; write `family = \"{name}\"`, and `column = \"{column}\"` on the field"));
        } else if !is_name(&name, 64) {
            errors.at(family, "a family's name is 1 to 64 letters, digits, `_`, `-` and `.`");
        }
    }
}

fn check_key(entity: &Entity, errors: &mut Errors) {
    if entity.key.parts.is_empty() && entity.attributes.row_key.is_none() {
        errors.at(&entity.input.ident, "this entity has no row key; mark a field `#[row_key]`");
    }
    if let Some(extra) = entity.key.parts.get(MOST_KEY_PARTS) {
        errors.at(
            entity.fields[extra.field].ident,
            format!("a key has at most {MOST_KEY_PARTS} parts; join some of them in one field"),
        );
    }
}

fn check_has_column(entity: &Entity, errors: &mut Errors) {
    if entity.fields.iter().all(|field| matches!(field.role, Role::Key | Role::Skipped)) {
        errors.at(&entity.input.ident, "this entity stores no column, and Bigtable has no empty rows; add a field that is not a key or skipped");
    }
}

fn check_owned(entity: &Entity, errors: &mut Errors) {
    let lifetimes: Vec<_> =
        entity.input.generics.lifetimes().map(|param| &param.lifetime.ident).collect();
    for field in &entity.fields {
        let is_stored_reference =
            types::is_reference(&field.syntax.ty) && !matches!(field.role, Role::Skipped);
        if is_stored_reference || types::mentions(&field.syntax.ty, &lifetimes) {
            errors.at(&field.syntax.ty, "a loaded entity has nothing to borrow from; use an owned type, such as `String` or `Vec<u8>`");
        }
    }
}

fn check_columns_distinct(entity: &Entity, errors: &mut Errors) {
    let mut owners = HashMap::new();
    for (field, column) in entity.columns() {
        let Some(family) = column.family.as_ref().map(LitStr::value) else { continue };
        let map = entity
            .columns()
            .find(|(_, map)| map.qualifier.is_none() && map.is_in(column.family.as_ref()));
        if let Some((map, _)) = map.filter(|(map, _)| map.ident != field.ident) {
            let message = format!(
                "the map `{}` owns the whole family `{family}`; give it, or this field, another `family`",
                map.name()
            );
            errors.at(field.culprit("family"), message);
        } else if let Some(qualifier) = &column.qualifier {
            if qualifier.len() > LONGEST_QUALIFIER {
                errors.at(
                    field.culprit("column"),
                    "a column's name takes at most 16 KiB; shorten it",
                );
            } else if let Some(earlier) = owners.insert((family.clone(), qualifier), field.name()) {
                let message = format!(
                    "`{earlier}` is already stored in `{family}:{qualifier}`; give one of them another `column`"
                );
                errors.at(field.culprit("column"), message);
            }
        }
    }
}

fn check_tokens_distinct(entity: &Entity, errors: &mut Errors) {
    let mut owners = HashMap::new();
    for field in entity.fields.iter().filter(|field| !matches!(field.role, Role::Skipped)) {
        let token = token_name(field.ident).to_string();
        if let Some(earlier) = owners.insert(token.clone(), field.name()) {
            errors.at(field.ident, format!("this field and `{earlier}` would both have the token `{token}`; rename one of them"));
        }
    }
}

fn check_map_defaults(entity: &Entity, errors: &mut Errors) {
    for (field, _) in entity.columns().filter(|(_, column)| column.qualifier.is_none()) {
        if let Some(path) = field.attributes.args.path("default") {
            errors.at(path, "a map cannot have `default = path`, since a saved empty map would load as the default; remove it");
        }
    }
}

fn check_one_revision(entity: &Entity, errors: &mut Errors) {
    for (field, _) in entity.with_strategy(Strategy::Revision).skip(1) {
        errors.at(field.culprit("revision"), "an entity has one revision; remove this one");
    }
}

fn check_rules_used_once(entity: &Entity, errors: &mut Errors) {
    let all_placed = entity.fields.iter().all(|field| match &field.role {
        Role::Stored(column) => column.family.is_some(),
        role => !matches!(role, Role::Unclear),
    });
    let mut ruled = Vec::new();
    for (rule, family) in
        entity.retention.iter().filter_map(|rule| Some((rule, rule.family.as_ref()?)))
    {
        let name = family.value();
        if ruled.contains(&name) {
            errors.at(&rule.token, format!("the family `{name}` already has a rule; put `max_versions` and `max_age` in one `gc(…)`"));
        } else if all_placed && !entity.columns().any(|(_, column)| column.is_in(Some(family))) {
            errors.at(family, format!("no field is stored in the family `{name}`; correct the name, or remove its `gc(…)` rule"));
        }
        ruled.push(name);
    }
}

fn check_ages(entity: &Entity, errors: &mut Errors) {
    for (field, column) in entity.columns() {
        let (attribute, harm) = match column.strategy {
            Strategy::TimestampZero => {
                ("timestamp_zero", "a cell at timestamp 0 would be collected at once")
            }
            Strategy::Counter => ("counter", "the count would start again whenever collection ran"),
            Strategy::Revision => {
                ("revision", "an expired revision would let a stale save through")
            }
            _ => continue,
        };
        if entity.rule_for(column).is_some_and(|rule| rule.max_age_millis.is_some()) {
            errors.at(field.culprit(attribute), format!("`{attribute}` cannot be used under `max_age`: {harm}; move the field to a family with no age rule"));
        }
    }
}

fn check_counters_bounded(entity: &Entity, errors: &mut Errors) {
    for (field, column) in entity.with_strategy(Strategy::Counter) {
        // Under an age rule, the counter has to move anyway.
        let is_settled = entity
            .rule_for(column)
            .is_some_and(|rule| rule.limits_versions || rule.max_age_millis.is_some());
        if let Some(family) = column.family.as_ref().filter(|_| !is_settled) {
            let limit =
                |name: &str| format!("`#[bigtable(gc(family = \"{name}\", max_versions = 1))]`");
            // The limit would cut the history of the counter's neighbours too.
            let historian = entity
                .with_strategy(Strategy::History)
                .find(|(_, other)| other.is_in(Some(family)));
            let fix = match historian {
                None => format!("add {} to the struct", limit(&family.value())),
                Some((other, _)) => format!(
                    "since `{}` keeps history here, give the counter `family = \"counts\"`, and add {} to the struct",
                    other.name(),
                    limit("counts")
                ),
            };
            errors.at(
                field.culprit("counter"),
                format!(
                    "each increment adds a version, so a counter's family needs a limit; {fix}"
                ),
            );
        }
    }
}
