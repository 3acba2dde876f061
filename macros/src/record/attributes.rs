//! The attributes of a struct or a field, and which of them go together.

use syn::{Attribute, Ident, LitInt, LitStr, Meta, Type};

use crate::args::{Arg, Arguments, Flag, arguments};
use crate::errors::Errors;

arguments! {
    pub struct StructArgs {
        table("table", "table = \"users\""): Arg<LitStr>,
        family("family", "family = \"profile\""): Arg<LitStr>,
        key("key", "key = \"user#{id}\""): Arg<LitStr>,
        rename_all("rename_all", "rename_all = \"camelCase\""): Arg<LitStr>,
        runtime("crate", "crate = my_bigtable"): Arg<Type>,
        gc("gc", "gc(family = \"profile\", max_versions = 5)"): Vec<(Ident, RuleArgs)>,
    }
    misplaced: misplaced
}

arguments! {
    pub struct RuleArgs {
        family("family", "family = \"profile\""): Arg<LitStr>,
        max_versions("max_versions", "max_versions = 5"): Arg<LitInt>,
        max_age("max_age", "max_age = \"30d\""): Arg<LitStr>,
    }
}

arguments! {
    pub struct FieldArgs {
        family("family", "family = \"profile\""): Arg<LitStr>,
        column("column", "column = \"email\""): Arg<LitStr>,
        codec("codec", "codec = Json"): Arg<Type>,
        default("default", "default = path::to::function"): Arg<Option<Type>>,
        token("token", "token = EMAIL_FIELD"): Arg<Ident>,
        skip("skip", "skip"): Arg<Flag>,
        history("history", "history"): Arg<Flag>,
        read_only("read_only", "read_only"): Arg<Flag>,
        columns("columns", "columns"): Arg<Flag>,
        merge("merge", "merge"): Arg<Flag>,
        flatten("flatten", "flatten"): Arg<Flag>,
        prefix("prefix", "prefix = \"home_\""): Arg<LitStr>,
        revision("revision", "revision"): Arg<Flag>,
        counter("counter", "counter"): Arg<Flag>,
        sum("sum", "sum"): Arg<Flag>,
        written_at("written_at", "written_at"): Arg<Flag>,
        event_time("event_time", "event_time"): Arg<Flag>,
        expires_at("expires_at", "expires_at(family = \"cache\")"): Arg<Option<ExpiryArgs>>,
    }
    misplaced: misplaced
}

arguments! {
    pub struct ExpiryArgs {
        family("family", "family = \"cache\""): Arg<LitStr>,
    }
}

fn misplaced(name: &str) -> Option<String> {
    Some(match name {
        "latest_only" | "row_key" => format!("`{name}` is an attribute of its own; write `#[{name}]`"),
        "timestamp_zero" => "`timestamp_zero` belongs to `latest_only`; write `#[latest_only(timestamp_zero)]`".into(),
        "rename" => "a field's column is named with `column = \"…\"`, and a struct's table with `table = \"…\"`".into(),
        _ if StructArgs::NAMES.contains(&name) => format!("`{name}` describes the whole entity; move it to the struct"),
        _ if FieldArgs::NAMES.contains(&name) => format!("`{name}` describes one field; move it to that field"),
        _ if RuleArgs::NAMES.contains(&name) => format!("`{name}` is part of a family's rule; write `#[bigtable(gc({name} = …))]` on the struct"),
        _ => return None,
    })
}

/// The attributes that stand outside `#[bigtable(…)]`.
#[derive(Default)]
pub struct Marks {
    pub row_key: Option<Ident>,
    pub latest_only: Option<Ident>,
    pub timestamp_zero: Option<Ident>,
}

impl Marks {
    fn read(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut marks = Self::default();
        for attribute in attributes {
            let (name, slot) = match attribute.path().get_ident() {
                Some(name) if name == "row_key" => (name, &mut marks.row_key),
                Some(name) if name == "latest_only" => (name, &mut marks.latest_only),
                _ => continue,
            };
            if slot.replace(name.clone()).is_some() {
                errors.at(name, format!("`#[{name}]` is given twice; remove one"));
                continue;
            }
            match &attribute.meta {
                Meta::Path(_) => {}
                meta if name == "row_key" => errors.at(meta, "`#[row_key]` takes no arguments; lay a key out with `#[bigtable(key = \"…\")]` on the struct"),
                meta => match attribute.parse_args::<Ident>() {
                    Ok(argument) if argument == "timestamp_zero" => marks.timestamp_zero = Some(argument),
                    _ => errors.at(meta, "unknown argument; write `#[latest_only]` or `#[latest_only(timestamp_zero)]`"),
                },
            }
        }
        marks
    }
}

pub struct StructAttributes {
    pub args: StructArgs,
    pub marks: Marks,
}

impl StructAttributes {
    pub fn read(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let (args, marks) = (StructArgs::read(attributes, errors), Marks::read(attributes, errors));
        if let Some(row_key) = &marks.row_key {
            errors
                .at(row_key, "`#[row_key]` marks a field; move it to the field that holds the key");
        }
        Self { args, marks }
    }
}

pub struct FieldAttributes {
    pub args: FieldArgs,
    pub marks: Marks,
}

/// An attribute that says what a field is, the only others that go with it, and why.
type Company<'a> = (Option<&'a Ident>, Vec<Option<&'a Ident>>, &'static str);

impl FieldAttributes {
    pub fn read(attributes: &[Attribute], errors: &mut Errors) -> Self {
        Self { args: FieldArgs::read(attributes, errors), marks: Marks::read(attributes, errors) }
    }

    /// Reports the attributes that contradict another, and returns whether there were none.
    pub fn check_agreement(&self, errors: &mut Errors) -> bool {
        let (mut given, mut agree) = (self.given(), true);
        for (name, allowed, reason) in self.companies() {
            let Some(name) = name.filter(|name| given.contains(name)) else { continue };
            given.retain(|&rival| {
                let fits = rival == name || allowed.contains(&Some(rival));
                if !fits {
                    let message = format!(
                        "`{rival}` cannot be used with `{name}`: {reason}; remove one of them"
                    );
                    errors.at(rival, message);
                    agree = false;
                }
                fits
            });
        }
        agree
    }

    fn given(&self) -> Vec<&Ident> {
        let (args, marks) = (&self.args, &self.marks);
        let all = [
            marks.row_key.as_ref(),
            marks.latest_only.as_ref(),
            args.family.name(),
            args.column.name(),
            args.codec.name(),
            args.default.name(),
            args.token.name(),
            args.skip.name(),
            args.history.name(),
            args.read_only.name(),
            args.columns.name(),
            args.merge.name(),
            args.flatten.name(),
            args.prefix.name(),
            args.revision.name(),
            args.counter.name(),
            args.sum.name(),
            args.written_at.name(),
            args.event_time.name(),
            args.expires_at.name(),
        ];
        all.into_iter().flatten().collect()
    }

    fn companies(&self) -> Vec<Company<'_>> {
        const TIME: &str = "a time field is a timestamp, not a column";
        let args = &self.args;
        let (family, column, token) = (args.family.name(), args.column.name(), args.token.name());
        let (codec, default, prefix) = (args.codec.name(), args.default.name(), args.prefix.name());
        let (columns, merge) = (args.columns.name(), args.merge.name());
        let (history, read_only) = (args.history.name(), args.read_only.name());
        let latest_only = self.marks.latest_only.as_ref();
        let dated_latest_only = latest_only.filter(|_| self.marks.timestamp_zero.is_none());
        let stored =
            [family, column, token, codec, default, columns, merge, args.flatten.name(), prefix];
        vec![
            (self.marks.row_key.as_ref(), vec![codec, token], "a key part is not stored in a cell"),
            (args.skip.name(), vec![default], "a skipped field is not stored"),
            (args.written_at.name(), vec![], TIME),
            (args.event_time.name(), vec![], TIME),
            (args.expires_at.name(), vec![], TIME),
            (read_only, stored.into(), "a read-only field is never written"),
            (
                args.counter.name(),
                vec![family, column, token],
                "a counter is one column of 8 bytes that starts at 0, and each increment adds a version",
            ),
            (
                args.sum.name(),
                vec![family, column, token],
                "a sum is one cell of 8 bytes that starts at 0, and only `add` changes it",
            ),
            (
                args.revision.name(),
                vec![family, column, token, dated_latest_only],
                "a revision is one latest-only column of a fixed form",
            ),
            (
                args.flatten.name(),
                vec![family, prefix, token, latest_only, history, read_only],
                "a group's own fields name its columns and give their codecs and defaults",
            ),
            (history, stored.into(), "a field keeps either its history or only its latest value"),
        ]
    }
}
