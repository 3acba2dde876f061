//! One argument as the user wrote it, before its name is looked up.

use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Ident, Lit, Token, Type, token};

pub struct Written {
    pub name: Ident,
    pub value: WrittenValue,
}

pub enum WrittenValue {
    None,
    Literal(Lit),
    Path(Box<Type>),
    List(Punctuated<Written, Token![,]>),
    /// An `=` with nothing after it.
    Empty,
}

impl Parse for Written {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if !input.peek(Ident::peek_any) {
            return Err(input.error("expected an argument's name, as in `family = \"…\"`"));
        }
        let name = Ident::parse_any(input)?;
        let value = if input.peek(token::Paren) {
            let content;
            syn::parenthesized!(content in input);
            WrittenValue::List(Punctuated::parse_terminated(&content)?)
        } else if input.parse::<Option<Token![=]>>()?.is_none() {
            WrittenValue::None
        } else if input.is_empty() || input.peek(Token![,]) {
            WrittenValue::Empty
        } else if input.peek(Lit) {
            WrittenValue::Literal(input.parse()?)
        } else {
            WrittenValue::Path(input.parse()?)
        };
        Ok(Self { name, value })
    }
}
