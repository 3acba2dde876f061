//! Reads the arguments of `#[bigtable(…)]` into typed structs.

mod value;
mod written;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Token, Type};

use crate::errors::{Errors, list, nearest};
pub use value::{Flag, Value};
pub use written::Written;

/// The arguments that one place takes. Declare them with [`arguments!`].
pub trait Arguments: Default {
    const NAMES: &[&str];

    /// The argument of this name, and an example of it.
    fn find(&mut self, name: &str) -> Option<(&mut dyn Fill, &'static str)>;

    /// Advice for a name that belongs somewhere else.
    fn misplaced(name: &str) -> Option<String>;

    fn read(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut args = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("bigtable"))
        {
            match attribute.parse_args_with(Punctuated::<Written, Token![,]>::parse_terminated) {
                Ok(written) => written.into_iter().for_each(|written| args.add(written, errors)),
                Err(error) => {
                    errors.push(error);
                    Self::NAMES.iter().for_each(|name| args.excuse(name));
                }
            }
        }
        args
    }

    fn add(&mut self, written: Written, errors: &mut Errors) {
        let word = written.name.to_string();
        if let Some((argument, example)) = self.find(&word) {
            return argument.fill(written, example, errors);
        }
        let message = if let Some(advice) = Self::misplaced(&word) {
            advice
        } else if let Some(meant) = nearest(&word, Self::NAMES.iter().copied()) {
            self.excuse(meant);
            format!("unknown argument `{word}`; did you mean `{meant}`?")
        } else if Self::NAMES.is_empty() {
            format!("unknown argument `{word}`; remove it")
        } else {
            let names = list(Self::NAMES.iter().copied());
            format!("unknown argument `{word}`; this place takes {names}")
        };
        errors.at(written.name, message);
    }

    /// Keeps an argument that already has an error from getting a second for being absent.
    fn excuse(&mut self, name: &str) {
        if let Some((argument, _)) = self.find(name) {
            argument.mark_attempted();
        }
    }
}

/// Declares a struct of arguments. Each has its name as written, and an example for messages.
macro_rules! arguments {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $place:ident {
            $($field:ident($name:literal, $example:literal): $type:ty,)*
        }
        $(misplaced: $misplaced:path)?
    ) => {
        $(#[$doc])*
        #[derive(Default)]
        $visibility struct $place {
            $(pub $field: $type,)*
        }

        impl $crate::args::Arguments for $place {
            const NAMES: &[&str] = &[$($name),*];

            fn find(&mut self, name: &str) -> Option<(&mut dyn $crate::args::Fill, &'static str)> {
                match name {
                    $($name => Some((&mut self.$field, $example)),)*
                    _ => None,
                }
            }

            fn misplaced(_name: &str) -> Option<String> {
                None$(.or($misplaced(_name)))?
            }
        }
    };
}
pub(crate) use arguments;

/// Takes what the user wrote for one argument.
pub trait Fill {
    fn fill(&mut self, written: Written, example: &str, errors: &mut Errors);
    fn mark_attempted(&mut self);
}

/// An argument that may be given once.
pub struct Arg<T> {
    given: Option<(Ident, T)>,
    is_attempted: bool,
}

impl<T> Default for Arg<T> {
    fn default() -> Self {
        Self { given: None, is_attempted: false }
    }
}

impl<T> Arg<T> {
    /// The user's own token, if the argument is present and well formed.
    pub fn name(&self) -> Option<&Ident> {
        self.given.as_ref().map(|(name, _)| name)
    }

    pub fn value(&self) -> Option<&T> {
        self.given.as_ref().map(|(_, value)| value)
    }

    pub fn is_given(&self) -> bool {
        self.given.is_some()
    }

    /// Whether the argument is present, even if it is wrong.
    pub fn is_attempted(&self) -> bool {
        self.is_attempted
    }
}

impl Arg<Type> {
    /// For `crate = …`: the path of the runtime crate.
    pub fn runtime_path(&self) -> TokenStream {
        self.value().map_or_else(|| quote!(::bigtable_entity), ToTokens::to_token_stream)
    }
}

impl<T: Value> Fill for Arg<T> {
    fn fill(&mut self, written: Written, example: &str, errors: &mut Errors) {
        if self.is_given() {
            let name = written.name;
            return errors.at(&name, format!("`{name}` is given twice; remove one"));
        }
        self.is_attempted = true;
        self.given = value::fit(written, example, errors);
    }

    fn mark_attempted(&mut self) {
        self.is_attempted = true;
    }
}

/// An argument that may be repeated.
impl<T: Value> Fill for Vec<(Ident, T)> {
    fn fill(&mut self, written: Written, example: &str, errors: &mut Errors) {
        self.extend(value::fit(written, example, errors));
    }

    fn mark_attempted(&mut self) {}
}
