//! Reads the arguments of `#[bigtable(…)]`, and checks their names and shapes against a table.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Lit, LitInt, LitStr, Token, Type, token};

use crate::errors::{Errors, list, nearest};

#[derive(Clone, Copy)]
pub enum Shape {
    Flag,
    Text,
    Number,
    /// A path or type, bare or in quotes as serde writes it.
    Path,
    FlagOrPath,
    /// Arguments of its own. It may be repeated.
    List(&'static Place),
}

/// The arguments that one place takes: each one's name, shape and an example.
pub struct Place {
    pub takes: &'static [(&'static str, Shape, &'static str)],
    /// Advice for the names that belong somewhere else.
    pub misplaced: fn(&str) -> Option<String>,
}

impl Place {
    pub fn has(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.takes.iter().map(|(name, ..)| *name)
    }
}

struct Written {
    name: Ident,
    value: WrittenValue,
}

enum WrittenValue {
    None,
    Literal(Lit),
    Path(Box<Type>),
    List(Punctuated<Written, Token![,]>),
    /// An `=` with nothing after it.
    Empty,
}

impl Parse for Written {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if !input.peek(Ident::peek_any) {
            return Err(input.error("expected an argument's name, as in `family = \"…\"`"));
        }
        let name = Ident::parse_any(input)?;
        let value = if input.peek(token::Paren) {
            let content;
            syn::parenthesized!(content in input);
            WrittenValue::List(Punctuated::parse_terminated(&content)?)
        } else if input.parse::<Option<Token![=]>>()?.is_none() {
            WrittenValue::None
        } else if input.is_empty() || input.peek(Token![,]) {
            WrittenValue::Empty
        } else if input.peek(Lit) {
            WrittenValue::Literal(input.parse()?)
        } else {
            WrittenValue::Path(input.parse()?)
        };
        Ok(Self { name, value })
    }
}

enum Value {
    Flag,
    Text(LitStr),
    Number(LitInt),
    Path(Box<Type>),
    List(Args),
}

#[derive(Default)]
pub struct Args {
    given: Vec<(Ident, Value)>,
    /// Arguments that were attempted and already have an error, so need no second for being absent.
    botched: Vec<&'static str>,
}

impl Args {
    pub fn read(attributes: &[Attribute], place: &Place, errors: &mut Errors) -> Self {
        let mut args = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("bigtable"))
        {
            match attribute.parse_args_with(Punctuated::<Written, Token![,]>::parse_terminated) {
                Ok(written) => {
                    written.into_iter().for_each(|written| args.add(written, place, errors))
                }
                Err(error) => {
                    errors.push(error);
                    args.botched.extend(place.names());
                }
            }
        }
        args
    }

    fn add(&mut self, Written { name, value }: Written, place: &Place, errors: &mut Errors) {
        let Some(&(known, shape, example)) = place.takes.iter().find(|(known, ..)| name == known)
        else {
            return self.refuse_unknown(&name, place, errors);
        };
        if !matches!(shape, Shape::List(_)) && self.name(known).is_some() {
            return errors.at(&name, format!("`{known}` is given twice; remove one"));
        }
        match Self::fit(value, shape, errors) {
            Ok(value) => self.given.push((name, value)),
            Err(culprit) => {
                let problem = match (shape, &culprit) {
                    (Shape::Flag, _) => "takes no value",
                    (_, None) => "needs a value",
                    (Shape::Text, _) => "takes a string literal",
                    (Shape::Number, _) => "takes a whole number",
                    (Shape::List(_), _) => "takes a list",
                    (Shape::Path | Shape::FlagOrPath, _) => "takes a path",
                };
                errors.at(
                    culprit.unwrap_or(quote!(#name)),
                    format!("`{known}` {problem}; write it like `{example}`"),
                );
                self.botched.push(known);
            }
        }
    }

    /// Gives the value, or the tokens that are wrong with it.
    fn fit(
        value: WrittenValue,
        shape: Shape,
        errors: &mut Errors,
    ) -> Result<Value, Option<TokenStream>> {
        Ok(match (value, shape) {
            (WrittenValue::None, Shape::Flag | Shape::FlagOrPath) => Value::Flag,
            (WrittenValue::Literal(Lit::Str(text)), Shape::Text) => Value::Text(text),
            (WrittenValue::Literal(Lit::Int(number)), Shape::Number) => Value::Number(number),
            (WrittenValue::Path(path), Shape::Path | Shape::FlagOrPath) => Value::Path(path),
            (WrittenValue::Literal(Lit::Str(text)), Shape::Path | Shape::FlagOrPath) => {
                Value::Path(text.parse().map_err(|_| Some(text.to_token_stream()))?)
            }
            (WrittenValue::List(written), Shape::List(place)) => {
                let mut args = Self::default();
                written.into_iter().for_each(|written| args.add(written, place, errors));
                Value::List(args)
            }
            (WrittenValue::Literal(literal), _) => return Err(Some(literal.into_token_stream())),
            (WrittenValue::Path(path), _) => return Err(Some(path.into_token_stream())),
            _ => return Err(None),
        })
    }

    fn refuse_unknown(&mut self, name: &Ident, place: &Place, errors: &mut Errors) {
        let word = name.to_string();
        if let Some(advice) = (place.misplaced)(&word) {
            return errors.at(name, advice);
        }
        match nearest(&word, place.names()) {
            Some(meant) => {
                errors.at(name, format!("unknown argument `{word}`; did you mean `{meant}`?"));
                self.botched.push(meant);
            }
            None if place.takes.is_empty() => {
                errors.at(name, format!("unknown argument `{word}`; remove it"))
            }
            None => errors.at(
                name,
                format!("unknown argument `{word}`; this place takes {}", list(place.names())),
            ),
        }
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.given.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    /// The user's own token for an argument that is present and well formed.
    pub fn name(&self, name: &str) -> Option<&Ident> {
        self.names().find(|given| *given == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.given.iter().map(|(name, _)| name)
    }

    /// Whether the argument is present, even if it is wrong.
    pub fn mentions(&self, name: &str) -> bool {
        self.name(name).is_some() || self.botched.contains(&name)
    }

    pub fn text(&self, name: &str) -> Option<&LitStr> {
        if let Value::Text(text) = self.value(name)? { Some(text) } else { None }
    }

    pub fn number(&self, name: &str) -> Option<&LitInt> {
        if let Value::Number(number) = self.value(name)? { Some(number) } else { None }
    }

    pub fn path(&self, name: &str) -> Option<&Type> {
        if let Value::Path(path) = self.value(name)? { Some(path) } else { None }
    }

    pub fn lists(&self) -> impl Iterator<Item = (&Ident, &Args)> {
        self.given.iter().filter_map(|(name, value)| {
            if let Value::List(args) = value { Some((name, args)) } else { None }
        })
    }

    /// The path of the runtime crate.
    pub fn runtime(&self) -> TokenStream {
        self.path("crate").map_or_else(|| quote!(::bigtable_entity), ToTokens::to_token_stream)
    }
}
