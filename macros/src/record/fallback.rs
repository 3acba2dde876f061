//! Stand-in impls for a derive that failed, so that each use of the struct gives no further error.
//! The errors beside them stop the build, so none of this ever runs.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_quote};

use super::attributes::FieldAttributes;
use super::impls::Impls;
use super::model::{Derive, token_name};
use super::token::Token;
use crate::errors::Errors;

pub fn record(input: &DeriveInput, derive: Derive, runtime: &TokenStream) -> TokenStream {
    let (nothing, never) = (TokenStream::new, || quote!(::core::unreachable!()));
    let mut impls = Impls::new(input, Vec::new(), tokens(input));
    impls.allow([quote!(DeleteColumns)]);
    if derive == Derive::Group {
        impls.group(quote!([]), nothing(), never());
    } else {
        impls.entity(quote!(__bigtable::Description::EMPTY), never(), nothing(), never(), None);
        impls.allow([quote!(Save), quote!(Update)]);
        impls.revised(never());
        impls.expiring(&parse_quote!(__bigtable::Option<::std::time::SystemTime>));
    }
    impls.finish(runtime)
}

fn tokens(input: &DeriveInput) -> TokenStream {
    let Data::Struct(data) = &input.data else { return TokenStream::new() };
    let token = Token::without_slot("Unchecked");
    let mut taken = HashSet::new();
    let tokens = data.fields.iter().filter_map(|field| {
        // Their errors have been reported already.
        let attributes = FieldAttributes::read(&field.attrs, &mut Errors::default());
        let name = token_name(field.ident.as_ref()?, &attributes);
        taken.insert(name.clone()).then(|| token.define(field, &name))
    });
    tokens.collect()
}
