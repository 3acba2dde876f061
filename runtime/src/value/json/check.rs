//! Finds what serde_json would write without complaint, and then not read back.

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::doubts::{Doubts, Path};
use crate::CodecError;

pub const SERIALIZABLE: &str =
    "a value that serializes as JSON, where map keys are strings or numbers";

/// serde_json's parser stops here, and its writer does not.
const DEEPEST: u8 = 127;

pub fn examine<T: Serialize>(value: &T) -> Result<Doubts, CodecError> {
    let doubts = Doubts::default();
    let check = Check { depth: 0, within: Within::Other, path: Path::of::<T>(), doubts: &doubts };
    value.serialize(check).map_err(|refusal| CodecError::expected(refusal.0))?;
    Ok(doubts)
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(&'static str);

impl ser::Error for Refusal {
    fn custom<T: Display>(_: T) -> Self {
        Self(SERIALIZABLE)
    }
}

/// A value's check gives the path that its later siblings go on from, which a tag changes.
type Checked<T = Path> = Result<T, Refusal>;

#[derive(Clone, Copy, PartialEq)]
enum Within {
    /// A `Some`, where `null` would be read as `None`.
    Some,
    MapKey,
    /// A struct with a flattened field, which is written as a map of unknown length.
    Flattened,
    /// Text that says which variant or field comes.
    Name,
    Other,
}

#[derive(Clone, Copy)]
struct Check<'a> {
    depth: u8,
    within: Within,
    path: Path,
    doubts: &'a Doubts,
}

impl Check<'_> {
    #[inline]
    fn doubt_if(self, is_doubtful: bool) -> Checked {
        if is_doubtful {
            self.doubts.add(self.path);
        }
        Ok(self.path)
    }

    #[inline]
    fn number(self) -> Checked {
        self.doubt_if(matches!(self.within, Within::MapKey | Within::Name))
    }

    /// A 128-bit integer, which a parser may treat differently once it is too large for 64.
    fn wide(self, is_small: bool) -> Checked {
        self.doubts.add(self.path.then(is_small.into()));
        Ok(self.path)
    }

    #[inline]
    fn nest(self, levels: u8, name: &'static str) -> Checked<Self> {
        match self.depth + levels {
            depth @ ..=DEEPEST => {
                Ok(Self { depth, within: Within::Other, path: self.path.named(name), ..self })
            }
            _ => Err(Refusal("JSON nested at most 127 deep")),
        }
    }

    fn null(self) -> Checked {
        if self.within == Within::Some {
            return Err(Refusal("no `Some` around a JSON `null`, which would load as `None`"));
        }
        Ok(self.path)
    }

    /// Checks a struct's field. serde's derives pass a tag as a bare `str`, and data never.
    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, value: &T) -> Checked<()> {
        let is_tag = size_of::<&T>() != size_of::<usize>();
        let within = if is_tag { Within::Name } else { Within::Other };
        self.path = value.serialize(Self { within, ..*self })?;
        Ok(())
    }
}

/// A value that has members.
struct Compound<'a> {
    members: Check<'a>,
    outer: Path,
}

/// Defines methods that ignore their arguments, or some of them.
macro_rules! methods {
    ($this:ident; $($name:ident($($argument:tt: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline]
        fn $name($this, $($argument: $type),*) -> Checked<$output> {
            $body
        }
    )*};
}

impl<'a> Check<'a> {
    #[inline]
    fn open(self, levels: u8, name: &'static str) -> Checked<Compound<'a>> {
        Ok(Compound { members: self.nest(levels, name)?, outer: self.path })
    }
}

type Name = &'static str;

impl<'a> Serializer for Check<'a> {
    type Ok = Path;
    type Error = Refusal;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    methods! {
        self;
        serialize_bool(_: bool) -> Path = self.number();
        serialize_i8(_: i8) -> Path = self.number();
        serialize_i16(_: i16) -> Path = self.number();
        serialize_i32(_: i32) -> Path = self.number();
        serialize_i64(_: i64) -> Path = self.number();
        serialize_i128(number: i128) -> Path = self.wide(i64::try_from(number).is_ok());
        serialize_u8(_: u8) -> Path = self.number();
        serialize_u16(_: u16) -> Path = self.number();
        serialize_u32(_: u32) -> Path = self.number();
        serialize_u64(_: u64) -> Path = self.number();
        serialize_u128(number: u128) -> Path = self.wide(u64::try_from(number).is_ok());
        serialize_f32(number: f32) -> Path = self.serialize_f64(number.into());
        serialize_char(_: char) -> Path = Ok(self.path);
        serialize_bytes(_: &[u8]) -> Path = self.nest(1, "[").map(|_| self.path);
        serialize_none() -> Path = self.null();
        serialize_unit() -> Path = self.null();
        serialize_unit_struct(_: Name) -> Path = self.null();
        serialize_unit_variant(_: Name, _: u32, variant: Name) -> Path = Ok(self.path.named(variant));
        serialize_seq(_: Option<usize>) -> Compound<'a> = self.open(1, "[");
        serialize_tuple(_: usize) -> Compound<'a> = self.open(1, "(");
        serialize_tuple_struct(name: Name, _: usize) -> Compound<'a> = self.open(1, name);
        serialize_tuple_variant(_: Name, _: u32, variant: Name, _: usize) -> Compound<'a> = self.open(2, variant);
        serialize_struct(name: Name, _: usize) -> Compound<'a> = self.open(1, name);
        serialize_struct_variant(_: Name, _: u32, variant: Name, _: usize) -> Compound<'a> = self.open(2, variant);
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Checked {
        Ok(if self.within == Within::Name { self.path.spelled(text) } else { self.path })
    }

    fn serialize_map(self, length: Option<usize>) -> Checked<Compound<'a>> {
        let mut map = self.open(1, "{")?;
        if length.is_none() {
            map.members.within = Within::Flattened;
        }
        Ok(map)
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Checked {
        if !number.is_finite() {
            return Err(Refusal("finite floats, since JSON has no NaN or infinity"));
        }
        self.number()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Checked {
        let is_key = matches!(self.within, Within::MapKey | Within::Name);
        value.serialize(Self { within: if is_key { self.within } else { Within::Some }, ..self })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Checked {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Checked {
        value.serialize(self.nest(1, variant)?).map(|_| self.path)
    }

    // The default would format the value, and panic if that failed.
    fn collect_str<T: Display + ?Sized>(self, _: &T) -> Checked {
        Ok(self.path)
    }
}

/// Implements one of serde's traits for the members of a value.
macro_rules! compound {
    ($($kind:ident { $($method:item)* })*) => {$(
        impl ser::$kind for Compound<'_> {
            type Ok = Path;
            type Error = Refusal;

            $(#[inline] $method)*

            // A flattened struct does not say what it skips, so the names that it wrote are its place.
            #[inline]
            fn end(self) -> Checked {
                self.members.doubt_if(self.members.within == Within::Flattened)?;
                Ok(self.outer)
            }
        }
    )*};
}

macro_rules! by_position {
    ($($kind:ident: $method:ident),*) => {$(
        compound! { $kind {
            fn $method<T: Serialize + ?Sized>(&mut self, member: &T) -> Checked<()> {
                self.members.path = self.members.path.then(1);
                member.serialize(self.members).map(drop)
            }
        } }
    )*};
}
by_position!(SerializeTuple: serialize_element, SerializeTupleStruct: serialize_field, SerializeTupleVariant: serialize_field);

macro_rules! by_name {
    ($($kind:ident),*) => {$(
        compound! { $kind {
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, member: &T) -> Checked<()> {
                self.members.path = self.members.path.named(name);
                self.members.field(member)
            }

            fn skip_field(&mut self, name: Name) -> Checked<()> {
                self.members.doubts.add(self.members.path.named(name).then(0));
                Ok(())
            }
        } }
    )*};
}
by_name!(SerializeStruct, SerializeStructVariant);

compound! {
    SerializeSeq {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, member: &T) -> Checked<()> {
            member.serialize(self.members).map(drop)
        }
    }
    SerializeMap {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Checked<()> {
            if self.members.within != Within::Flattened {
                let path = self.members.path.then(0);
                return key.serialize(Check { within: Within::MapKey, path, ..self.members }).map(drop);
            }
            self.members.path = key.serialize(Check { within: Within::Name, ..self.members })?;
            Ok(())
        }

        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Checked<()> {
            if self.members.within == Within::Flattened {
                return self.members.field(value);
            }
            value.serialize(self.members).map(drop)
        }
    }
}
