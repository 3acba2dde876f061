//! What the attributes mean, with the struct's defaults filled in.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Fields, Ident, LitStr, Token};

use super::attributes::{FieldAttributes, Marks, StructAttributes};
use super::retention::Rule;
use super::template::Template;
use crate::case::Rename;
use crate::errors::Errors;

#[derive(Clone, Copy, PartialEq)]
pub enum Derive {
    Entity,
    /// A group of columns, which entities flatten into their rows.
    Group,
}

/// An entity or a group.
pub struct Record<'a> {
    pub input: &'a DeriveInput,
    pub derive: Derive,
    pub attributes: &'a StructAttributes,
    pub runtime: TokenStream,
    pub fields: Vec<Field<'a>>,
    pub key: Template,
    pub retention: Vec<Rule>,
}

pub struct Field<'a> {
    pub syntax: &'a syn::Field,
    pub ident: &'a Ident,
    pub attributes: FieldAttributes,
    pub purpose: Purpose,
}

pub enum Purpose {
    Key,
    Skipped,
    Time(TimeRole),
    Stored(Member),
    /// Its attributes contradict each other, and any further complaint would be a guess.
    Unclear,
}

/// A stored field. What it leaves open comes from the field that holds its group.
pub struct Member {
    pub family: Option<LitStr>,
    pub role: Role,
    pub versions: Option<Versions>,
    pub holds: Holds,
}

pub enum Holds {
    Cell { qualifier: String },
    Map { names: Template, merges: bool },
    Group { prefix: String },
}

// The next three are named as the runtime's are.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeRole {
    WrittenAt,
    EventTime,
    ExpiresAt,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Saved,
    Revision,
    Counter,
    Sum,
    ReadOnly,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Versions {
    Latest,
    TimestampZero,
    History,
}

impl<'a> Record<'a> {
    pub fn new(
        input: &'a DeriveInput,
        derive: Derive,
        attributes: &'a StructAttributes,
        errors: &mut Errors,
    ) -> Option<Self> {
        let args = &attributes.args;
        let named = named_fields(input, derive, errors)?;
        let rename = Rename::new(args.rename_all.value(), errors);
        let fields: Vec<_> = named
            .iter()
            .filter_map(|field| Field::new(field, attributes, rename, errors))
            .collect();

        let names: Vec<_> = fields.iter().map(Field::name).collect();
        let keys = fields.iter().filter(|field| matches!(field.purpose, Purpose::Key));
        let keys: Vec<_> = keys.map(Field::name).collect();
        let key = Template::of_key(args.key.value(), &keys, &names, errors);
        let retention =
            args.gc.iter().map(|(name, rule)| Rule::new(name, rule, args, errors)).collect();
        let runtime = args.runtime.runtime_path();
        Some(Self { input, derive, attributes, runtime, fields, key, retention })
    }

    /// The key's fields, in the layout's order.
    pub fn keys(&self) -> impl Iterator<Item = &Field<'a>> {
        let named = |name| self.fields.iter().find(move |field| field.name() == name);
        self.key.parts.iter().filter_map(move |part| named(part.name.as_str()))
    }

    /// The stored fields, in the order of their columns.
    pub fn members(&self) -> impl Iterator<Item = (&Field<'a>, &Member)> {
        self.fields.iter().filter_map(|field| match &field.purpose {
            Purpose::Stored(member) => Some((field, member)),
            _ => None,
        })
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (&Field<'a>, &Member)> {
        self.members().filter(move |(_, member)| member.role == role)
    }

    pub fn times(&self) -> impl Iterator<Item = (&Field<'a>, TimeRole)> {
        self.fields.iter().filter_map(|field| match field.purpose {
            Purpose::Time(role) => Some((field, role)),
            _ => None,
        })
    }

    /// The fields that date the cells of a write. A valid entity has at most one.
    pub fn dating_times(&self) -> impl Iterator<Item = (&Field<'a>, TimeRole)> {
        self.times().filter(|(_, role)| *role != TimeRole::WrittenAt)
    }
}

fn named_fields<'a>(
    input: &'a DeriveInput,
    derive: Derive,
    errors: &mut Errors,
) -> Option<&'a Punctuated<syn::Field, Token![,]>> {
    let advice = match &input.data {
        Data::Struct(data) => match (&data.fields, derive) {
            (Fields::Named(fields), _) => return Some(&fields.named),
            (Fields::Unnamed(_), _) => {
                "columns are named after fields, so give this struct named ones"
            }
            (Fields::Unit, Derive::Entity) => {
                "give this struct a `#[row_key]` field and a field to store"
            }
            (Fields::Unit, Derive::Group) => "give this struct a field to store",
        },
        Data::Enum(_) => {
            "store this enum in a struct's field, with `#[derive(CellValue)]` or `#[bigtable(codec = Json)]`"
        }
        Data::Union(_) => "a union cannot be stored, so use a struct",
    };
    let noun = if derive == Derive::Entity { "an entity" } else { "a group of columns" };
    errors.at(&input.ident, format!("{noun} is a struct with named fields; {advice}"));
    None
}

impl<'a> Field<'a> {
    fn new(
        syntax: &'a syn::Field,
        of_struct: &StructAttributes,
        rename: Rename,
        errors: &mut Errors,
    ) -> Option<Self> {
        let ident = syntax.ident.as_ref()?;
        let attributes = FieldAttributes::read(&syntax.attrs, errors);
        let (args, agree) = (&attributes.args, attributes.check_agreement(errors));
        let purpose = if attributes.marks.row_key.is_some() {
            Purpose::Key
        } else if !agree {
            Purpose::Unclear
        } else if args.skip.is_attempted() {
            Purpose::Skipped
        } else if args.written_at.is_attempted() {
            Purpose::Time(TimeRole::WrittenAt)
        } else if args.event_time.is_attempted() {
            Purpose::Time(TimeRole::EventTime)
        } else if args.expires_at.is_attempted() {
            Purpose::Time(TimeRole::ExpiresAt)
        } else {
            let name = rename.field(&ident.unraw().to_string());
            Purpose::Stored(Member::new(name, &attributes, of_struct, errors))
        };
        Some(Self { syntax, ident, attributes, purpose })
    }

    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }

    /// The name of the field's constant.
    pub fn token(&self) -> Ident {
        token_name(self.ident, &self.attributes)
    }

    pub fn has_token(&self) -> bool {
        !matches!(self.purpose, Purpose::Skipped | Purpose::Time(_))
    }
}

/// The name given by `token = …`, or else the field's own in upper case.
pub fn token_name(field: &Ident, attributes: &FieldAttributes) -> Ident {
    let upper = || Ident::new(&field.unraw().to_string().to_uppercase(), field.span());
    attributes.args.token.value().cloned().unwrap_or_else(upper)
}

impl Member {
    fn new(
        name: String,
        field: &FieldAttributes,
        of_struct: &StructAttributes,
        errors: &mut Errors,
    ) -> Self {
        let args = &field.args;
        let roles = [
            (&args.read_only, Role::ReadOnly),
            (&args.counter, Role::Counter),
            (&args.sum, Role::Sum),
            (&args.revision, Role::Revision),
        ];
        let role = roles.into_iter().find(|(flag, _)| flag.is_given());
        let holds = if args.flatten.is_given() {
            Holds::Group { prefix: args.prefix.value().map(LitStr::value).unwrap_or_default() }
        } else if args.columns.is_given() {
            let names = Template::of_map(args.column.value(), errors);
            Holds::Map { names, merges: args.merge.is_given() }
        } else {
            Holds::Cell { qualifier: args.column.value().map_or(name, LitStr::value) }
        };
        let family = if args.family.is_attempted() { &args.family } else { &of_struct.args.family };
        let history = args.history.is_given().then_some(Versions::History);
        Self {
            family: family.value().cloned(),
            role: role.map_or(Role::Saved, |(_, role)| role),
            versions: history.or(marked(&field.marks)).or(marked(&of_struct.marks)),
            holds,
        }
    }
}

fn marked(marks: &Marks) -> Option<Versions> {
    let zero = marks.timestamp_zero.as_ref().map(|_| Versions::TimestampZero);
    zero.or(marks.latest_only.as_ref().map(|_| Versions::Latest))
}
