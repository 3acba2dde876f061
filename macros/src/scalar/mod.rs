//! The `CellValue` and `KeyPart` derives, for newtypes and for enums without fields.

mod newtype;
mod variants;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, LitStr, Type, WherePredicate};

use crate::args::{Arg, Arguments, Flag, arguments};
use crate::errors::Errors;
use newtype::Newtype;
use variants::Variants;

arguments! {
    struct NewtypeArgs {
        runtime("crate", "crate = my_bigtable"): Arg<Type>,
    }
}

arguments! {
    struct EnumArgs {
        rename_all("rename_all", "rename_all = \"snake_case\""): Arg<LitStr>,
        repr("repr", "repr"): Arg<Flag>,
        runtime("crate", "crate = my_bigtable"): Arg<Type>,
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Trait {
    CellValue,
    KeyPart,
}

/// One impl for the user's type.
struct Impl {
    name: TokenStream,
    /// A generic parameter besides the type's own.
    parameter: Option<syn::GenericParam>,
    bound: Option<WherePredicate>,
    items: TokenStream,
}

pub fn derive(input: &DeriveInput, which: Trait) -> TokenStream {
    let mut errors = Errors::default();
    let (runtime, impls) = match &input.data {
        Data::Enum(data) if !data.variants.is_empty() => {
            let args = EnumArgs::read(&input.attrs, &mut errors);
            let variants = Variants::new(input, data, &args, &mut errors);
            (args.runtime.runtime_path(), vec![variants.implement(which)])
        }
        _ => {
            let args = NewtypeArgs::read(&input.attrs, &mut errors);
            let newtype = Newtype::new(input, &mut errors);
            if newtype.is_none() {
                errors.at(&input.ident, wrong_shape(which));
            }
            let impls = newtype.map(|newtype| newtype.implement(which)).unwrap_or_default();
            (args.runtime.runtime_path(), impls)
        }
    };
    // After a mistake an impl still stands, so that uses of the type give no more errors.
    let impls = if errors.is_empty() { impls } else { vec![Variants::default().implement(which)] };
    let (impls, errors) = (impls.into_iter().map(|one| one.render(input)), errors.into_tokens());
    quote! {
        #errors
        const _: () = {
            use #runtime::__private as __bigtable;
            #(#impls)*
        };
    }
}

fn wrong_shape(which: Trait) -> String {
    let advice = match which {
        Trait::CellValue => {
            "for a column to each field, derive `BigtableColumns`; for anything else, put \
             `#[bigtable(codec = Json)]` on the entity's field"
        }
        Trait::KeyPart => {
            "for a key of several parts, give the entity a `#[row_key]` field for each"
        }
    };
    format!(
        "`{which:?}` is derived for a struct with one field, or an enum without fields; {advice}"
    )
}

impl Impl {
    fn render(self, input: &DeriveInput) -> TokenStream {
        let Self { name, items, .. } = self;
        let mut generics = input.generics.clone();
        generics.params.extend(self.parameter);
        generics.make_where_clause().predicates.extend(self.bound);
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        let (ident, type_generics) = (&input.ident, input.generics.split_for_impl().1);
        quote! {
            #[automatically_derived]
            impl #impl_generics #name for #ident #type_generics #where_clause { #items }
        }
    }
}

/// A method that gives the bytes of `self`.
fn encoder(name: TokenStream, body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        fn #name(&self) -> __bigtable::Result<
            impl ::core::convert::AsRef<[::core::primitive::u8]>,
            __bigtable::CodecError,
        > { #body }
    }
}

/// The method that reads a cell from `__bytes`.
fn cell_decoder(body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        fn from_cell(
            __bytes: &[::core::primitive::u8],
        ) -> __bigtable::Result<Self, __bigtable::CodecError> { #body }
    }
}

/// A method that reads a key part from `__bytes`.
fn part_decoder(name: TokenStream, body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        fn #name(__bytes: &[::core::primitive::u8]) -> __bigtable::Option<Self> { #body }
    }
}
