//! Finds what serde_json would write without complaint, and then not read back.

use std::cell::Cell;
use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::CodecError;

pub const SERIALIZABLE: &str =
    "a value that serializes as JSON, where map keys are strings or numbers";

/// serde_json's parser stops here, and its writer does not.
const DEEPEST: u8 = 127;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Safe,
    /// Only parsing it will tell. serde writes a skipped field that has no default, and a 128-bit
    /// integer or a numeric map key inside a tagged, untagged or flattened type, but reads neither.
    Doubtful,
}

pub fn examine(value: &impl Serialize) -> Result<Verdict, CodecError> {
    let verdict = Cell::new(Verdict::Safe);
    let check = Check { depth: 0, in_some: false, in_key: false, verdict: &verdict };
    value.serialize(check).map_err(|refusal| CodecError::expected(refusal.0))?;
    Ok(verdict.get())
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(&'static str);

impl ser::Error for Refusal {
    fn custom<T: Display>(_: T) -> Self {
        Self(SERIALIZABLE)
    }
}

type Checked<T = ()> = Result<T, Refusal>;

#[derive(Clone, Copy)]
struct Check<'a> {
    depth: u8,
    /// Whether `null` here would be read as the enclosing `Option`'s `None`.
    in_some: bool,
    in_key: bool,
    verdict: &'a Cell<Verdict>,
}

impl Check<'_> {
    fn doubt_if(self, is_doubtful: bool) -> Checked {
        if is_doubtful {
            self.verdict.set(Verdict::Doubtful);
        }
        Ok(())
    }

    fn nest(self, levels: u8) -> Checked<Self> {
        match self.depth + levels {
            depth @ ..=DEEPEST => Ok(Self { depth, in_some: false, ..self }),
            _ => Err(Refusal("JSON nested at most 127 deep")),
        }
    }

    fn null(self) -> Checked {
        if self.in_some {
            Err(Refusal("no `Some` around a JSON `null`, which would load as `None`"))
        } else {
            Ok(())
        }
    }
}

/// Defines methods that ignore their arguments.
macro_rules! methods {
    ($this:ident; $($name:ident($($argument:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline]
        fn $name($this, $(_: $argument),*) -> Checked<$output> {
            $body
        }
    )*};
}

impl Serializer for Check<'_> {
    type Ok = ();
    type Error = Refusal;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    methods! {
        self;
        serialize_bool(bool) -> () = self.doubt_if(self.in_key);
        serialize_i8(i8) -> () = self.doubt_if(self.in_key);
        serialize_i16(i16) -> () = self.doubt_if(self.in_key);
        serialize_i32(i32) -> () = self.doubt_if(self.in_key);
        serialize_i64(i64) -> () = self.doubt_if(self.in_key);
        serialize_i128(i128) -> () = self.doubt_if(true);
        serialize_u8(u8) -> () = self.doubt_if(self.in_key);
        serialize_u16(u16) -> () = self.doubt_if(self.in_key);
        serialize_u32(u32) -> () = self.doubt_if(self.in_key);
        serialize_u64(u64) -> () = self.doubt_if(self.in_key);
        serialize_u128(u128) -> () = self.doubt_if(true);
        serialize_char(char) -> () = Ok(());
        serialize_str(&str) -> () = Ok(());
        serialize_bytes(&[u8]) -> () = self.nest(1).map(drop);
        serialize_none() -> () = self.null();
        serialize_unit() -> () = self.null();
        serialize_unit_struct(&'static str) -> () = self.null();
        serialize_unit_variant(&'static str, u32, &'static str) -> () = Ok(());
        serialize_seq(Option<usize>) -> Self = self.nest(1);
        serialize_tuple(usize) -> Self = self.nest(1);
        serialize_tuple_struct(&'static str, usize) -> Self = self.nest(1);
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Self = self.nest(2);
        serialize_struct(&'static str, usize) -> Self = self.nest(1);
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Self = self.nest(2);
    }

    // A struct with a flattened field is a map of unknown length, and does not say what it skips.
    fn serialize_map(self, length: Option<usize>) -> Checked<Self> {
        self.doubt_if(length.is_none())?;
        self.nest(1)
    }

    fn serialize_f32(self, number: f32) -> Checked {
        self.serialize_f64(number.into())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Checked {
        if number.is_finite() {
            self.doubt_if(self.in_key)
        } else {
            Err(Refusal("finite floats, since JSON has no NaN or infinity"))
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Checked {
        value.serialize(Self { in_some: true, ..self })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Checked {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        value: &T,
    ) -> Checked {
        value.serialize(self.nest(1)?)
    }

    // The default would format the value, and panic if that failed.
    fn collect_str<T: Display + ?Sized>(self, _: &T) -> Checked {
        Ok(())
    }
}

/// Checks each member of a compound value.
macro_rules! compound {
    ($($kind:ident: $method:ident($($name:ty)?) { $($more:item)? })*) => {$(
        impl ser::$kind for Check<'_> {
            type Ok = ();
            type Error = Refusal;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? member: &T) -> Checked {
                member.serialize(*self)
            }

            fn end(self) -> Checked {
                Ok(())
            }

            $($more)?
        }
    )*};
}
compound! {
    SerializeSeq: serialize_element() {}
    SerializeTuple: serialize_element() {}
    SerializeTupleStruct: serialize_field() {}
    SerializeTupleVariant: serialize_field() {}
    SerializeMap: serialize_value() {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Checked {
            key.serialize(Self { in_key: true, ..*self })
        }
    }
    SerializeStruct: serialize_field(&'static str) {
        fn skip_field(&mut self, _: &'static str) -> Checked {
            self.doubt_if(true)
        }
    }
    SerializeStructVariant: serialize_field(&'static str) {
        fn skip_field(&mut self, _: &'static str) -> Checked {
            self.doubt_if(true)
        }
    }
}
