//! `rename_all`, with serde's results. They become stored names, so they can never change.

use syn::LitStr;

use crate::errors::{Errors, list};

#[derive(Clone, Copy)]
enum Case {
    Lower,
    Upper,
    Pascal,
    Camel,
    Words { separator: &'static str, upper: bool },
}

const CASES: [(&str, Case); 8] = [
    ("lowercase", Case::Lower),
    ("UPPERCASE", Case::Upper),
    ("PascalCase", Case::Pascal),
    ("camelCase", Case::Camel),
    ("snake_case", Case::Words { separator: "_", upper: false }),
    ("SCREAMING_SNAKE_CASE", Case::Words { separator: "_", upper: true }),
    ("kebab-case", Case::Words { separator: "-", upper: false }),
    ("SCREAMING-KEBAB-CASE", Case::Words { separator: "-", upper: true }),
];

#[derive(Clone, Copy)]
pub struct Rename(Option<Case>);

impl Rename {
    pub fn new(rename_all: Option<&LitStr>, errors: &mut Errors) -> Self {
        Self(rename_all.and_then(|name| {
            let case = CASES.iter().find(|(known, _)| *known == name.value());
            if case.is_none() {
                errors.at(
                    name,
                    format!("unknown case; use one of {}", list(CASES.map(|(known, _)| known))),
                );
            }
            case.map(|(_, case)| *case)
        }))
    }

    /// Renames a name in snake case.
    pub fn field(self, name: &str) -> String {
        let pascal = || {
            name.split('_')
                .map(|word| with_first(word, char::to_ascii_uppercase))
                .collect::<String>()
        };
        match self.0 {
            None | Some(Case::Lower) => name.into(),
            Some(Case::Upper) => name.to_ascii_uppercase(),
            Some(Case::Pascal) => pascal(),
            Some(Case::Camel) => with_first(&pascal(), char::to_ascii_lowercase),
            Some(Case::Words { separator, upper: false }) => name.replace('_', separator),
            Some(Case::Words { separator, upper: true }) => {
                name.replace('_', separator).to_ascii_uppercase()
            }
        }
    }

    /// Renames a name in Pascal case.
    pub fn variant(self, name: &str) -> String {
        match self.0 {
            None | Some(Case::Pascal) => name.into(),
            Some(Case::Lower) => name.to_ascii_lowercase(),
            Some(Case::Upper) => name.to_ascii_uppercase(),
            Some(Case::Camel) => with_first(name, char::to_ascii_lowercase),
            Some(Case::Words { .. }) => {
                let letters = name.char_indices().flat_map(|(at, letter)| {
                    (at > 0 && letter.is_uppercase())
                        .then_some('_')
                        .into_iter()
                        .chain([letter.to_ascii_lowercase()])
                });
                self.field(&letters.collect::<String>())
            }
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().as_ref().map(change).into_iter().chain(letters).collect()
}
