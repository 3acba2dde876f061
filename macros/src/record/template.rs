//! Templates: the layout of a row key, and the names of a map's columns.

use proc_macro2::Span;
use syn::LitStr;

use crate::errors::{Errors, list};

const UNBALANCED: &str = "the braces do not pair up; write each part as `{field}`, and keep braces out of the literal text";
/// More digits than any integer has, and as many as the runtime has room for.
const WIDEST_DIGITS: usize = 40;

/// How a part is written: what follows the `:` in `{id:plain}`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Natural,
    Plain,
    Digits {
        width: usize,
        base: Base,
    },
    BigEndian,
    SimpleUuid,
    UpperUuid,
    UuidBytes,
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Decimal,
    LowerHex,
    UpperHex,
}

impl Form {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "plain" => Self::Plain,
            "be" => Self::BigEndian,
            "simple" => Self::SimpleUuid,
            "upper" => Self::UpperUuid,
            "bytes" => Self::UuidBytes,
            "rest" => Self::Rest,
            _ => {
                let padded = text.strip_prefix('0')?;
                let (width, base) = match (padded.strip_suffix('x'), padded.strip_suffix('X')) {
                    (Some(width), _) => (width, Base::LowerHex),
                    (_, Some(width)) => (width, Base::UpperHex),
                    _ => (padded, Base::Decimal),
                };
                let width =
                    width.parse().ok().filter(|width| (1..=WIDEST_DIGITS).contains(width))?;
                Self::Digits { width, base }
            }
        })
    }
}

pub struct Template {
    pub leading: String,
    pub parts: Vec<Part>,
    /// The template's text, for errors about it.
    pub span: Span,
}

pub struct Part {
    /// The key field that it holds. A map's part has no name.
    pub name: String,
    pub form: Form,
    /// The literal text after the part.
    pub then: String,
}

impl Template {
    /// A key's layout, from `key = "…"` or from the order of the `keys` among all the `fields`.
    pub fn of_key(
        text: Option<&LitStr>,
        keys: &[String],
        fields: &[String],
        errors: &mut Errors,
    ) -> Self {
        let Some(text) = text.filter(|_| !keys.is_empty()) else { return Self::joined(keys) };
        let template = Self::parse(text).and_then(|key| key.names_each_once(keys, fields));
        template.unwrap_or_else(|problem| {
            errors.at(text, problem);
            Self::joined(keys)
        })
    }

    /// The names of a map's columns, from its `column = "…"`. It has exactly one part.
    pub fn of_map(text: Option<&LitStr>, errors: &mut Errors) -> Self {
        let bare = || Self::joined(&[String::new()]);
        let Some(text) = text else { return bare() };
        let problem = match Self::parse(text) {
            Err(problem) => problem,
            Ok(template) => match &template.parts[..] {
                [Part { form: Form::Rest, .. }] => {
                    "a column's name may hold any bytes; remove `:rest`".into()
                }
                [part] if part.name.is_empty() => return template,
                _ => "a map has a column for each entry, so its `column` holds one `{}` for the entry's key; write it like `\"tag:{}\"`".into(),
            },
        };
        errors.at(text, problem);
        bare()
    }

    pub fn has_literal_text(&self) -> bool {
        !self.leading.is_empty() || self.parts.iter().any(|part| !part.then.is_empty())
    }

    fn joined(names: &[String]) -> Self {
        let parts = names.iter().enumerate().map(|(index, name)| Part {
            name: name.clone(),
            form: Form::Natural,
            then: if index + 1 == names.len() { "" } else { "#" }.into(),
        });
        Self { leading: String::new(), parts: parts.collect(), span: Span::call_site() }
    }

    fn parse(text: &LitStr) -> Result<Self, String> {
        let whole = text.value();
        let mut pieces = whole.split('{');
        let leading = pieces.next().filter(|leading| !leading.contains('}')).ok_or(UNBALANCED)?;
        let parts = pieces.map(Part::parse).collect::<Result<_, _>>()?;
        Ok(Self { leading: leading.into(), parts, span: text.span() })
    }

    fn names_each_once(self, keys: &[String], fields: &[String]) -> Result<Self, String> {
        for (index, Part { name, .. }) in self.parts.iter().enumerate() {
            if !fields.contains(name) {
                let keys = list(keys.iter().map(String::as_str));
                return Err(format!("there is no field `{name}`; the key's fields are {keys}"));
            }
            if !keys.contains(name) {
                return Err(format!("`{name}` is in the key, so mark that field `#[row_key]`"));
            }
            if self.parts[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("the key holds `{{{name}}}` twice; remove one"));
            }
        }
        match keys.iter().find(|&key| self.parts.iter().all(|part| part.name != *key)) {
            Some(key) => Err(format!(
                "the key leaves out `{key}`; add `{{{key}}}`, or take `#[row_key]` off that field"
            )),
            None => Ok(self),
        }
    }
}

impl Part {
    /// Reads what follows a `{`, up to the next.
    fn parse(piece: &str) -> Result<Self, String> {
        let (inside, then) =
            piece.split_once('}').filter(|(_, then)| !then.contains('}')).ok_or(UNBALANCED)?;
        let (name, form) = match inside.split_once(':') {
            None => (inside, Form::Natural),
            Some((name, form)) => {
                let unknown = || {
                    format!(
                        "`{{{inside}}}` has an unknown form; write `{{{name}}}`, `{{{name}:plain}}`, \
                         a width of up to {WIDEST_DIGITS} as in `012`, `016x` or `016X`, or one of \
                         `be`, `simple`, `upper`, `bytes` and `rest`"
                    )
                };
                (name, Form::parse(form).ok_or_else(unknown)?)
            }
        };
        Ok(Self { name: name.trim_start_matches("r#").into(), form, then: then.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_are_written_as_format_writes_them() {
        let digits = |width, base| Some(Form::Digits { width, base });
        assert_eq!(Form::parse("012"), digits(12, Base::Decimal));
        assert_eq!(Form::parse("016x"), digits(16, Base::LowerHex));
        assert_eq!(Form::parse("08X"), digits(8, Base::UpperHex));
        for wrong in ["", "0", "00", "12", "x", "0x", "041", "016b"] {
            assert_eq!(Form::parse(wrong), None, "{wrong}");
        }
    }
}
