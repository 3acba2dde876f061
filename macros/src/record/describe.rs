//! The constants that describe a struct to the runtime, and those that have it checked.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::model::{Field, Holds, Member, Record};
use super::token::time_constant;

/// An array with a `Member` for each stored field.
pub fn members(record: &Record) -> TokenStream {
    let members = record.members().map(|(field, member)| {
        let (name, token, family) = (field.name(), field.token(), option(member.family.as_ref()));
        let role = variant(quote!(Role), member.role);
        let versions = option(member.versions.map(|versions| variant(quote!(Versions), versions)));
        let holds = match &member.holds {
            Holds::Cell { qualifier } => quote!(in_cell(#qualifier)),
            Holds::Map { names, merges } => {
                let (prefix, suffix) = (&names.leading, &names.parts[0].then);
                quote!(in_map(#prefix, #suffix, #merges))
            }
            Holds::Group { prefix } => quote!(in_group(#prefix)),
        };
        quote!(Self::#token.__slot.#holds.member(#name, #family, #role, #versions))
    });
    quote!([#(#members),*])
}

/// An entity's `Description`.
pub fn entity(record: &Record) -> TokenStream {
    let parts = record.key.parts.iter().enumerate().map(|(index, part)| {
        let (index, name, then) = (syn::Index::from(index), &part.name, &part.then);
        quote!(Self::__KEY.#index.in_key(#name, #then))
    });
    let rules = record.retention.iter().map(|rule| {
        let (family, versions) = (&rule.family, option(rule.max_versions));
        let age = option(rule.max_age_millis);
        quote!(__bigtable::Retention { family: #family, max_versions: #versions, max_age_millis: #age })
    });
    let dated_by = option(record.dating_times().next().map(|(field, _)| {
        let (constant, family) = (time_constant(field), option(governed_family(field)));
        quote!(Self::#constant.dating(#family))
    }));
    let (name, table) = (record.input.ident.to_string(), record.attributes.args.table.value());
    let (leading, members) = (&record.key.leading, members(record));
    quote!(__bigtable::Description {
        entity: #name,
        table: #table,
        key: __bigtable::KeyTemplate { leading: #leading, parts: &[#(#parts),*] },
        members: &#members,
        retention: &[#(#rules),*],
        dated_by: #dated_by,
    })
}

/// Expressions that fail to compile, on the user's own token, if the entity breaks one of the
/// runtime's rules. They read its `CheckedColumns` from `columns`.
pub fn checks(record: &Record, columns: &TokenStream) -> Vec<TokenStream> {
    let at = |span: Span, call: TokenStream| quote_spanned!(span=> __bigtable::refuse(&#columns.#call, __bigtable::None));
    let mut checks = Vec::new();
    if let Some(key) = record.attributes.args.key.value() {
        checks.push(at(key.span(), quote!(key_problem())));
    }
    if let Some((field, _)) = record.dating_times().next() {
        let span = governed_family(field).map_or(field.syntax.ty.span(), Spanned::span);
        checks.push(at(span, quote!(dating_problem())));
    }
    for (index, rule) in record.retention.iter().enumerate() {
        checks.push(at(rule.family.span(), quote!(rule_problem(#index))));
    }
    // With a user's span, this name could not see its own `let` inside a `macro_rules!`.
    let problem = quote!(__problem);
    for (index, (field, member)) in record.members().enumerate() {
        let reports = culprits(field, member)
            .map(|(culprit, span)| quote_spanned!(span=> __bigtable::refuse(&#problem, #culprit);));
        checks.push(quote!({ let #problem = #columns.member_problem(#index); #(#reports)* }));
    }
    checks
}

/// The tokens that a field's problem can be laid on. The last takes every problem.
fn culprits(field: &Field, member: &Member) -> impl Iterator<Item = (TokenStream, Span)> {
    let (args, marks) = (&field.attributes.args, &field.attributes.marks);
    let roles = [&args.counter, &args.sum, &args.revision, &args.history];
    let role = roles.into_iter().find_map(|flag| flag.name()).or(marks.timestamp_zero.as_ref());
    let particular = [
        (quote!(Name), args.column.value().or(args.prefix.value()).map(Spanned::span)),
        (quote!(Family), args.family.value().map(Spanned::span)),
        (quote!(Attribute), role.map(Spanned::span)),
    ];
    let is_cell = matches!(member.holds, Holds::Cell { .. });
    let field = if is_cell { field.ident.span() } else { field.syntax.ty.span() };
    let particular = particular.into_iter().filter_map(|(culprit, span)| {
        Some((quote!(__bigtable::Some(__bigtable::Culprit::#culprit)), span?))
    });
    particular.chain([(quote!(__bigtable::None), field)])
}

fn governed_family<'a>(field: &'a Field) -> Option<&'a syn::LitStr> {
    field.attributes.args.expires_at.value()?.as_ref()?.family.value()
}

/// The runtime's variant of the same name.
fn variant(enumeration: TokenStream, value: impl std::fmt::Debug) -> TokenStream {
    let name = format_ident!("{}", format!("{value:?}"));
    quote!(__bigtable::#enumeration::#name)
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(__bigtable::None), |value| quote!(__bigtable::Some(#value)))
}
