//! The layout of a row key, from `key = "…"` or from the order of the fields.

use syn::LitStr;

use super::model::{Field, Role};
use crate::errors::{Errors, list};

#[derive(Default)]
pub struct Template {
    pub leading: String,
    pub parts: Vec<Part>,
}

pub struct Part {
    /// An index into the entity's fields.
    pub field: usize,
    pub plain: bool,
    /// The literal text after the part.
    pub then: String,
}

impl Template {
    pub fn new(text: Option<&LitStr>, fields: &[Field], errors: &mut Errors) -> Self {
        let keys: Vec<_> =
            (0..fields.len()).filter(|&index| matches!(fields[index].role, Role::Key)).collect();
        let Some(text) = text.filter(|_| !keys.is_empty()) else { return Self::joined(&keys) };
        Self::parse(&text.value(), fields, &keys).unwrap_or_else(|problem| {
            errors.at(text, problem);
            Self::joined(&keys)
        })
    }

    fn joined(keys: &[usize]) -> Self {
        let then = |field| if keys.last() == Some(&field) { "" } else { "#" };
        let parts =
            keys.iter().map(|&field| Part { field, plain: false, then: then(field).into() });
        Self { leading: String::new(), parts: parts.collect() }
    }

    fn parse(text: &str, fields: &[Field], keys: &[usize]) -> Result<Self, String> {
        const UNBALANCED: &str = "the braces do not pair up; write each part as `{field}`, and keep braces out of the literal text";
        let mut pieces = text.split('{');
        let mut template =
            Self { leading: pieces.next().unwrap_or_default().into(), parts: Vec::new() };
        for piece in pieces {
            let (inside, then) = piece.split_once('}').ok_or(UNBALANCED)?;
            let (name, plain) = match inside.split_once(':') {
                None => (inside, false),
                Some((name, "plain")) => (name, true),
                Some((name, _)) => {
                    return Err(format!(
                        "`{{{inside}}}` has an unknown format; write `{{{name}}}` or `{{{name}:plain}}`"
                    ));
                }
            };
            let field = find_key(name.trim_start_matches("r#"), fields, keys)?;
            template.push(Part { field, plain, then: then.into() }, fields)?;
        }
        if template.leading.contains('}')
            || template.parts.iter().any(|part| part.then.contains('}'))
        {
            return Err(UNBALANCED.into());
        }
        match keys.iter().find(|&&key| template.parts.iter().all(|part| part.field != key)) {
            Some(&omitted) => Err(format!(
                "the key leaves out `{0}`; add `{{{0}}}`, or take `#[row_key]` off that field",
                fields[omitted].name()
            )),
            None => Ok(template),
        }
    }

    fn push(&mut self, part: Part, fields: &[Field]) -> Result<(), String> {
        let name = fields[part.field].name();
        if self.parts.iter().any(|earlier| earlier.field == part.field) {
            return Err(format!("the key holds `{{{name}}}` twice; remove one"));
        }
        if self.parts.last().is_some_and(|previous| previous.then.is_empty()) {
            return Err(format!(
                "nothing separates `{{{name}}}` from the part before it, so two keys could be the same; put `#` between them"
            ));
        }
        if part.then.starts_with(|first: char| !first.is_ascii_punctuation()) {
            return Err(format!(
                "the text after `{{{name}}}` must start with punctuation, so that the part's end can be found; put `#` there"
            ));
        }
        self.parts.push(part);
        Ok(())
    }
}

fn find_key(name: &str, fields: &[Field], keys: &[usize]) -> Result<usize, String> {
    match fields.iter().position(|field| field.name() == name) {
        Some(field) if keys.contains(&field) => Ok(field),
        Some(_) => Err(format!("`{name}` is in the key, so mark that field `#[row_key]`")),
        None => {
            let names: Vec<_> = keys.iter().map(|&key| fields[key].name()).collect();
            Err(format!(
                "there is no field `{name}`; the key's fields are {}",
                list(names.iter().map(String::as_str))
            ))
        }
    }
}
