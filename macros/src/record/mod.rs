//! The `BigtableEntity` and `BigtableColumns` derives: attributes, then a model, checks on it, and
//! thin generated code.
//!
//! The rules that relate one column to another are not here. A group's columns may come from
//! another crate, so the runtime checks those in constants.

mod attributes;
mod check;
mod describe;
mod expand;
mod fallback;
mod impls;
mod model;
mod retention;
mod template;
mod token;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::errors::Errors;
use attributes::StructAttributes;
pub use model::Derive;
use model::Record;

pub fn derive(input: &DeriveInput, derive: Derive) -> TokenStream {
    let mut errors = Errors::default();
    let attributes = StructAttributes::read(&input.attrs, &mut errors);
    if let Some(record) = Record::new(input, derive, &attributes, &mut errors) {
        check::all(&record, &mut errors);
        if errors.is_empty() {
            return expand::record(&record);
        }
    }
    let mut output = errors.into_tokens();
    output.extend(fallback::record(input, derive, &attributes.args.runtime.runtime_path()));
    output
}
