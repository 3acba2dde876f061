//! An enum that is stored as its variant's name or number.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Fields, Ident, LitStr};

use super::{EnumArgs, Impl, Trait, cell_decoder, encoder, part_decoder};
use crate::args::{Arg, Arguments, arguments};
use crate::case::Rename;
use crate::errors::{Errors, list};

const FIXED_WIDTH_INTEGERS: [&str; 10] =
    ["i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64", "u128"];

arguments! {
    struct VariantArgs {
        rename("rename", "rename = \"pro\""): Arg<LitStr>,
    }
}

#[derive(Default)]
pub struct Variants<'a> {
    idents: Vec<&'a Ident>,
    names: Vec<String>,
    /// The integer type that a cell holds, if it does not hold the name.
    repr: Option<Ident>,
}

impl<'a> Variants<'a> {
    pub fn new(
        input: &DeriveInput,
        data: &'a DataEnum,
        args: &EnumArgs,
        errors: &mut Errors,
    ) -> Self {
        let rename = Rename::new(args.rename_all.value(), errors);
        let mut variants = Self::default();
        data.variants.iter().for_each(|variant| variants.add(variant, rename, errors));
        if let Some(flag) = args.repr.name() {
            variants.repr = integer_repr(input);
            if variants.repr.is_none() {
                errors.at(flag, "`repr` stores the enum's integer, which needs a fixed width; add `#[repr(i32)]`, or the type that the cells hold");
            }
        }
        variants
    }

    fn add(&mut self, variant: &'a syn::Variant, rename: Rename, errors: &mut Errors) {
        if !matches!(variant.fields, Fields::Unit) {
            errors.at(&variant.fields, "a variant with fields cannot be stored by its name; put `#[bigtable(codec = Json)]` on the entity's field instead");
        }
        let args = VariantArgs::read(&variant.attrs, errors);
        let (name, culprit) = match args.rename.value() {
            Some(text) => (text.value(), text.to_token_stream()),
            None => (
                rename.variant(&variant.ident.unraw().to_string()),
                variant.ident.to_token_stream(),
            ),
        };
        if let Some(taken) = self.names.iter().position(|taken| *taken == name) {
            let earlier = self.idents[taken];
            errors.at(
                culprit,
                format!("`{earlier}` is already stored as `{name}`; rename one of them"),
            );
        }
        self.idents.push(&variant.ident);
        self.names.push(name);
    }

    pub fn implement(&self, which: Trait) -> Impl {
        let (name, items) = match which {
            Trait::CellValue => (quote!(__bigtable::CellValue), self.cell_value()),
            Trait::KeyPart => (quote!(__bigtable::KeyPart), self.key_part()),
        };
        Impl { name, parameter: None, bound: None, items }
    }

    fn cell_value(&self) -> TokenStream {
        let (encode, decode) = match &self.repr {
            Some(integer) => self.by_number(integer),
            None => {
                let expected = format!("one of {}", list(self.names.iter().map(String::as_str)));
                let (found, unknown) =
                    (self.find_name(), quote!(__bigtable::unknown_variant(#expected, __bytes)));
                (self.name(), quote!(__bigtable::Option::ok_or_else(#found, || #unknown)))
            }
        };
        let (encode, decode) = (encoder(quote!(to_cell), encode), cell_decoder(decode));
        quote!(const ONE_SPELLING: ::core::primitive::bool = true; #encode #decode)
    }

    fn key_part(&self) -> TokenStream {
        let encode = encoder(quote!(to_part), self.name());
        let decode = part_decoder(quote!(from_part), self.find_name());
        quote!(#encode #decode)
    }

    fn name(&self) -> TokenStream {
        let Self { idents, names, .. } = self;
        if idents.is_empty() {
            return quote!(__bigtable::Ok(""));
        }
        quote!(__bigtable::Ok(match self { #(Self::#idents => #names,)* }))
    }

    fn find_name(&self) -> TokenStream {
        let idents = &self.idents;
        let patterns = self.names.iter().map(|name| Literal::byte_string(name.as_bytes()));
        quote!(match __bytes {
            #(#patterns => __bigtable::Some(Self::#idents),)*
            _ => __bigtable::None,
        })
    }

    fn by_number(&self, integer: &Ident) -> (TokenStream, TokenStream) {
        let (idents, integer) = (&self.idents, quote!(::core::primitive::#integer));
        let encode = quote!(__bigtable::Ok(match self {
            #(Self::#idents => (Self::#idents as #integer).to_be_bytes(),)*
        }));
        let expected = format!("the number of {}", list(self.names.iter().map(String::as_str)));
        let decode = quote!(match <#integer as __bigtable::CellValue>::from_cell(__bytes) {
            #(__bigtable::Ok(__number) if __number == Self::#idents as #integer => {
                __bigtable::Ok(Self::#idents)
            })*
            _ => __bigtable::Err(__bigtable::unknown_number::<#integer>(#expected, __bytes)),
        });
        (encode, decode)
    }
}

fn integer_repr(input: &DeriveInput) -> Option<Ident> {
    let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut tokens = reprs.flat_map(|repr| repr.parse_args::<TokenStream>().unwrap_or_default());
    tokens.find_map(|token| match token {
        TokenTree::Ident(ident) if FIXED_WIDTH_INTEGERS.iter().any(|name| ident == name) => {
            Some(ident)
        }
        _ => None,
    })
}
