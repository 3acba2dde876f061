//! What the attributes mean, with defaults filled in.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Ident, LitStr};

use super::attributes::Attributes;
use super::retention::Rule;
use super::template::Template;
use crate::case::Rename;
use crate::errors::Errors;

pub struct Entity<'a> {
    pub input: &'a DeriveInput,
    pub attributes: &'a Attributes,
    pub runtime: TokenStream,
    pub fields: Vec<Field<'a>>,
    pub key: Template,
    pub retention: Vec<Rule>,
}

pub struct Field<'a> {
    pub syntax: &'a syn::Field,
    pub ident: &'a Ident,
    pub attributes: Attributes,
    pub role: Role,
}

pub enum Role {
    Key,
    Skipped,
    Stored(Column),
    /// Its attributes contradict each other, and any further complaint would be a guess.
    Unclear,
}

pub struct Column {
    pub family: Option<LitStr>,
    /// `None` for a map.
    pub qualifier: Option<String>,
    pub strategy: Strategy,
}

/// Named as the runtime's `Strategy` is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Latest,
    TimestampZero,
    History,
    Revision,
    Counter,
    ReadOnly,
}

impl<'a> Entity<'a> {
    pub fn new(
        input: &'a DeriveInput,
        attributes: &'a Attributes,
        errors: &mut Errors,
    ) -> Option<Self> {
        let named = match &input.data {
            Data::Struct(data) => match &data.fields {
                Fields::Named(fields) => Ok(&fields.named),
                Fields::Unnamed(_) => {
                    Err("columns are named after fields, so give this struct named ones")
                }
                Fields::Unit => Err("give this struct a `#[row_key]` field and a field to store"),
            },
            Data::Enum(_) => Err(
                "store this enum in a struct's field, with `#[derive(CellValue)]` or `#[bigtable(codec = Json)]`",
            ),
            Data::Union(_) => Err("a union cannot be stored, so use a struct"),
        };
        let named = named
            .map_err(|advice| {
                errors
                    .at(&input.ident, format!("an entity is a struct with named fields; {advice}"))
            })
            .ok()?;

        let rename = Rename::from_args(&attributes.args, errors);
        let fields: Vec<_> = named
            .iter()
            .filter_map(|field| Field::new(field, attributes, rename, errors))
            .collect();
        let key = Template::new(attributes.args.text("key"), &fields, errors);
        let retention = attributes
            .args
            .lists()
            .map(|(name, rule)| Rule::new(name, rule, &attributes.args, errors))
            .collect();
        Some(Self { input, attributes, runtime: attributes.args.runtime(), fields, key, retention })
    }

    /// The stored fields, in the order that tokens index them.
    pub fn columns(&self) -> impl Iterator<Item = (&Field<'a>, &Column)> {
        self.fields.iter().filter_map(|field| match &field.role {
            Role::Stored(column) => Some((field, column)),
            _ => None,
        })
    }

    pub fn with_strategy(&self, strategy: Strategy) -> impl Iterator<Item = (&Field<'a>, &Column)> {
        self.columns().filter(move |(_, column)| column.strategy == strategy)
    }

    /// Whether any write stores a cell of this entity, other than an increment.
    pub fn is_writable(&self) -> bool {
        self.columns()
            .any(|(_, column)| !matches!(column.strategy, Strategy::Counter | Strategy::ReadOnly))
    }

    pub fn rule_for(&self, column: &Column) -> Option<&Rule> {
        self.retention.iter().find(|rule| column.is_in(rule.family.as_ref()))
    }
}

impl<'a> Field<'a> {
    fn new(
        syntax: &'a syn::Field,
        of_struct: &Attributes,
        rename: Rename,
        errors: &mut Errors,
    ) -> Option<Self> {
        let ident = syntax.ident.as_ref()?;
        let (attributes, consistent) = Attributes::of_field(&syntax.attrs, errors);
        let args = &attributes.args;
        let role = if attributes.row_key.is_some() {
            Role::Key
        } else if !consistent {
            Role::Unclear
        } else if args.mentions("skip") {
            Role::Skipped
        } else {
            let name = args
                .text("column")
                .map_or_else(|| rename.field(&ident.unraw().to_string()), LitStr::value);
            let family_source = if args.mentions("family") { args } else { &of_struct.args };
            Role::Stored(Column {
                family: family_source.text("family").cloned(),
                qualifier: args.name("columns").is_none().then_some(name),
                strategy: strategy(&attributes, of_struct),
            })
        };
        Some(Self { syntax, ident, attributes, role })
    }

    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }

    /// The token of an attribute if the field has it, and otherwise the field's name.
    pub fn culprit(&self, attribute: &str) -> TokenStream {
        let text = self.attributes.args.text(attribute).map(ToTokens::to_token_stream);
        text.unwrap_or_else(|| {
            self.attributes.find(attribute).unwrap_or(self.ident).to_token_stream()
        })
    }
}

fn strategy(field: &Attributes, of_struct: &Attributes) -> Strategy {
    let has = |name| field.args.name(name).is_some();
    let latest = if field.latest_only.is_some() { field } else { of_struct };
    match () {
        () if has("read_only") => Strategy::ReadOnly,
        () if has("counter") => Strategy::Counter,
        () if has("revision") => Strategy::Revision,
        () if has("history") => Strategy::History,
        () if latest.timestamp_zero.is_some() => Strategy::TimestampZero,
        () if latest.latest_only.is_some() || has("columns") => Strategy::Latest,
        () => Strategy::History,
    }
}

impl Column {
    pub fn is_in(&self, family: Option<&LitStr>) -> bool {
        self.family.as_ref().zip(family).is_some_and(|(own, other)| own.value() == other.value())
    }
}

/// The name of a field's token: its own, in upper case.
pub fn token_name(field: &Ident) -> Ident {
    Ident::new(&field.unraw().to_string().to_uppercase(), field.span())
}
