//! The `BigtableEntity` derive: attributes, then a model, checks on it, and thin generated code.

mod attributes;
mod check;
mod expand;
mod fallback;
mod model;
mod retention;
mod template;
mod token;
mod types;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::errors::Errors;
use attributes::Attributes;
use model::Entity;

pub fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let attributes = Attributes::of_struct(&input.attrs, &mut errors);
    if let Some(entity) = Entity::new(input, &attributes, &mut errors) {
        check::all(&entity, &mut errors);
        if errors.is_empty() {
            return expand::entity(&entity);
        }
    }
    let mut output = errors.into_tokens();
    output.extend(fallback::entity(input, &attributes.args.runtime()));
    output
}
