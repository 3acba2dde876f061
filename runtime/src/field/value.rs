//! What can be passed as a field's value.

use bytes::Bytes;

use crate::Counter;

/// A value for a field of type `T`: a `T`, a reference to one, `&str` for a string or `&[u8]` for
/// bytes, or any of these for an `Option` of them.
///
/// Unlike `Into`, it lets `5` be a `u64` and `"x"` an `Option<String>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a value for a field of type `{T}`",
    label = "pass a `{T}`"
)]
pub trait IntoField<T> {
    #[doc(hidden)]
    fn into_field(self) -> T;
}

macro_rules! into_field {
    ($([$($generics:tt)*] $argument:ty => $field:ty, $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoField<$field> for $argument {
            fn into_field(self) -> $field {
                $convert(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoField<Option<$field>> for $argument {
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
    [] &[u8] => Vec<u8>, Vec::from;
    [] &[u8] => Bytes, Bytes::copy_from_slice;
    [const N: usize] &[u8; N] => Vec<u8>, Vec::from;
    [] i64 => Counter, Counter::from;
}
