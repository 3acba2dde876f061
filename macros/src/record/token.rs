//! A field's token: the constant that holds its codec, and the only code that needs its type to
//! meet a bound.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, Ident, Type, WherePredicate, parse_quote};

use super::model::{Derive, Field, Holds, Member, Record, Role, TimeRole, Versions};
use super::template::{Base, Form};
use crate::types;

/// These need no import, and another item of their name in scope does not hide them.
const RESERVED_CODECS: [&str; 3] = ["Json", "Text", "Proto"];
/// These need no import either, but a program may have stored rows with its own of the same name.
const TIME_CODECS: [&str; 3] = ["UnixMillis", "UnixSeconds", "Rfc3339"];

/// What a token says about its field, beyond the field's type.
pub struct Token {
    pub kind: &'static str,
    pub format: TokenStream,
    pub slot: TokenStream,
}

impl Token {
    pub fn without_slot(kind: &'static str) -> Self {
        let format = quote!(__bigtable::format::Unchecked);
        Self { kind, format, slot: quote!(__bigtable::Slot::UNUSED) }
    }

    pub fn define(&self, field: &syn::Field, name: &Ident) -> TokenStream {
        let (syn::Field { vis, ty, ident, .. }, Self { format, slot, .. }) = (field, self);
        let kind = Ident::new(self.kind, Span::call_site());
        let doc =
            format!("Names the field `{}` in updates and conditions.", ident.to_token_stream());
        quote! {
            __bigtable::if_the_name_is_taken_use_bigtable_token! {
                [#[doc = #doc] #[allow(dead_code)] #vis] #name [Self, #ty, __bigtable::kind::#kind, #format] #slot
            }
        }
    }
}

/// Writes tokens, and gathers the bounds that generic fields need.
pub struct Tokens<'a> {
    record: &'a Record<'a>,
    params: Vec<&'a Ident>,
    pub bounds: Vec<WherePredicate>,
}

impl<'a> Tokens<'a> {
    pub fn new(record: &'a Record<'a>) -> Self {
        let params = record.input.generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
        Self { record, params: params.collect(), bounds: Vec::new() }
    }

    /// A private constant with the codec of each part of the key, and the key fields' tokens.
    pub fn key(&mut self) -> TokenStream {
        let (record, fields) = (self.record, || self.record.keys());
        let types: Vec<_> = fields().map(|field| &field.syntax.ty).collect();
        // No call takes a key's token. It is there so that one that is given it can say why.
        let token = Token::without_slot("RowKey");
        let tokens: Vec<_> =
            fields().map(|field| token.define(field.syntax, &field.token())).collect();
        let codecs = record.keys().zip(&record.key.parts);
        let codecs: Vec<_> = codecs.map(|(field, part)| self.part(field, part.form)).collect();
        quote! {
            const __KEY: (#(__bigtable::PartCodec<#types>,)*) = (#(#codecs,)*);
            #(#tokens)*
        }
    }

    fn part(&mut self, field: &Field, form: Form) -> TokenStream {
        let (ty, template) = (&field.syntax.ty, self.record.key.span);
        let part = if let Some(codec) = field.attributes.args.codec.value() {
            let (codec, marker) = self.codec(codec, ty, ty);
            quote_spanned!(ty.span()=> __bigtable::coded_part::<#ty, #codec>(#marker))
        } else {
            let form = form_type(form, template, ty.span());
            self.bound(ty, quote!(#form: __bigtable::Form<#ty>));
            quote!(__bigtable::part::<#ty, #form>())
        };
        if form == Form::Rest {
            quote_spanned!(template=> __bigtable::rest_part(#part))
        } else {
            part
        }
    }

    /// `index` is the place of the field's first column.
    pub fn member(&mut self, field: &Field, member: &Member, index: &TokenStream) -> TokenStream {
        let ty = &field.syntax.ty;
        let (mut slot, format) = match &member.holds {
            Holds::Cell { .. } => self.cell(field, member.role),
            Holds::Map { names, .. } => {
                self.map(field, form_type(names.parts[0].form, names.span, ty.span()))
            }
            Holds::Group { .. } => (self.group(ty), quote!(__bigtable::format::Native)),
        };
        if let Some(path) = field.attributes.args.default.value() {
            let default = self.default(field);
            let method = if path.is_some() { "or_else" } else { "or_default" };
            let method = Ident::new(method, ty.span());
            slot = quote_spanned!(ty.span()=> __bigtable::Slot::#method(#slot, #default));
        }
        let token =
            Token { kind: self.kind(field, member), format, slot: quote!(#slot.at(#index)) };
        token.define(field.syntax, &field.token())
    }

    /// A private constant for a time field, which has no token.
    pub fn time(&mut self, field: &Field, role: TimeRole) -> TokenStream {
        let (ty, name, constant) = (&field.syntax.ty, field.name(), time_constant(field));
        self.bound(ty, quote!(#ty: __bigtable::TimeField));
        let role = format_ident!("{}", format!("{role:?}"));
        quote! {
            const #constant: __bigtable::TimeSlot<#ty> =
                __bigtable::time_slot::<#ty>(__bigtable::TimeRole::#role, #name);
        }
    }

    /// A function that gives the field's value when none is stored.
    pub fn default(&mut self, field: &Field) -> TokenStream {
        if let Some(Some(path)) = field.attributes.args.default.value() {
            return path.to_token_stream();
        }
        let ty = &field.syntax.ty;
        self.bound(ty, quote!(#ty: ::core::default::Default));
        quote!(__bigtable::default_of::<#ty>())
    }

    fn kind(&self, field: &Field, member: &Member) -> &'static str {
        // Where the field is silent, its holder or `expires_at` may yet make it latest-only.
        let may_be_latest = self.record.derive == Derive::Group
            || self.record.times().any(|(_, role)| role == TimeRole::ExpiresAt);
        let keeps_history =
            member.versions.map_or(!may_be_latest, |versions| versions == Versions::History);
        match (member.role, &member.holds) {
            (Role::Counter, _) => "Counted",
            (Role::Sum, _) => "Summed",
            (Role::Revision, _) => "Revisioned",
            (Role::ReadOnly, Holds::Cell { .. }) => "ReadOnly",
            (Role::ReadOnly, Holds::Map { .. }) => "ReadOnlyColumns",
            (Role::ReadOnly, Holds::Group { .. }) => "ReadOnlyGroup",
            (Role::Saved, Holds::Map { merges: true, .. }) => "MergedColumns",
            (Role::Saved, Holds::Map { .. }) => "Columns",
            (Role::Saved, Holds::Group { .. }) => match types::option_content(&field.syntax.ty) {
                Some(_) => "OptionalGroup",
                None => "Group",
            },
            (Role::Saved, Holds::Cell { .. }) if keeps_history => "History",
            (Role::Saved, Holds::Cell { .. }) if field.attributes.args.default.is_given() => {
                "Defaulted"
            }
            (Role::Saved, Holds::Cell { .. }) => "Latest",
        }
    }

    /// The slot and the format of a field with one column. Errors about it point at its type.
    fn cell(&mut self, field: &Field, role: Role) -> (TokenStream, TokenStream) {
        let (ty, span) = (&field.syntax.ty, field.syntax.ty.span());
        let named_codec = field.attributes.args.codec.value();
        let slot = match role {
            Role::Counter | Role::Sum => quote!(__bigtable::exactly::<#ty, __bigtable::Counter>()),
            Role::Revision => quote!(__bigtable::exactly::<#ty, __bigtable::Revision>()),
            _ if named_codec.is_none() && !types::mentions(ty, &self.params) => {
                quote_spanned!(span=> __bigtable::native::<#ty>())
            }
            // Here only the type's spelling can tell whether it is optional.
            _ => {
                let (constructor, stored) = match types::option_content(ty) {
                    Some(content) => (Ident::new("optional", span), content),
                    None => (Ident::new("required", span), ty),
                };
                let native = syn::parse_quote_spanned!(span=> __bigtable::codecs::Native);
                let (codec, marker) = self.codec(named_codec.unwrap_or(&native), stored, stored);
                quote_spanned!(span=> __bigtable::#constructor::<#stored, #codec>(#marker))
            }
        };
        let is_unix_time =
            |codec| ["UnixMillis", "UnixSeconds"].iter().any(|name| types::is_named(codec, name));
        let format = match named_codec {
            None => quote!(Native),
            Some(codec) if is_unix_time(codec) => quote!(UnixTime),
            Some(_) => quote!(Coded),
        };
        let slot = quote!(#slot.compared_by(__bigtable::Equality::<#ty>::FUNCTION));
        (slot, quote!(__bigtable::format::#format))
    }

    /// The slot and the format of a map, which is the form of its columns' names.
    fn map(&mut self, field: &Field, form: TokenStream) -> (TokenStream, TokenStream) {
        let ty = &field.syntax.ty;
        let map = quote!(<#ty as __bigtable::ColumnMap>);
        self.bound(ty, quote!(#ty: __bigtable::ColumnMap));
        self.bound(ty, quote!(#form: __bigtable::Form<#map::Key>));
        let slot = match field.attributes.args.codec.value() {
            Some(codec) => {
                let (codec, marker) = self.codec(codec, &parse_quote!(#map::Value), ty);
                quote_spanned!(ty.span()=> __bigtable::map::<#ty, _, _, #form, #codec>(#marker))
            }
            None => {
                self.bound(ty, quote!(#map::Value: __bigtable::EntryValue));
                quote_spanned!(ty.span()=> __bigtable::native_map::<#ty, _, _, #form>())
            }
        };
        (slot, form)
    }

    fn group(&mut self, ty: &Type) -> TokenStream {
        let (constructor, group) = match types::option_content(ty) {
            Some(group) => (quote!(optional_group), group),
            None => (quote!(group), ty),
        };
        self.bound(group, quote!(#group: __bigtable::BigtableColumns));
        quote!(__bigtable::#constructor::<#group>())
    }

    /// The codec for `stored`, which is part of the field's type `ty`: as a type argument, and as a
    /// `PhantomData` that settles the type where only an expression can name it.
    fn codec(&mut self, codec: &Type, stored: &Type, ty: &Type) -> (TokenStream, TokenStream) {
        let name =
            if let Type::Path(path) = types::bare(codec) { path.path.get_ident() } else { None };
        let among = |names: [&str; 3]| name.filter(|name| names.iter().any(|known| name == known));
        let path = match among(RESERVED_CODECS) {
            Some(name) => quote_spanned!(name.span()=> __bigtable::codecs::#name),
            None => codec.to_token_stream(),
        };
        let marker = quote!(::core::marker::PhantomData);
        if types::mentions(ty, &self.params) || types::mentions(codec, &self.params) {
            self.bounds.push(parse_quote!(#path: __bigtable::Codec<#stored>));
        } else if among(TIME_CODECS).is_some() {
            // The inner import outranks the outer, so the module's own item of this name wins.
            let marker = quote!({
                #[allow(unused_imports)]
                use __bigtable::codecs::*;
                {
                    #[allow(unused_imports)]
                    use self::*;
                    #marker::<#path>
                }
            });
            return (quote!(_), marker);
        }
        (path, marker)
    }

    fn bound(&mut self, ty: &Type, bound: TokenStream) {
        if types::mentions(ty, &self.params) {
            self.bounds.push(parse_quote!(#bound));
        }
    }
}

pub fn time_constant(field: &Field) -> Ident {
    format_ident!("__TIME_{}", field.name().to_uppercase(), span = Span::call_site())
}

/// The runtime's type for a form. Errors point at the template that names it, or at the type.
fn form_type(form: Form, template: Span, ty: Span) -> TokenStream {
    let named = match form {
        Form::Natural | Form::Rest => return quote_spanned!(ty=> __bigtable::form::Natural),
        Form::Plain => quote!(Plain),
        Form::Digits { width, base: Base::Decimal } => quote!(Digits<#width, 10, false>),
        Form::Digits { width, base: Base::LowerHex } => quote!(Digits<#width, 16, false>),
        Form::Digits { width, base: Base::UpperHex } => quote!(Digits<#width, 16, true>),
        Form::BigEndian => quote!(BigEndian),
        Form::SimpleUuid => quote!(SimpleUuid),
        Form::UpperUuid => quote!(UpperUuid),
        Form::UuidBytes => quote!(UuidBytes),
    };
    quote_spanned!(template=> __bigtable::form::Named<__bigtable::form::#named>)
}
