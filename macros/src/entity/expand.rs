//! The generated code: a description of the entity, and one call for each field.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, Generics, WherePredicate, parse_quote};

use super::model::{Entity, Field, Role, Strategy, token_name};
use super::token::Tokens;

/// The pieces that differ between a real derive and a failed one.
pub struct Impls {
    pub bounds: Vec<WherePredicate>,
    pub tokens: TokenStream,
    pub schema: TokenStream,
    pub write_key: TokenStream,
    pub write_fields: TokenStream,
    pub read: TokenStream,
    /// The tuple of the key's types, or `None` to take any key.
    pub key_types: Option<TokenStream>,
    pub saveable: bool,
    pub revision: Option<TokenStream>,
}

pub fn entity(entity: &Entity) -> TokenStream {
    let mut tokens = Tokens::new(entity);
    let keys: Vec<_> = entity.key.parts.iter().map(|part| &entity.fields[part.field]).collect();
    let mut constants = TokenStream::new();
    for (index, (field, part)) in keys.iter().zip(&entity.key.parts).enumerate() {
        constants.extend(tokens.key(field, index, part.plain));
    }
    for (index, (field, column)) in entity.columns().enumerate() {
        constants.extend(tokens.column(field, column, index));
    }

    // The key comes first, so that a row of another layout is passed over before any cell is read.
    let mut values: Vec<_> = keys.iter().map(|field| read(field, quote!(key))).collect();
    values.extend(entity.columns().map(|(field, _)| read(field, quote!(field))));
    values.extend(entity.fields.iter().filter(|field| matches!(field.role, Role::Skipped)).map(
        |field| {
            let (ident, default) = (field.ident, tokens.default(field));
            quote!(#ident: #default())
        },
    ));

    let is_saved = |strategy| {
        matches!(strategy, Strategy::Latest | Strategy::TimestampZero | Strategy::History)
    };
    let saved = entity.columns().filter(|(_, column)| is_saved(column.strategy));
    let revision = entity.with_strategy(Strategy::Revision).next().map(|(field, _)| field);
    let key_types = keys.iter().map(|field| &field.syntax.ty);
    let description = describe(entity);
    let impls = Impls {
        tokens: constants,
        schema: quote! {
            static __SCHEMA: __bigtable::SchemaCell = __bigtable::SchemaCell::empty();
            __SCHEMA.get(const { &#description })
        },
        write_key: keys.iter().map(|field| write(field)).collect(),
        write_fields: saved.map(|(field, _)| write(field)).collect(),
        read: quote!(__bigtable::Some(Self { #(#values,)* })),
        key_types: Some(quote!((#(#key_types,)*))),
        saveable: entity.is_writable() && revision.is_none(),
        revision: revision
            .map(|Field { ident, .. }| quote!(__bigtable::as_revision(&mut self.#ident))),
        bounds: tokens.bounds,
    };
    impls.render(entity.input, &entity.runtime)
}

fn write(field: &Field) -> TokenStream {
    let (ident, token) = (field.ident, token_name(field.ident));
    quote!(__writer.field(&Self::#token.slot, &self.#ident);)
}

fn read(field: &Field, method: TokenStream) -> TokenStream {
    let (ident, token) = (field.ident, token_name(field.ident));
    quote!(#ident: __reader.#method(&Self::#token.slot)?)
}

fn describe(entity: &Entity) -> TokenStream {
    let parts = entity.key.parts.iter().map(|part| {
        let (field, plain, then) = (entity.fields[part.field].name(), part.plain, &part.then);
        quote!(__bigtable::Part { field: #field, plain: #plain, then: #then })
    });
    let columns = entity.columns().map(|(field, column)| {
        let (name, token, family) = (field.name(), token_name(field.ident), &column.family);
        let (qualifier, strategy) = (
            option(column.qualifier.as_ref()),
            format_ident!("{}", format!("{:?}", column.strategy)),
        );
        quote!(__bigtable::Column {
            field: #name,
            family: #family,
            qualifier: #qualifier,
            strategy: __bigtable::Strategy::#strategy,
            required: Self::#token.slot.is_required(),
        })
    });
    let rules = entity.retention.iter().map(|rule| {
        let (family, versions, age) = (&rule.family, option(rule.max_versions), option(rule.max_age_millis));
        quote!(__bigtable::Retention { family: #family, max_versions: #versions, max_age_millis: #age })
    });
    let (name, table, leading) =
        (entity.input.ident.to_string(), entity.attributes.args.text("table"), &entity.key.leading);
    quote!(__bigtable::Description {
        entity: #name,
        table: #table,
        key: __bigtable::KeyTemplate { leading: #leading, parts: &[#(#parts),*] },
        columns: &[#(#columns),*],
        retention: &[#(#rules),*],
    })
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(__bigtable::None), |value| quote!(__bigtable::Some(#value)))
}

impl Impls {
    pub fn render(self, input: &DeriveInput, runtime: &TokenStream) -> TokenStream {
        let Self { tokens, schema, write_key, write_fields, read, .. } = self;
        let mut generics = input.generics.clone();
        if !generics.params.is_empty() {
            let predicates = &mut generics.make_where_clause().predicates;
            predicates.extend(self.bounds);
            predicates.push(parse_quote!(Self: __bigtable::Send + 'static));
        }
        let header = |generics: &Generics, name: TokenStream| {
            let (ident, type_generics) = (&input.ident, input.generics.split_for_impl().1);
            let (impl_generics, _, where_clause) = generics.split_for_impl();
            quote!(#[automatically_derived] impl #impl_generics #name for #ident #type_generics #where_clause)
        };

        let mut keyed = generics.clone();
        keyed.params.push(parse_quote!(__Use));
        let write_argument =
            self.key_types.as_ref().map(|_| quote!(__bigtable::KeyArgs::write(__key, __writer);));
        let key_bound = self.key_types.map(|types| quote!(: __bigtable::KeyArgs<#types, __Use>));
        keyed.params.push(parse_quote!(__Key #key_bound));
        let keyed_by = header(&keyed, quote!(__bigtable::KeyedBy<__Key, __Use>));

        let entity = header(&generics, quote!(#runtime::BigtableEntity));
        let saveable =
            self.saveable.then(|| header(&generics, quote!(#runtime::Saveable))).into_iter();
        let revised = self.revision.map(|revision| {
            let revised = header(&generics, quote!(#runtime::Revised));
            quote!(#revised { fn __revision(&mut self) -> &mut #runtime::Revision { #revision } })
        });
        let (ident, (impl_generics, type_generics, where_clause)) =
            (&input.ident, generics.split_for_impl());
        quote! {
            const _: () = {
                use #runtime::__private as __bigtable;

                impl #impl_generics #ident #type_generics #where_clause { #tokens }

                #entity {
                    fn __schema() -> &'static __bigtable::Schema { #schema }
                    fn __write_key(&self, __writer: &mut __bigtable::KeyWriter<'_>) { #write_key }
                    fn __write_fields(&self, __writer: &mut __bigtable::RowWriter<'_>) { #write_fields }
                    fn __read(__reader: &mut __bigtable::RowReader<'_>) -> __bigtable::Option<Self> { #read }
                }

                #keyed_by {
                    fn write_key(__key: &__Key, __writer: &mut __bigtable::KeyWriter<'_>) { #write_argument }
                }

                #(#saveable {})*
                #revised
            };
        }
    }
}
