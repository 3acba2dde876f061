//! How a field is stored, as far as that decides which conditions it has.

use crate::key::{Form, PartCodec};
use crate::sealed::Sealed;
use crate::value::{HasPrefix, Ordered};

/// In its type's own form.
#[derive(Debug)]
pub enum Native {}
/// By `UnixMillis` or `UnixSeconds`.
#[derive(Debug)]
pub enum UnixTime {}
/// By any other codec.
#[derive(Debug)]
pub enum Coded {}
/// Stands in after a failed derive, and allows everything so that no more errors follow.
#[derive(Debug)]
pub enum Unchecked {}

impl Sealed for Native {}
impl Sealed for UnixTime {}
impl Sealed for Unchecked {}

/// The formats that store a `T` in its order, which `lt`, `le`, `gt` and `ge` need.
#[diagnostic::on_unimplemented(
    message = "Bigtable cannot put this field of type `{T}` in order",
    label = "its stored bytes do not sort as its values do",
    note = "order is for integers, times, strings and bytes, in their own form or as `UnixMillis` or `UnixSeconds`; as text, 10 comes before 9",
    note = "use `eq`, store the value as an integer, or compare it after loading"
)]
pub trait Orders<T>: Sealed {}
#[diagnostic::do_not_recommend]
impl<T: Ordered> Orders<T> for Native {}
#[diagnostic::do_not_recommend]
impl<T> Orders<T> for UnixTime {}
#[diagnostic::do_not_recommend]
impl<T> Orders<T> for Unchecked {}

/// The formats that store a `T` as its own text or bytes, which `starts_with` needs.
#[diagnostic::on_unimplemented(
    message = "Bigtable cannot test how this field of type `{T}` starts",
    label = "not stored as its own text or bytes",
    note = "`starts_with` is for strings and bytes with no codec; use `eq`, or test the value after loading"
)]
pub trait TakesPrefix<T>: Sealed {}
#[diagnostic::do_not_recommend]
impl<T: HasPrefix> TakesPrefix<T> for Native {}
#[diagnostic::do_not_recommend]
impl<T> TakesPrefix<T> for Unchecked {}

impl<T> Form<T> for Unchecked {
    const CODEC: PartCodec<T> = PartCodec::UNUSED;
}
