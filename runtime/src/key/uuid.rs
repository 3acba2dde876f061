//! UUIDs as key parts.

use uuid::Uuid;
use uuid::fmt::{Hyphenated, Simple};

use super::form::{SimpleUuid, UpperUuid, UuidBytes, in_form};
use super::part::key_part;
use super::shape::{Content, Shape, Width};

const fn text_of(width: usize) -> Shape {
    Shape::new(Width::Fixed(width), true, Content::Uuid { in_digits: true })
}

fn lower(id: &Uuid) -> [u8; Hyphenated::LENGTH] {
    let mut text = [0; Hyphenated::LENGTH];
    id.hyphenated().encode_lower(&mut text);
    text
}

fn upper(id: &Uuid) -> [u8; Hyphenated::LENGTH] {
    lower(id).map(|byte| byte.to_ascii_uppercase())
}

fn simple(id: &Uuid) -> [u8; Simple::LENGTH] {
    let mut text = [0; Simple::LENGTH];
    id.simple().encode_lower(&mut text);
    text
}

/// The parser takes every spelling, and a key has only one.
fn parse<const N: usize>(bytes: &[u8], spell: fn(&Uuid) -> [u8; N]) -> Option<Uuid> {
    Uuid::try_parse_ascii(bytes).ok().filter(|id| spell(id) == bytes)
}

key_part!([] Uuid, text_of(Hyphenated::LENGTH), |id| Ok(lower(id)), |bytes| parse(bytes, lower));
in_form!([] Uuid, UpperUuid, text_of(Hyphenated::LENGTH), |id| Ok(upper(id)), |bytes| parse(bytes, upper));
in_form!([] Uuid, SimpleUuid, text_of(Simple::LENGTH), |id| Ok(simple(id)), |bytes| parse(bytes, simple));
in_form!(
    [] Uuid,
    UuidBytes,
    Shape::new(Width::Fixed(size_of::<Uuid>()), true, Content::Uuid { in_digits: false }),
    |id| Ok(id.as_bytes()),
    |bytes| Self::from_slice(bytes).ok()
);
