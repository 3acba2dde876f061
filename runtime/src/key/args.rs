//! What can be passed where a key, a prefix or a bound is wanted.
//!
//! An entity's key types appear only in its `KeyedBy` impl and not as an associated type, so that
//! a public struct may have a private one.

use std::borrow::Cow;
use std::ops::{self, RangeBounds};
use std::sync::Arc;

use bytes::Bytes;

use super::form::Emit;
use super::shape::Content;
use super::{KeyWriter, PartCodec, Side};
use crate::CodecError;

pub struct Whole;
pub struct Prefix;
pub struct Bound;

/// Implemented by the derive: `K` can name this entity's rows, for the purpose `Use`.
pub trait KeyedBy<K, Use> {
    /// Writes the parts that `key` holds.
    fn write_key(key: &K, writer: &mut KeyWriter<'_>);
}

macro_rules! public_trait {
    ($(#[$attribute:meta])* $name:ident, $use:ident) => {
        $(#[$attribute])*
        pub trait $name<E> {
            // Every type has this method, so a plain name would clash with users' own.
            #[doc(hidden)]
            fn __write(&self, writer: &mut KeyWriter<'_>);
        }

        #[diagnostic::do_not_recommend]
        impl<E: KeyedBy<K, $use>, K> $name<E> for K {
            fn __write(&self, writer: &mut KeyWriter<'_>) {
                E::write_key(self, writer);
            }
        }
    };
}

public_trait! {
    /// A whole row key of `E`: its one part, or a tuple of its parts in the layout's order.
    ///
    /// A part may be passed by value or by reference, and as `&str` or `&[u8]` where it is a
    /// string or bytes.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not a row key of `{E}`",
        label = "wrong key type",
        note = "pass a value of the `#[row_key]` field's type, and an integer at the field's own width; for several parts, a tuple of them in the key's order, such as `(\"acme\", 7)`"
    )]
    Key, Whole
}

public_trait! {
    /// A tuple of the first parts of `E`'s row key, such as `("acme",)`.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not a prefix of the row key of `{E}`",
        label = "wrong prefix type",
        note = "pass a tuple of the key's first parts, such as `(\"acme\",)`; to match the start of a part, use `raw_prefix`"
    )]
    KeyPrefix, Prefix
}

/// A range of `E`'s rows, such as `a..b` or `a..`, or a pair of `Bound`s. Each end is a [`Key`],
/// or a tuple of a key's first parts.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range of the row keys of `{E}`",
    label = "wrong range type",
    note = "use whole keys, or tuples of a key's first parts, such as `(\"acme\", 7)..(\"acme\", 9)`"
)]
pub trait KeyBounds<E> {
    #[doc(hidden)]
    fn __each_end(&self, take: TakeEnd<'_>);
}

/// Takes the side that a bound keeps, whether it is inclusive, and a function that writes it.
type TakeEnd<'a> = &'a mut dyn FnMut(Side, bool, &dyn Fn(&mut KeyWriter<'_>));

// A plain `RangeBounds<K>` argument would be ambiguous for a range of references.
macro_rules! bounds {
    ($($range:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<E: KeyedBy<K, Bound>, K> KeyBounds<E> for $range {
            fn __each_end(&self, take: TakeEnd<'_>) {
                for (side, end) in [(Side::Above, self.start_bound()), (Side::Below, self.end_bound())] {
                    if let ops::Bound::<&K>::Included(key) | ops::Bound::Excluded(key) = end {
                        let is_inclusive = matches!(end, ops::Bound::Included(_));
                        take(side, is_inclusive, &|writer| E::write_key(key, writer));
                    }
                }
            }
        }
    )*};
}
bounds!(
    ops::Range<K>,
    ops::RangeInclusive<K>,
    ops::RangeFrom<K>,
    ops::RangeTo<K>,
    ops::RangeToInclusive<K>,
    (ops::Bound<K>, ops::Bound<K>)
);

/// A value that stands for a key part, or a map's key, of type `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for a key of type `{T}`",
    label = "pass a `{T}`"
)]
pub trait AsPart<T> {
    #[doc(hidden)]
    fn __encode(&self, codec: &PartCodec<T>, emit: Emit<'_>) -> Result<(), CodecError>;
}

macro_rules! as_part {
    ($([$($generics:tt)*] $argument:ty => $part:ty, |$this:ident, $codec:ident, $emit:ident| $encode:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> AsPart<$part> for $argument {
            #[inline]
            fn __encode(&self, $codec: &PartCodec<$part>, $emit: Emit<'_>) -> Result<(), CodecError> {
                let $this = self;
                $encode
            }
        }
    )*};
}
as_part! {
    [T] T => T, |part, codec, emit| (codec.encode)(part, emit);
    [T] &T => T, |part, codec, emit| (codec.encode)(part, emit);
    [T] &&T => T, |part, codec, emit| (codec.encode)(part, emit);
}

/// Borrowed text or bytes. They are copied into the part's own type only if it has a codec.
macro_rules! borrowed {
    ($([$($generics:tt)*] $argument:ty => $part:ty, |$this:ident| $owned:expr;)*) => {
        as_part! {$(
            [$($generics)*] $argument => $part, |$this, codec, emit| {
                if codec.shape.content != Content::Verbatim {
                    return (codec.encode)(&Into::into($owned), emit);
                }
                emit($this.as_ref());
                Ok(())
            };
        )*}
    };
}
borrowed! {
    [] &str => String, |text| *text;
    [] &&str => String, |text| **text;
    [] &str => Box<str>, |text| *text;
    [] &&str => Box<str>, |text| **text;
    [] &str => Arc<str>, |text| *text;
    [] &&str => Arc<str>, |text| **text;
    [] &str => Cow<'static, str>, |text| text.to_string();
    [] &str => Vec<u8>, |text| *text;
    [] &[u8] => Vec<u8>, |bytes| *bytes;
    [] &[u8] => Bytes, |bytes| bytes.to_vec();
    [const N: usize] &[u8; N] => Vec<u8>, |bytes| *bytes;
    [const N: usize] &[u8; N] => Bytes, |bytes| bytes.to_vec();
}

/// Arguments that fit a key whose parts have the tuple of `Codecs`.
pub trait KeyArgs<Codecs, Use> {
    /// Writes each argument as its part.
    fn write(&self, codecs: &Codecs, writer: &mut KeyWriter<'_>);
}

macro_rules! bare {
    ($($use:ident),*) => {$(
        impl<A, K: AsPart<A>> KeyArgs<(PartCodec<A>,), $use> for K {
            #[inline]
            fn write(&self, codecs: &(PartCodec<A>,), writer: &mut KeyWriter<'_>) {
                writer.part(&codecs.0, self);
            }
        }
    )*};
}
bare!(Whole, Bound);

/// Implements `KeyArgs` for a tuple of the given parts, where the key goes on with the rest.
macro_rules! tuple {
    ([$($part:ident $argument:ident $at:tt)*] [$($rest:ident)*] $use:ident) => {
        tuple!(($($argument,)*), [$($part $argument $at)*] [$($rest)*] $use);
        tuple!(&($($argument,)*), [$($part $argument $at)*] [$($rest)*] $use);
    };
    ($tuple:ty, [$($part:ident $argument:ident $at:tt)*] [$($rest:ident)*] $use:ident) => {
        impl<$($part, $argument: AsPart<$part>,)* $($rest),*> KeyArgs<($(PartCodec<$part>,)* $(PartCodec<$rest>,)*), $use> for $tuple {
            #[inline]
            fn write(&self, codecs: &($(PartCodec<$part>,)* $(PartCodec<$rest>,)*), writer: &mut KeyWriter<'_>) {
                $(writer.part(&codecs.$at, &self.$at);)*
            }
        }
    };
}

/// Covers every tuple that starts a key of these parts, moving one part at a time to the left.
macro_rules! key_of {
    ([$($given:tt)*] []) => {
        tuple!([$($given)*] [] Whole);
    };
    ([$($given:tt)*] [$part:ident $argument:ident $at:tt $($rest:ident $later:ident $place:tt)*]) => {
        tuple!([$($given)* $part $argument $at] [$($rest)*] Prefix);
        tuple!([$($given)* $part $argument $at] [$($rest)*] Bound);
        key_of!([$($given)* $part $argument $at] [$($rest $later $place)*]);
    };
}
tuple!([A Ka 0] [] Prefix);
key_of!([] [A Ka 0 B Kb 1]);
key_of!([] [A Ka 0 B Kb 1 C Kc 2]);
key_of!([] [A Ka 0 B Kb 1 C Kc 2 D Kd 3]);
key_of!([] [A Ka 0 B Kb 1 C Kc 2 D Kd 3 E Ke 4]);
key_of!([] [A Ka 0 B Kb 1 C Kc 2 D Kd 3 E Ke 4 F Kf 5]);
key_of!([] [A Ka 0 B Kb 1 C Kc 2 D Kd 3 E Ke 4 F Kf 5 G Kg 6]);
key_of!([] [A Ka 0 B Kb 1 C Kc 2 D Kd 3 E Ke 4 F Kf 5 G Kg 6 H Kh 7]);
