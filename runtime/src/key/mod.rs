//! Row keys: their parts, their layout, and the arguments that name them.

mod advice;
mod args;
mod date;
pub mod form;
mod integer;
mod layout;
mod part;
mod range;
mod shape;
#[cfg(feature = "uuid")]
mod uuid;
mod writer;

pub(crate) use advice::better_form;
pub use args::{AsPart, Key, KeyArgs, KeyBounds, KeyPrefix, KeyedBy};
pub use form::{Form, InForm, PartCodec, coded_part, part, rest_part};
pub use layout::{KeyTemplate, Part};
pub(crate) use layout::{Layout, Parts};
pub use part::KeyPart;
pub use range::Side;
pub(crate) use range::{Edge, Edges};
pub use shape::Shape;
pub(crate) use shape::Width;
pub use writer::KeyWriter;
