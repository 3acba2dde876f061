//! The rules that need only the struct's own attributes.

use std::collections::{HashMap, HashSet};

use syn::Ident;

use super::model::{Derive, Holds, Purpose, Record, Role, TimeRole};
use super::template::Form;
use crate::errors::Errors;
use crate::types;

/// As many as the runtime has tuple impls for.
const MOST_KEY_PARTS: usize = 8;
const LONGEST_QUALIFIER: usize = 16 * 1024;
const LONGEST_TABLE_NAME: usize = 50;
const LONGEST_FAMILY_NAME: usize = 64;

pub fn all(record: &Record, errors: &mut Errors) {
    if record.derive == Derive::Entity {
        check_table(record, errors);
        check_families_given(record, errors);
        check_key(record, errors);
        check_coded_key_forms(record, errors);
        check_one_revision(record, errors);
        check_one_dating_time(record, errors);
        check_one_rule_a_family(record, errors);
    } else {
        check_nothing_of_an_entity(record, errors);
    }
    check_family_names(record, errors);
    check_has_column(record, errors);
    check_owned(record, errors);
    check_qualifiers(record, errors);
    check_tokens_distinct(record, errors);
    check_dependent_arguments(record, errors);
    check_maps(record, errors);
}

fn is_name(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn check_table(record: &Record, errors: &mut Errors) {
    let table = &record.attributes.args.table;
    let is_valid = |name: &str| is_name(name, LONGEST_TABLE_NAME) && !name.starts_with(['-', '.']);
    match table.value() {
        Some(name) if !is_valid(&name.value()) => {
            errors.at(name, "a table's name is 1 to 50 letters, digits, `_`, `-` and `.`, and starts with neither of the last two");
        }
        None if !table.is_attempted() => errors
            .at(&record.input.ident, "this entity has no table; add `#[bigtable(table = \"…\")]`"),
        _ => {}
    }
}

fn check_families_given(record: &Record, errors: &mut Errors) {
    if record.attributes.args.family.is_attempted() {
        return;
    }
    // A group's fields may name their own.
    let mut columns =
        record.members().filter(|(_, member)| !matches!(member.holds, Holds::Group { .. }));
    if let Some((field, _)) =
        columns.find(|(field, _)| !field.attributes.args.family.is_attempted())
    {
        errors.at(field.ident, "this field has no column family; add `#[bigtable(family = \"…\")]` to the struct, or to each stored field");
    }
}

fn check_family_names(record: &Record, errors: &mut Errors) {
    let of_fields = record.members().map(|(field, _)| &field.attributes.args.family);
    let families = std::iter::once(&record.attributes.args.family).chain(of_fields);
    for family in families.filter_map(|family| family.value()) {
        let name = family.value();
        if let Some((name, column)) = name.split_once(':') {
            errors.at(family, format!("a family's name holds no column; write `family = \"{name}\"`, and `column = \"{column}\"` on the field"));
        } else if !is_name(&name, LONGEST_FAMILY_NAME) {
            errors.at(family, "a family's name is 1 to 64 letters, digits, `_`, `-` and `.`");
        }
    }
}

fn check_key(record: &Record, errors: &mut Errors) {
    if record.key.parts.is_empty() && record.attributes.marks.row_key.is_none() {
        errors.at(&record.input.ident, "this entity has no row key; mark a field `#[row_key]`");
    }
    if let Some(extra) = record.keys().nth(MOST_KEY_PARTS) {
        errors.at(
            extra.ident,
            format!("a key has at most {MOST_KEY_PARTS} parts; join some of them in one field"),
        );
    }
}

fn check_coded_key_forms(record: &Record, errors: &mut Errors) {
    for (field, part) in record.keys().zip(&record.key.parts) {
        let has_form = !matches!(part.form, Form::Natural | Form::Rest);
        if let Some(codec) = field.attributes.args.codec.name().filter(|_| has_form) {
            errors.at(codec, "both this codec and the form in `key = \"…\"` say how the part is written; remove one of them");
        }
    }
}

fn check_nothing_of_an_entity(record: &Record, errors: &mut Errors) {
    let args = &record.attributes.args;
    let mut names: Vec<Option<&Ident>> = vec![args.table.name(), args.key.name()];
    names.extend(args.gc.iter().map(|(name, _)| Some(name)));
    for field in &record.fields {
        let args = &field.attributes.args;
        names.extend([field.attributes.marks.row_key.as_ref(), args.revision.name()]);
        names.extend([args.written_at.name(), args.event_time.name(), args.expires_at.name()]);
    }
    for name in names.into_iter().flatten() {
        errors.at(name, format!("`{name}` describes a whole row, and a group is only some of its columns; move it to the entity"));
    }
}

fn check_has_column(record: &Record, errors: &mut Errors) {
    let may_be_stored =
        |purpose: &Purpose| matches!(purpose, Purpose::Stored(_) | Purpose::Unclear);
    if !record.fields.iter().any(|field| may_be_stored(&field.purpose)) {
        errors.at(&record.input.ident, "this struct stores no column, and Bigtable has no empty rows; add a field that is not a key, a timestamp or skipped");
    }
}

fn check_owned(record: &Record, errors: &mut Errors) {
    let lifetimes: Vec<_> =
        record.input.generics.lifetimes().map(|param| &param.lifetime.ident).collect();
    for field in &record.fields {
        let is_stored_reference =
            types::is_reference(&field.syntax.ty) && !matches!(field.purpose, Purpose::Skipped);
        if is_stored_reference || types::mentions(&field.syntax.ty, &lifetimes) {
            errors.at(&field.syntax.ty, "a loaded entity has nothing to borrow from; use an owned type, such as `String` or `Vec<u8>`");
        }
    }
}

fn check_qualifiers(record: &Record, errors: &mut Errors) {
    for (field, _) in record.members() {
        let args = &field.attributes.args;
        let names = args.column.value().into_iter().chain(args.prefix.value());
        for name in names.filter(|name| name.value().len() > LONGEST_QUALIFIER) {
            errors.at(name, "a column's name takes at most 16 KiB; shorten it");
        }
    }
}

fn check_tokens_distinct(record: &Record, errors: &mut Errors) {
    let mut owners = HashMap::new();
    for field in record.fields.iter().filter(|field| field.has_token()) {
        let token = field.token();
        if let Some(earlier) = owners.insert(token.to_string(), field.name()) {
            errors.at(&token, format!("this field and `{earlier}` would both have the token `{token}`; give one of them another with `#[bigtable(token = NAME)]`"));
        }
    }
}

fn check_dependent_arguments(record: &Record, errors: &mut Errors) {
    for (field, _) in record.members() {
        let args = &field.attributes.args;
        if let Some(merge) = args.merge.name().filter(|_| !args.columns.is_attempted()) {
            errors.at(merge, "`merge` is for a map with a column for each entry; add `columns`");
        }
        if let Some(prefix) = args.prefix.name().filter(|_| !args.flatten.is_attempted()) {
            errors.at(prefix, "`prefix` is for a group, so add `flatten`; a map's columns are named like `column = \"tag:{}\"`");
        }
    }
}

fn check_maps(record: &Record, errors: &mut Errors) {
    for (field, member) in record.members() {
        let Holds::Map { names, merges } = &member.holds else { continue };
        let args = &field.attributes.args;
        if let Some(Some(path)) = args.default.value() {
            errors.at(path, "a map cannot have `default = path`, since a saved empty map would load as the default; remove it");
        }
        if *merges || args.merge.is_attempted() || member.role == Role::ReadOnly {
            continue;
        }
        if let Some(history) = args.history.name() {
            errors.at(history, "a save replaces this whole map, and in a history a removed entry would come back; add `merge`, or remove `history`");
        } else if let Some(column) = args.column.value().filter(|_| names.has_literal_text()) {
            errors.at(column, "a save replaces this whole map, and Bigtable cannot delete columns by their prefix; add `merge`, or remove the literal text");
        }
    }
}

fn check_one_revision(record: &Record, errors: &mut Errors) {
    for (field, _) in record.with_role(Role::Revision).skip(1) {
        errors.at(
            field.attributes.args.revision.name(),
            "an entity has one revision; remove this one",
        );
    }
}

fn check_one_dating_time(record: &Record, errors: &mut Errors) {
    for (field, role) in record.dating_times().skip(1) {
        let args = &field.attributes.args;
        let name = if role == TimeRole::EventTime {
            args.event_time.name()
        } else {
            args.expires_at.name()
        };
        errors.at(name.unwrap_or(field.ident), "a cell has one timestamp, so an entity has one `event_time` or `expires_at`; remove this one, or store it as an ordinary field");
    }
}

fn check_one_rule_a_family(record: &Record, errors: &mut Errors) {
    let mut ruled = HashSet::new();
    for rule in &record.retention {
        let Some(name) = rule.family.as_ref().map(syn::LitStr::value) else { continue };
        if !ruled.insert(name.clone()) {
            errors.at(&rule.token, format!("the family `{name}` already has a rule; put `max_versions` and `max_age` in one `gc(…)`"));
        }
    }
}
