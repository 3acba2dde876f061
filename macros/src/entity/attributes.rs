//! The attributes of a struct or a field, and which of them go together.

use syn::{Attribute, Ident, Meta};

use crate::args::{Args, Place, Shape};
use crate::errors::Errors;

const FAMILY: (&str, Shape, &str) = ("family", Shape::Text, "family = \"profile\"");

static STRUCT: Place = Place {
    takes: &[
        ("table", Shape::Text, "table = \"users\""),
        FAMILY,
        ("key", Shape::Text, "key = \"user#{id}\""),
        ("rename_all", Shape::Text, "rename_all = \"camelCase\""),
        ("crate", Shape::Path, "crate = my_bigtable"),
        ("gc", Shape::List(&GC), "gc(family = \"profile\", max_versions = 5)"),
    ],
    misplaced,
};

static GC: Place = Place {
    takes: &[
        FAMILY,
        ("max_versions", Shape::Number, "max_versions = 5"),
        ("max_age", Shape::Text, "max_age = \"30d\""),
    ],
    misplaced: |_| None,
};

static FIELD: Place = Place {
    takes: &[
        FAMILY,
        ("column", Shape::Text, "column = \"email\""),
        ("codec", Shape::Path, "codec = Json"),
        ("default", Shape::FlagOrPath, "default = path::to::function"),
        ("skip", Shape::Flag, "skip"),
        ("history", Shape::Flag, "history"),
        ("read_only", Shape::Flag, "read_only"),
        ("columns", Shape::Flag, "columns"),
        ("revision", Shape::Flag, "revision"),
        ("counter", Shape::Flag, "counter"),
    ],
    misplaced,
};

fn misplaced(name: &str) -> Option<String> {
    Some(match name {
        "latest_only" | "row_key" => format!("`{name}` is an attribute of its own; write `#[{name}]`"),
        "timestamp_zero" => "`timestamp_zero` belongs to `latest_only`; write `#[latest_only(timestamp_zero)]`".into(),
        "rename" => "a field's column is named with `column = \"…\"`, and a struct's table with `table = \"…\"`".into(),
        _ if STRUCT.has(name) => format!("`{name}` describes the whole entity; move it to the struct"),
        _ if FIELD.has(name) => format!("`{name}` describes one field; move it to that field"),
        _ if GC.has(name) => format!("`{name}` is part of a family's rule; write `#[bigtable(gc({name} = …))]` on the struct"),
        _ => return None,
    })
}

/// Each attribute, those that it rules out, and why.
const CONFLICTS: [(&str, &[&str], &str); 7] = [
    (
        "row_key",
        &[
            "latest_only",
            "family",
            "column",
            "codec",
            "default",
            "skip",
            "history",
            "read_only",
            "columns",
            "revision",
            "counter",
        ],
        "a key part is not stored in a cell",
    ),
    (
        "skip",
        &[
            "latest_only",
            "family",
            "column",
            "codec",
            "history",
            "read_only",
            "columns",
            "revision",
            "counter",
        ],
        "a skipped field is not stored",
    ),
    (
        "read_only",
        &["latest_only", "history", "revision", "counter"],
        "a read-only field is never written",
    ),
    (
        "counter",
        &["latest_only", "history", "revision", "columns", "codec", "default"],
        "a counter is one column of 8 bytes that starts at 0, and each increment adds a version",
    ),
    (
        "revision",
        &["timestamp_zero", "history", "columns", "codec", "default"],
        "a revision is one latest-only column of a fixed form",
    ),
    (
        "columns",
        &["history", "column"],
        "a map replaces its whole family, since in a history a removed entry would come back",
    ),
    ("history", &["latest_only"], "a field keeps either its history or only its latest value"),
];

pub struct Attributes {
    pub args: Args,
    pub row_key: Option<Ident>,
    pub latest_only: Option<Ident>,
    pub timestamp_zero: Option<Ident>,
}

impl Attributes {
    pub fn of_struct(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let read = Self::read(attributes, &STRUCT, errors);
        if let Some(row_key) = &read.row_key {
            errors
                .at(row_key, "`#[row_key]` marks a field; move it to the field that holds the key");
        }
        read
    }

    /// Also gives whether the attributes agree with each other.
    pub fn of_field(attributes: &[Attribute], errors: &mut Errors) -> (Self, bool) {
        let read = Self::read(attributes, &FIELD, errors);
        let mut refused = Vec::new();
        for (name, rivals, reason) in CONFLICTS {
            if read.find(name).is_none() || refused.contains(&name) {
                continue;
            }
            for &rival in rivals {
                if let Some(token) = read.find(rival).filter(|_| !refused.contains(&rival)) {
                    errors.at(
                        token,
                        format!(
                            "`{rival}` cannot be used with `{name}`: {reason}; remove one of them"
                        ),
                    );
                    refused.push(rival);
                }
            }
        }
        (read, refused.is_empty())
    }

    fn read(attributes: &[Attribute], place: &Place, errors: &mut Errors) -> Self {
        let args = Args::read(attributes, place, errors);
        let mut read = Self { args, row_key: None, latest_only: None, timestamp_zero: None };
        for attribute in attributes {
            let (name, slot) = match attribute.path().get_ident() {
                Some(name) if name == "row_key" => (name, &mut read.row_key),
                Some(name) if name == "latest_only" => (name, &mut read.latest_only),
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
                    Ok(argument) if argument == "timestamp_zero" => read.timestamp_zero = Some(argument),
                    _ => errors.at(meta, "unknown argument; write `#[latest_only]` or `#[latest_only(timestamp_zero)]`"),
                },
            }
        }
        read
    }

    /// The user's token for any attribute or argument.
    pub fn find(&self, name: &str) -> Option<&Ident> {
        let own = [&self.row_key, &self.latest_only, &self.timestamp_zero].into_iter().flatten();
        own.chain(self.args.names()).find(|given| *given == name)
    }
}
