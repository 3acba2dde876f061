//! A struct that is stored as the one value that it wraps.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Member, Type, WherePredicate, parse_quote};

use super::{Impl, Trait, cell_decoder, encoder, part_decoder};
use crate::args::{Arguments, arguments};
use crate::errors::Errors;
use crate::types;

arguments! {
    struct FieldArgs {}
}

pub struct Newtype<'a> {
    inner: &'a Type,
    member: Member,
    /// The `PhantomData` fields.
    markers: Vec<Member>,
    is_generic: bool,
}

impl<'a> Newtype<'a> {
    pub fn new(input: &'a DeriveInput, errors: &mut Errors) -> Option<Self> {
        let Data::Struct(data) = &input.data else { return None };
        let (markers, values): (Vec<_>, Vec<_>) = data
            .fields
            .iter()
            .zip(data.fields.members())
            .partition(|(field, _)| types::is_named(&field.ty, "PhantomData"));
        let [(field, member)] = <[_; 1]>::try_from(values).ok()?;
        FieldArgs::read(&field.attrs, errors);
        Some(Self {
            inner: &field.ty,
            member,
            markers: markers.into_iter().map(|(_, member)| member).collect(),
            is_generic: !input.generics.params.is_empty(),
        })
    }

    pub fn implement(&self, which: Trait) -> Vec<Impl> {
        match which {
            Trait::CellValue => vec![
                self.cell_value(),
                self.marker(quote!(__bigtable::Ordered)),
                self.marker(quote!(__bigtable::HasPrefix)),
            ],
            Trait::KeyPart => vec![self.key_part(), self.in_any_form()],
        }
    }

    fn cell_value(&self) -> Impl {
        let (Self { inner, member, .. }, name) = (self, quote!(__bigtable::CellValue));
        let (inner, wrap) = (quote!(<#inner as #name>), self.wrap());
        let encode = encoder(quote!(to_cell), quote!(#inner::to_cell(&self.#member)));
        let decode = cell_decoder(quote!(#inner::from_cell(__bytes).map(#wrap)));
        let items = quote! {
            const ONE_SPELLING: ::core::primitive::bool = #inner::ONE_SPELLING;
            const __ORDER: __bigtable::Option<__bigtable::Order> = #inner::__ORDER;
            #encode
            #decode
        };
        Impl { bound: self.bound_if_generic(&name), name, parameter: None, items }
    }

    /// Implements a trait without items, if the inner type has it.
    fn marker(&self, name: TokenStream) -> Impl {
        // Without `for`, a bound that names no parameter would have to hold.
        let inner = self.inner;
        let bound = Some(parse_quote!(for<'__any> #inner: #name));
        Impl { name, parameter: None, bound, items: TokenStream::new() }
    }

    fn key_part(&self) -> Impl {
        let (Self { inner, member, .. }, name) = (self, quote!(__bigtable::KeyPart));
        let (inner, wrap) = (quote!(<#inner as #name>), self.wrap());
        let encode = encoder(quote!(to_part), quote!(#inner::to_part(&self.#member)));
        let decode = part_decoder(quote!(from_part), quote!(#inner::from_part(__bytes).map(#wrap)));
        let items = quote! {
            const WIDTH: __bigtable::Option<::core::primitive::usize> = #inner::WIDTH;
            const KEEPS_ORDER: ::core::primitive::bool = #inner::KEEPS_ORDER;
            const __SHAPE: __bigtable::Shape = #inner::__SHAPE;
            #encode
            #decode
        };
        Impl { bound: self.bound_if_generic(&name), name, parameter: None, items }
    }

    /// Gives the newtype each form, such as `{id:plain}`, that the inner type has.
    fn in_any_form(&self) -> Impl {
        let (Self { inner, member, .. }, name) = (self, quote!(__bigtable::InForm<__Form>));
        let bound = Some(parse_quote!(#inner: #name));
        let (inner, wrap) = (quote!(<#inner as #name>), self.wrap());
        let encode = encoder(quote!(to_form), quote!(#inner::to_form(&self.#member)));
        let decode = part_decoder(quote!(from_form), quote!(#inner::from_form(__bytes).map(#wrap)));
        let items = quote!(const SHAPE: __bigtable::Shape = #inner::SHAPE; #encode #decode);
        Impl { name, parameter: Some(parse_quote!(__Form)), bound, items }
    }

    fn wrap(&self) -> TokenStream {
        let Self { member, markers, .. } = self;
        quote!(|__inner| Self { #member: __inner, #(#markers: ::core::marker::PhantomData,)* })
    }

    fn bound_if_generic(&self, name: &TokenStream) -> Option<WherePredicate> {
        let inner = self.inner;
        self.is_generic.then(|| parse_quote!(#inner: #name))
    }
}
