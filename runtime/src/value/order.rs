//! Which values Bigtable can compare by their stored bytes.

/// How a type's stored bytes follow the order of its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Byte by byte.
    Bytes,
    /// As two's complement, where the negative values have the highest bytes.
    Signed,
}

/// The types whose own stored form has an [`Order`].
pub trait Ordered {}

/// The strings and bytes, whose own stored form starts as their value does.
pub trait HasPrefix {}

impl<T: Ordered> Ordered for Option<T> {}
impl<T: HasPrefix> HasPrefix for Option<T> {}
impl Ordered for super::Counter {}
