//! Writes a struct as Rust.

use super::strategy::Strategy;
use crate::words;

const WIDTH: usize = 80;

pub struct Struct {
    pub comments: Vec<String>,
    /// The arguments of each `#[bigtable(…)]`.
    pub attributes: Vec<String>,
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Default)]
pub struct Field {
    pub comments: Vec<String>,
    pub is_key: bool,
    /// `None` for a field that is not a column.
    pub strategy: Option<Strategy>,
    /// Of its `#[bigtable(…)]`.
    pub arguments: Vec<String>,
    pub name: String,
    pub rust_type: String,
}

impl Struct {
    pub fn render(&self) -> String {
        let mut lines = self.imports();
        lines.push(String::new());
        lines.extend(comment_lines(&self.comments, ""));
        lines.push("#[derive(BigtableEntity, Clone, Debug, PartialEq)]".into());
        lines.extend(self.attributes.iter().map(|arguments| format!("#[bigtable({arguments})]")));
        // Clippy takes the limits of two families for one attribute that is given twice.
        if self.attributes.iter().filter(|list| list.starts_with("gc(")).count() > 1 {
            lines.push("#[allow(clippy::duplicated_attributes)]".into());
        }
        lines.push(format!("pub struct {} {{", self.name));
        for field in &self.fields {
            lines.extend(comment_lines(&field.comments, "    "));
            lines.extend(field.lines().iter().map(|line| format!("    {line}")));
        }
        lines.push("}\n".into());
        lines.join("\n")
    }

    fn imports(&self) -> Vec<String> {
        let is_used = |name: &&str| {
            *name == "BigtableEntity"
                || self.fields.iter().any(|field| field.rust_type.contains(name))
        };
        let import = |module: &str, names: &[&'static str]| match Vec::from_iter(
            names.iter().copied().filter(is_used),
        )[..]
        {
            [] => None,
            [only] => Some(format!("use {module}::{only};")),
            ref several => Some(format!("use {module}::{{{}}};", several.join(", "))),
        };
        let mut lines = Vec::from_iter(import("std::collections", &["BTreeMap", "BTreeSet"]));
        lines.extend(import("std::time", &["SystemTime"]));
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.extend(import("bigtable_entity", &["BigtableEntity", "Counter", "JsonValue"]));
        lines
    }
}

impl Field {
    fn lines(&self) -> Vec<String> {
        let (mut lines, mut arguments) = (Vec::new(), self.arguments.clone());
        match self.strategy {
            None => lines.extend(self.is_key.then(|| "#[row_key]".into())),
            Some(Strategy::LatestOnly) => lines.push("#[latest_only]".into()),
            Some(Strategy::TimestampZero) => lines.push("#[latest_only(timestamp_zero)]".into()),
            Some(Strategy::History) => arguments.push("history".into()),
            Some(Strategy::ReadOnly) => arguments.push("read_only".into()),
            Some(Strategy::Sum) => arguments.push("sum".into()),
        }
        if !arguments.is_empty() {
            lines.push(format!("#[bigtable({})]", arguments.join(", ")));
        }
        lines.push(format!("pub {}: {},", self.name, self.rust_type));
        lines
    }
}

fn comment_lines(comments: &[String], indent: &str) -> impl Iterator<Item = String> {
    let lines =
        comments.iter().flat_map(move |text| words::wrap(text, WIDTH - indent.len() - "// ".len()));
    lines.map(move |line| format!("{indent}// {line}"))
}
