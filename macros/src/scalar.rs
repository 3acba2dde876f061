//! The `CellValue` and `KeyPart` derives, for newtypes and for enums without fields.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Fields, Member, Type, parse_quote};

use crate::args::{Args, Place, Shape};
use crate::case::Rename;
use crate::errors::{Errors, list};

const CRATE: (&str, Shape, &str) = ("crate", Shape::Path, "crate = my_bigtable");
const NEWTYPE: Place = Place { takes: &[CRATE], misplaced: |_| None };
const INNER: Place = Place { takes: &[], misplaced: |_| None };
const ENUM: Place = Place {
    takes: &[("rename_all", Shape::Text, "rename_all = \"snake_case\""), CRATE],
    misplaced: |_| None,
};
const VARIANT: Place =
    Place { takes: &[("rename", Shape::Text, "rename = \"pro\"")], misplaced: |_| None };

#[derive(Clone, Copy, Debug)]
pub enum Trait {
    CellValue,
    KeyPart,
}

/// The bodies of the trait's two methods, which see `self`, or `__bytes`, and `__plain`.
struct Bodies {
    encode: TokenStream,
    decode: TokenStream,
}

pub fn derive(input: &DeriveInput, which: Trait) -> TokenStream {
    let mut errors = Errors::default();
    let place = if matches!(input.data, Data::Enum(_)) { &ENUM } else { &NEWTYPE };
    let args = Args::read(&input.attrs, place, &mut errors);
    let runtime = args.runtime();
    let name = match which {
        Trait::CellValue => quote!(#runtime::CellValue),
        Trait::KeyPart => quote!(#runtime::KeyPart),
    };

    let mut generics = input.generics.clone();
    let bodies = match &input.data {
        Data::Enum(data) if !data.variants.is_empty() => Some(named(
            &variant_names(data, Rename::from_args(&args, &mut errors), &mut errors),
            which,
            &runtime,
        )),
        Data::Struct(data) if data.fields.len() == 1 => {
            data.fields.iter().zip(data.fields.members()).next().map(|(field, member)| {
                Args::read(&field.attrs, &INNER, &mut errors);
                let inner = &field.ty;
                if !generics.params.is_empty() {
                    generics.make_where_clause().predicates.push(parse_quote!(#inner: #name));
                }
                wrapped(inner, &member, which, &runtime)
            })
        }
        _ => {
            let advice = match which {
                Trait::CellValue => {
                    "for anything else, put `#[bigtable(codec = Json)]` on the entity's field"
                }
                Trait::KeyPart => {
                    "for a key of several parts, give the entity a `#[row_key]` field for each"
                }
            };
            errors.at(&input.ident, format!("`{which:?}` is derived for a struct with one field, or an enum without fields; {advice}"));
            None
        }
    };
    // After a mistake the impl still stands, so that uses of the type give no more errors.
    let Bodies { encode, decode } =
        bodies.filter(|_| errors.is_empty()).unwrap_or_else(|| named(&[], which, &runtime));

    let private = quote!(#runtime::__private);
    let (bytes, byte, flag) = (
        quote!(impl ::core::convert::AsRef<[::core::primitive::u8]>),
        quote!(::core::primitive::u8),
        quote!(::core::primitive::bool),
    );
    let methods = match which {
        Trait::CellValue => quote! {
            fn to_cell(&self) -> #private::Result<#bytes, #runtime::CodecError> { #encode }
            fn from_cell(__bytes: &[#byte]) -> #private::Result<Self, #runtime::CodecError> { #decode }
        },
        Trait::KeyPart => quote! {
            fn to_part(&self, __plain: #flag) -> #bytes { #encode }
            fn from_part(__bytes: &[#byte], __plain: #flag) -> #private::Option<Self> { #decode }
        },
    };
    let (ident, errors) = (&input.ident, errors.into_tokens());
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #errors
        #[automatically_derived]
        impl #impl_generics #name for #ident #type_generics #where_clause { #methods }
    }
}

fn wrapped(inner: &Type, member: &Member, which: Trait, runtime: &TokenStream) -> Bodies {
    let wrap = quote!(map(|__inner| Self { #member: __inner }));
    match which {
        Trait::CellValue => Bodies {
            encode: quote!(<#inner as #runtime::CellValue>::to_cell(&self.#member)),
            decode: quote!(<#inner as #runtime::CellValue>::from_cell(__bytes).#wrap),
        },
        Trait::KeyPart => Bodies {
            encode: quote!(<#inner as #runtime::KeyPart>::to_part(&self.#member, __plain)),
            decode: quote!(<#inner as #runtime::KeyPart>::from_part(__bytes, __plain).#wrap),
        },
    }
}

fn variant_names<'a>(
    data: &'a DataEnum,
    rename: Rename,
    errors: &mut Errors,
) -> Vec<(&'a syn::Ident, String)> {
    let mut names: Vec<(&syn::Ident, String)> = Vec::new();
    for variant in &data.variants {
        if !matches!(variant.fields, Fields::Unit) {
            errors.at(&variant.fields, "a variant with fields cannot be stored by its name; put `#[bigtable(codec = Json)]` on the entity's field instead");
        }
        let args = Args::read(&variant.attrs, &VARIANT, errors);
        let name = args
            .text("rename")
            .map_or_else(|| rename.variant(&variant.ident.unraw().to_string()), syn::LitStr::value);
        if let Some((earlier, _)) = names.iter().find(|(_, taken)| *taken == name) {
            let culprit = args
                .text("rename")
                .map_or_else(|| variant.ident.to_token_stream(), ToTokens::to_token_stream);
            errors.at(
                culprit,
                format!("`{earlier}` is already stored as `{name}`; rename one of them"),
            );
        }
        names.push((&variant.ident, name));
    }
    names
}

fn named(names: &[(&syn::Ident, String)], which: Trait, runtime: &TokenStream) -> Bodies {
    let private = quote!(#runtime::__private);
    let (variants, texts): (Vec<&syn::Ident>, Vec<String>) = names.iter().cloned().unzip();
    let patterns = texts.iter().map(|name| Literal::byte_string(name.as_bytes()));
    let text = if names.is_empty() {
        quote!("")
    } else {
        quote!(match self { #(Self::#variants => #texts,)* })
    };
    let found = quote!(match __bytes { #(#patterns => #private::Some(Self::#variants),)* _ => #private::None });
    let expected = format!("one of {}", list(texts.iter().map(String::as_str)));
    match which {
        Trait::CellValue => Bodies {
            encode: quote!(#private::Ok(#text)),
            decode: quote!(#private::Option::ok_or_else(#found, || #runtime::CodecError::expected(#expected))),
        },
        Trait::KeyPart => Bodies { encode: text, decode: found },
    }
}
