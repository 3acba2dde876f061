//! The types that an argument's value can have.

use quote::ToTokens;
use syn::parse::Parse;
use syn::{Ident, Lit, LitInt, LitStr, Type};

use super::Arguments;
use super::written::{Written, WrittenValue};
use crate::errors::Errors;

pub trait Value: Sized {
    /// Completes "`name` takes …".
    const TAKES: &str;

    fn from_written(written: WrittenValue, errors: &mut Errors) -> Option<Self>;
}

/// Gives an argument's name and value, or reports why the value does not fit.
pub fn fit<T: Value>(written: Written, example: &str, errors: &mut Errors) -> Option<(Ident, T)> {
    let Written { name, value } = written;
    let takes = format!("takes {}", T::TAKES);
    let (culprit, problem) = match &value {
        WrittenValue::Literal(literal) => (literal.to_token_stream(), takes),
        WrittenValue::Path(path) => (path.to_token_stream(), takes),
        WrittenValue::List(_) => (name.to_token_stream(), takes),
        WrittenValue::Empty if T::TAKES == Flag::TAKES => (name.to_token_stream(), takes),
        WrittenValue::None | WrittenValue::Empty => {
            (name.to_token_stream(), "needs a value".into())
        }
    };
    let value = T::from_written(value, errors);
    if value.is_none() {
        errors.at(culprit, format!("`{name}` {problem}; write it like `{example}`"));
    }
    Some((name, value?))
}

/// An argument with no value.
pub struct Flag;

impl Value for Flag {
    const TAKES: &str = "no value";

    fn from_written(written: WrittenValue, _: &mut Errors) -> Option<Self> {
        matches!(written, WrittenValue::None).then_some(Self)
    }
}

impl Value for LitStr {
    const TAKES: &str = "a string literal";

    fn from_written(written: WrittenValue, _: &mut Errors) -> Option<Self> {
        if let WrittenValue::Literal(Lit::Str(text)) = written { Some(text) } else { None }
    }
}

impl Value for LitInt {
    const TAKES: &str = "a whole number";

    fn from_written(written: WrittenValue, _: &mut Errors) -> Option<Self> {
        if let WrittenValue::Literal(Lit::Int(number)) = written { Some(number) } else { None }
    }
}

impl Value for Type {
    const TAKES: &str = "a path";

    fn from_written(written: WrittenValue, _: &mut Errors) -> Option<Self> {
        bare_or_quoted(written)
    }
}

impl Value for Ident {
    const TAKES: &str = "a name";

    fn from_written(written: WrittenValue, _: &mut Errors) -> Option<Self> {
        bare_or_quoted(written)
    }
}

/// Rust code as it stands, or in quotes as serde writes it.
fn bare_or_quoted<T: Parse>(written: WrittenValue) -> Option<T> {
    match written {
        WrittenValue::Path(path) => syn::parse2(path.into_token_stream()).ok(),
        WrittenValue::Literal(Lit::Str(text)) => text.parse().ok(),
        _ => None,
    }
}

/// An argument that may also stand alone.
impl<T: Value> Value for Option<T> {
    const TAKES: &str = T::TAKES;

    fn from_written(written: WrittenValue, errors: &mut Errors) -> Option<Self> {
        match written {
            WrittenValue::None => Some(None),
            written => T::from_written(written, errors).map(Some),
        }
    }
}

/// An argument with arguments of its own.
impl<A: Arguments> Value for A {
    const TAKES: &str = "a list";

    fn from_written(written: WrittenValue, errors: &mut Errors) -> Option<Self> {
        let WrittenValue::List(list) = written else { return None };
        let mut args = Self::default();
        list.into_iter().for_each(|written| args.add(written, errors));
        Some(args)
    }
}
