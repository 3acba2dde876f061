//! Finds what serde_json would write without complaint, and then not read back.

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::CodecError;

pub const SERIALIZABLE: &str =
    "a value that serializes as JSON, where map keys are strings or numbers";

/// serde_json's parser stops here, and its writer does not.
const DEEPEST: u8 = 127;

pub fn reads_back(value: &impl Serialize) -> Result<(), CodecError> {
    value
        .serialize(Check { depth: 0, in_some: false })
        .map_err(|refusal| CodecError::expected(refusal.0))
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
struct Check {
    depth: u8,
    /// Whether `null` here would be read as the enclosing `Option`'s `None`.
    in_some: bool,
}

impl Check {
    fn nest(self, levels: u8) -> Checked<Self> {
        match self.depth + levels {
            depth @ ..=DEEPEST => Ok(Self { depth, in_some: false }),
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

impl Serializer for Check {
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
        serialize_bool(bool) -> () = Ok(());
        serialize_i8(i8) -> () = Ok(());
        serialize_i16(i16) -> () = Ok(());
        serialize_i32(i32) -> () = Ok(());
        serialize_i64(i64) -> () = Ok(());
        serialize_i128(i128) -> () = Ok(());
        serialize_u8(u8) -> () = Ok(());
        serialize_u16(u16) -> () = Ok(());
        serialize_u32(u32) -> () = Ok(());
        serialize_u64(u64) -> () = Ok(());
        serialize_u128(u128) -> () = Ok(());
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
        serialize_map(Option<usize>) -> Self = self.nest(1);
        serialize_struct(&'static str, usize) -> Self = self.nest(1);
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Self = self.nest(2);
    }

    fn serialize_f32(self, number: f32) -> Checked {
        self.serialize_f64(number.into())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Checked {
        if number.is_finite() {
            Ok(())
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
    ($($kind:ident { $($method:ident($($name:ty)?)),* })*) => {$(
        impl ser::$kind for Check {
            type Ok = ();
            type Error = Refusal;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? member: &T) -> Checked {
                member.serialize(*self)
            })*

            fn end(self) -> Checked {
                Ok(())
            }
        }
    )*};
}
compound! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}
