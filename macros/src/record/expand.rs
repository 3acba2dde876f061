//! The generated code: constants, and one call for each field to write it and one to read it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{WherePredicate, parse_quote};

use super::describe;
use super::impls::{Impls, read_part};
use super::model::{Derive, Field, Holds, Purpose, Record, Role, TimeRole};
use super::token::{Tokens, time_constant};
use crate::types;

/// The columns of a generic entity cannot be counted in a type, so its checks get this much room.
const MOST_GENERIC_COLUMNS: usize = 1024;

pub fn record(record: &Record) -> TokenStream {
    let mut tokens = Tokens::new(record);
    let (constants, read) = (constants(record, &mut tokens), read(record, &mut tokens));
    let mut impls = Impls::new(record.input, tokens.bounds, constants);
    let (write, is_generic) = (write(record), !record.input.generics.params.is_empty());
    if record.derive == Derive::Group {
        impls.group(describe::members(record), write, read);
    } else {
        let schema = if is_generic { generic_schema(record) } else { schema(record, &mut impls) };
        let keys: Vec<_> = record.keys().map(|field| field.syntax).collect();
        impls.entity(describe::entity(record), schema, write, read, Some(&keys));
        capabilities(record, &mut impls);
    }
    if !record.members().any(|(_, member)| is_merged_map(member.role, &member.holds)) {
        let saved = record.with_role(Role::Saved);
        let groups = saved.filter(|(_, member)| matches!(member.holds, Holds::Group { .. }));
        let bounds = groups.map(|(field, _)| holds_no_merged_map(field));
        impls.allow_if(quote!(DeleteColumns), bounds.collect());
    }
    impls.finish(&record.runtime)
}

fn constants(record: &Record, tokens: &mut Tokens) -> TokenStream {
    let mut constants =
        if record.derive == Derive::Entity { tokens.key() } else { TokenStream::new() };
    // Only a group's own derive knows how many columns it has.
    let (mut after_group, mut offset) = (TokenStream::new(), 0_usize);
    for (field, member) in record.members() {
        constants.extend(tokens.member(field, member, &quote!(#after_group #offset)));
        offset += 1;
        if let Holds::Group { .. } = member.holds {
            let token = field.token();
            (after_group, offset) = (quote!(Self::#token.__slot.end() +), 0);
        }
    }
    constants.extend(record.times().map(|(field, role)| tokens.time(field, role)));
    constants
}

fn write(record: &Record) -> TokenStream {
    let time = record.dating_times().map(|(field, _)| {
        let (ident, constant) = (field.ident, time_constant(field));
        quote!(__writer.time(&Self::#constant, &self.#ident);)
    });
    let fields = record.with_role(Role::Saved).map(|(field, _)| {
        let (ident, token) = (field.ident, field.token());
        quote!(__writer.field(&Self::#token.__slot, &self.#ident);)
    });
    time.chain(fields).collect()
}

fn read(record: &Record, tokens: &mut Tokens) -> TokenStream {
    // The key comes first, so that a row of another layout is known before any cell is read.
    let mut values: Vec<_> =
        record.keys().enumerate().map(|(index, field)| (field, read_part(index))).collect();
    values.extend(record.members().map(|(field, _)| {
        let token = field.token();
        (field, quote!(__reader.field(&Self::#token.__slot)?))
    }));
    values.extend(record.times().map(|(field, _)| {
        let constant = time_constant(field);
        (field, quote!(__reader.time(&Self::#constant)?))
    }));
    for field in record.fields.iter().filter(|field| matches!(field.purpose, Purpose::Skipped)) {
        let default = tokens.default(field);
        values.push((field, quote!(#default())));
    }
    let values = values.into_iter().map(|(Field { ident, .. }, value)| quote!(#ident: #value));
    quote!(__bigtable::Some(Self { #(#values,)* }))
}

fn schema(record: &Record, impls: &mut Impls) -> TokenStream {
    let ident = &record.input.ident;
    let description = quote!(<#ident as __bigtable::BigtableEntity>::__DESCRIPTION);
    let checks = describe::checks(record, &quote!(__COLUMNS));
    impls.add(quote! {
        const __COLUMNS: &__bigtable::CheckedColumns<{ #description.node_count() }> =
            &__bigtable::CheckedColumns::new(#description);
        #(const _: () = #checks;)*
    });
    quote! {
        static __SCHEMA: __bigtable::SchemaCell = __bigtable::SchemaCell::empty();
        __SCHEMA.get(<Self as __bigtable::BigtableEntity>::__DESCRIPTION)
    }
}

/// Each instance of a generic struct is checked when it is used, and has a schema of its own.
fn generic_schema(record: &Record) -> TokenStream {
    let checks = describe::checks(record, &quote!(__columns));
    quote! {
        const {
            let __columns = __bigtable::CheckedColumns::<#MOST_GENERIC_COLUMNS>::new(
                <Self as __bigtable::BigtableEntity>::__DESCRIPTION,
            );
            #(#checks;)*
        }
        __bigtable::generic_schema::<Self>(<Self as __bigtable::BigtableEntity>::__DESCRIPTION)
    }
}

fn capabilities(record: &Record, impls: &mut Impls) {
    let has = |role| record.with_role(role).next().is_some();
    match record.with_role(Role::Revision).next() {
        Some((Field { ident, .. }, _)) => {
            impls.revised(quote!(__bigtable::as_revision(&mut self.#ident)));
        }
        None if has(Role::Saved) => impls.allow([quote!(Save)]),
        None if has(Role::Sum) => impls.allow([quote!(Upsert)]),
        None => {}
    }
    match record.dating_times().next() {
        Some((_, TimeRole::EventTime)) => {}
        Some((field, _)) => {
            impls.allow([quote!(Update)]);
            impls.expiring(&field.syntax.ty);
        }
        None => impls.allow([quote!(Update)]),
    }
}

fn is_merged_map(role: Role, holds: &Holds) -> bool {
    role == Role::Saved && matches!(holds, Holds::Map { merges: true, .. })
}

fn holds_no_merged_map(group: &Field) -> WherePredicate {
    let group = types::option_content(&group.syntax.ty).unwrap_or(&group.syntax.ty);
    // Without `for`, a bound that names no parameter would have to hold.
    parse_quote!(for<'__any> #group: __bigtable::Allows<__bigtable::can::DeleteColumns>)
}
