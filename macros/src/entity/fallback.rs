//! Stand-in impls for a derive that failed, so that each use of the entity gives no further error.
//! The errors beside them stop the build, so none of this ever runs.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput};

use super::expand::Impls;
use super::model::token_name;
use super::token;

pub fn entity(input: &DeriveInput, runtime: &TokenStream) -> TokenStream {
    let fields = if let Data::Struct(data) = &input.data { Some(&data.fields) } else { None };
    let mut taken = HashSet::new();
    let tokens = fields.into_iter().flatten().filter_map(|field| {
        let ident = field.ident.as_ref().filter(|ident| taken.insert(token_name(ident)))?;
        let token =
            token::define(runtime, field, ident, "Unchecked", 0, &quote!(__bigtable::unchecked()));
        Some(quote!(#[allow(dead_code)] #token))
    });
    let never = quote!(::core::unreachable!());
    let impls = Impls {
        bounds: Vec::new(),
        tokens: tokens.collect(),
        schema: never.clone(),
        write_key: TokenStream::new(),
        write_fields: TokenStream::new(),
        read: never.clone(),
        key_types: None,
        saveable: true,
        revision: Some(never),
    };
    impls.render(input, runtime)
}
