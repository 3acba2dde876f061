//! What can be told from how a type is spelled.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{GenericArgument, Ident, PathArguments, Type};

/// Looks through the invisible group that `macro_rules!` puts around a `$ty`.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

pub fn is_reference(ty: &Type) -> bool {
    matches!(bare(option_content(ty).unwrap_or(ty)), Type::Reference(_))
}

/// Whether a type is a path that ends in `name`.
pub fn is_named(ty: &Type, name: &str) -> bool {
    let Type::Path(path) = bare(ty) else { return false };
    path.path.segments.last().is_some_and(|last| last.ident == name)
}

/// The `T` of a type that is spelled `Option<T>`.
pub fn option_content(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    match &last.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first()? {
            GenericArgument::Type(content) => Some(content),
            _ => None,
        },
        _ => None,
    }
}

pub fn mentions(ty: &Type, names: &[&Ident]) -> bool {
    fn search(tokens: TokenStream, names: &[&Ident]) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(ident) => names.contains(&&ident),
            TokenTree::Group(group) => search(group.stream(), names),
            _ => false,
        })
    }
    !names.is_empty() && search(ty.to_token_stream(), names)
}
