//! What can be passed as a field's value.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;

use crate::row::TimeField;
use crate::sealed::Seal;
use crate::{Counter, Time};

/// A value for a field of type `T`: a `T`, a reference to one, `&str` for a string or `&[u8]` for
/// bytes, or any of these for an `Option` of them.
///
/// Unlike `Into`, it lets `5` be a `u64` and `"x"` an `Option<String>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a value for a field of type `{T}`",
    label = "pass a `{T}`",
    note = "for an `Option`, pass the value itself without `Some`, as in `set(User::NICKNAME, \"x\")`"
)]
pub trait IntoField<T> {
    #[doc(hidden)]
    const __SEAL: Seal;
    #[doc(hidden)]
    fn into_field(self) -> T;
}

macro_rules! into_field {
    ($([$($generics:tt)*] $argument:ty => $field:ty, $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoField<$field> for $argument {
            const __SEAL: Seal = Seal;

            fn into_field(self) -> $field {
                $convert(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoField<Option<$field>> for $argument {
            const __SEAL: Seal = Seal;

            fn into_field(self) -> Option<$field> {
                Some($convert(self))
            }
        }
    )*};
}
into_field! {
    [T] T => T, std::convert::identity;
    [T: Clone] &T => T, T::clone;
    [] &str => String, String::from;
    [] &str => Box<str>, Box::from;
    [] &str => Arc<str>, Arc::from;
    [] &str => Cow<'static, str>, |text: &str| Cow::Owned(text.into());
    [] &[u8] => Vec<u8>, Vec::from;
    [] &[u8] => Bytes, Bytes::copy_from_slice;
    [const N: usize] &[u8; N] => Vec<u8>, Vec::from;
    [const N: usize] &[u8; N] => Bytes, |bytes: &[u8; N]| Bytes::copy_from_slice(bytes);
    [] &String => Box<str>, |text: &String| Box::from(text.as_str());
    [] &String => Arc<str>, |text: &String| Arc::from(text.as_str());
    [] i64 => Counter, Counter::from;
}

/// A deadline for an entity whose `expires_at` field has the type `T`: any [`Time`], or where the
/// field is an `Option`, a value of its type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a deadline for a field of type `{T}`",
    label = "pass a time, such as `SystemTime::now() + lifetime`",
    note = "`None`, for never, needs the `expires_at` field to be an `Option`"
)]
pub trait IntoExpiry<T> {
    #[doc(hidden)]
    const __SEAL: Seal;
    #[doc(hidden)]
    fn __micros(self) -> Option<Option<i64>>;
}

#[diagnostic::do_not_recommend]
impl<T, U: Time> IntoExpiry<T> for U {
    const __SEAL: Seal = Seal;

    fn __micros(self) -> Option<Option<i64>> {
        TimeField::to_micros(&self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Time> IntoExpiry<Option<T>> for Option<T> {
    const __SEAL: Seal = Seal;

    fn __micros(self) -> Option<Option<i64>> {
        TimeField::to_micros(&self)
    }
}
