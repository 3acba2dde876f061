//! Rust names for a table and its columns.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";
/// These cannot be raw identifiers either.
const PATH_KEYWORDS: [&str; 3] = ["crate", "self", "super"];
/// A struct with one of these names would hide a type that it or its callers use.
const TYPES: &str = "BigtableEntity Box Client Counter Err Error Json JsonValue None Ok Option Result \
    Rfc3339 Self Some String SystemTime Text UnixMillis UnixSeconds Vec BTreeMap BTreeSet";
const LONGEST_NAME: usize = 48;

pub fn of_struct(table: &str) -> String {
    let name = table.to_upper_camel_case();
    let name = match name.strip_suffix('s') {
        Some(stem) if stem.ends_with("ie") => format!("{}y", &stem[..stem.len() - 2]),
        Some(stem) if stem.len() > 1 && !stem.ends_with(['s', 'u', 'i']) => stem.into(),
        _ => name,
    };
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return format!("Row{name}");
    }
    if TYPES.split(' ').any(|taken| taken == name) { name + "Row" } else { name }
}

/// Gives each field a name of its own. All are ASCII in lower case, so their constants differ too.
#[derive(Default)]
pub struct Fields(HashSet<String>);

impl Fields {
    /// `context` tells apart two fields that want one name.
    pub fn add(&mut self, wanted: &str, context: &str) -> String {
        let qualified = identifier(&format!("{context} {wanted}"));
        let numbered = (2..).map(|number| format!("{qualified}_{number}"));
        let mut candidates = [identifier(wanted), qualified.clone()].into_iter().chain(numbered);
        let name = candidates.find(|name| self.0.insert(name.clone())).unwrap_or_default();
        if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("r#{name}") } else { name }
    }
}

fn identifier(text: &str) -> String {
    let ascii =
        text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { ' ' });
    let name = ascii.take(LONGEST_NAME).collect::<String>().to_snake_case();
    match name.chars().next() {
        None => "value".into(),
        Some('0'..='9') => format!("column_{name}"),
        _ if PATH_KEYWORDS.contains(&name.as_str()) => name + "_",
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_table_gives_a_struct_name_that_hides_nothing() {
        let tables = ["users", "user-entries", "status", "options", "2024.logs", "_"];
        assert_eq!(
            tables.map(of_struct),
            ["User", "UserEntry", "Status", "OptionRow", "Row2024Log", "Row"]
        );
    }

    #[test]
    fn any_columns_give_distinct_identifiers() {
        let mut fields = Fields::default();
        let columns = ["type", "Type", "TYPE", "Self", "firstName", "2fa", "", "名", "_"];
        let expected = [
            "r#type",
            "f_type",
            "f_type_2",
            "self_",
            "first_name",
            "column_2fa",
            "value",
            "f",
            "f_2",
        ];
        assert_eq!(columns.map(|column| fields.add(column, "f")), expected);
    }
}
