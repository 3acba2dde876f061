//! A field's token: the constant that holds its codec, and the only code that needs its type to
//! meet a bound.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, Ident, Type, WherePredicate, parse_quote};

use super::model::{Column, Entity, Field, Strategy, token_name};
use super::types;

/// Writes tokens, and gathers the bounds that generic fields need.
pub struct Tokens<'a> {
    entity: &'a Entity<'a>,
    params: Vec<&'a Ident>,
    pub bounds: Vec<WherePredicate>,
}

impl<'a> Tokens<'a> {
    pub fn new(entity: &'a Entity<'a>) -> Self {
        let params = entity.input.generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
        Self { entity, params: params.collect(), bounds: Vec::new() }
    }

    pub fn key(&mut self, field: &Field, index: usize, plain: bool) -> TokenStream {
        let (runtime, ty) = (&self.entity.runtime, &field.syntax.ty);
        self.bound(ty, quote!(#ty: #runtime::KeyPart));
        define(
            runtime,
            field.syntax,
            field.ident,
            "RowKey",
            index,
            &quote!(__bigtable::key::<#ty, #plain>()),
        )
    }

    pub fn column(&mut self, field: &Field, column: &Column, index: usize) -> TokenStream {
        let (ty, args) = (&field.syntax.ty, &field.attributes.args);
        // Errors about the whole expression then point at the field's type.
        let span = ty.span();
        let mut access = self.access(field, column, span);
        if column.strategy == Strategy::History {
            access = quote_spanned!(span=> __bigtable::keeping_history(#access));
        }
        if args.path("default").is_some() {
            access = quote_spanned!(span=> __bigtable::taking_default(#access));
        }
        if args.name("default").is_some() {
            let default = self.default(field);
            access = quote!(__bigtable::or_default(#access, #default));
        } else if column.strategy == Strategy::ReadOnly && self.entity.is_writable() {
            access = quote_spanned!(span=> __bigtable::beside_writers(#access));
        }

        let kind = match column.strategy {
            Strategy::ReadOnly if column.qualifier.is_none() => "ReadOnlyColumns",
            Strategy::ReadOnly => "ReadOnly",
            Strategy::Counter => "Counted",
            Strategy::Revision => "Revisioned",
            Strategy::History => "History",
            _ if column.qualifier.is_none() => "Columns",
            _ if args.name("default").is_some() => "Defaulted",
            _ => "Latest",
        };
        define(&self.entity.runtime, field.syntax, field.ident, kind, index, &access)
    }

    /// A function that gives the field's value when none is stored.
    pub fn default(&mut self, field: &Field) -> TokenStream {
        let ty = &field.syntax.ty;
        field.attributes.args.path("default").map(ToTokens::to_token_stream).unwrap_or_else(|| {
            self.bound(ty, quote!(#ty: ::core::default::Default));
            quote!(__bigtable::default_of::<#ty>())
        })
    }

    fn access(&mut self, field: &Field, column: &Column, span: Span) -> TokenStream {
        let (runtime, ty) = (&self.entity.runtime, &field.syntax.ty);
        let named_codec = field.attributes.args.path("codec").map(|codec| self.codec(codec));
        let codec =
            named_codec.clone().unwrap_or_else(|| quote_spanned!(span=> __bigtable::Native));
        match column.strategy {
            Strategy::Counter => return quote!(__bigtable::exactly::<#ty, #runtime::Counter>()),
            Strategy::Revision => return quote!(__bigtable::exactly::<#ty, #runtime::Revision>()),
            _ => {}
        }
        if column.qualifier.is_none() {
            self.bound(ty, quote!(#ty: #runtime::field::ColumnMap));
            self.bound(
                ty,
                quote!(#codec: #runtime::Codec<<#ty as #runtime::field::ColumnMap>::Value>),
            );
            return quote_spanned!(span=> __bigtable::map::<#ty, _, #codec>());
        }
        // All instances of a generic struct share one schema, so no parameter may decide whether
        // a field is optional.
        if named_codec.is_none() && !types::mentions(ty, &self.params) {
            return quote_spanned!(span=> __bigtable::native::<#ty, _>());
        }
        let (constructor, stored) = match types::option_content(ty) {
            Some(content) => (Ident::new("optional", span), content),
            None => (Ident::new("required", span), ty),
        };
        for generic in [Some(stored), field.attributes.args.path("codec")].into_iter().flatten() {
            self.bound(generic, quote!(#codec: #runtime::Codec<#stored>));
        }
        quote_spanned!(span=> __bigtable::#constructor::<#stored, #codec>())
    }

    /// The built-in codecs need no import, and another `Json` in scope does not hide them.
    fn codec(&self, codec: &Type) -> TokenStream {
        let name =
            if let Type::Path(path) = types::bare(codec) { path.path.get_ident() } else { None };
        match name.filter(|name| ["Json", "Text", "Proto"].iter().any(|builtin| name == builtin)) {
            Some(builtin) => quote_spanned!(builtin.span()=> __bigtable::codecs::#builtin),
            None => codec.to_token_stream(),
        }
    }

    fn bound(&mut self, ty: &Type, bound: TokenStream) {
        if types::mentions(ty, &self.params) {
            self.bounds.push(parse_quote!(#bound));
        }
    }
}

pub fn define(
    runtime: &TokenStream,
    field: &syn::Field,
    ident: &Ident,
    kind: &str,
    index: usize,
    access: &TokenStream,
) -> TokenStream {
    let (syn::Field { vis, ty, .. }, name, kind) =
        (field, token_name(ident), Ident::new(kind, Span::call_site()));
    let doc = format!("Names the field `{ident}` in updates and conditions.");
    quote! {
        #[doc = #doc]
        #vis const #name: #runtime::field::Field<Self, #ty, #runtime::field::#kind> =
            #runtime::field::Field::new(#index, #access);
    }
}
