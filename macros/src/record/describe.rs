//! The constants that describe a struct to the runtime, and those that have it checked.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::model::{Field, Holds, Record};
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
    let mut checks = Vec::new();
    let mut check = |call: TokenStream, culprits: &[(&str, Option<Span>)], otherwise: Span| {
        checks.push(report(&quote!(#columns.#call), culprits, otherwise));
    };
    if let Some(key) = record.attributes.args.key.value() {
        check(quote!(key_problem()), &[], key.span());
    }
    if let Some((field, _)) = record.dating_times().next() {
        let family = governed_family(field).map(Spanned::span);
        check(quote!(dating_problem()), &[("Family", family)], field.syntax.ty.span());
    }
    for (index, rule) in record.retention.iter().enumerate() {
        check(quote!(rule_problem(#index)), &[], rule.family.span());
    }
    for (index, (field, _)) in record.members().enumerate() {
        check(quote!(member_problem(#index)), &culprits(field), field.ident.span());
    }
    checks
}

/// Lays the problem that `find` gives on its culprit's token, or `otherwise` where there is none.
fn report(find: &TokenStream, culprits: &[(&str, Option<Span>)], otherwise: Span) -> TokenStream {
    // With a user's span, this name could not see its own `let` inside a `macro_rules!`.
    let problem = quote!(__problem);
    let particular = culprits.iter().filter_map(|(culprit, span)| {
        let (culprit, span) = (format_ident!("{culprit}"), (*span)?);
        Some(quote_spanned!(span=> __bigtable::refuse(&#problem, __bigtable::Some(__bigtable::Culprit::#culprit));))
    });
    let any = quote_spanned!(otherwise=> __bigtable::refuse(&#problem, __bigtable::None););
    quote!({ let #problem = #find; #(#particular)* #any })
}

/// The field's tokens for each of the runtime's `Culprit`s.
fn culprits(field: &Field) -> [(&'static str, Option<Span>); 3] {
    let (args, marks) = (&field.attributes.args, &field.attributes.marks);
    let roles = [&args.counter, &args.sum, &args.revision, &args.history];
    let role = roles.into_iter().find_map(|flag| flag.name()).or(marks.timestamp_zero.as_ref());
    [
        ("Name", args.column.value().or(args.prefix.value()).map(Spanned::span)),
        ("Family", args.family.value().map(Spanned::span)),
        ("Attribute", role.map(Spanned::span)),
    ]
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
