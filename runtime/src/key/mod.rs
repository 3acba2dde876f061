//! Row keys: their parts, their layout, and the arguments that name them.

mod args;
mod layout;
mod part;

pub use args::{AsPart, Key, KeyArgs, KeyBounds, KeyPrefix, KeyedBy};
pub(crate) use layout::{KeyReader, Layout};
pub use layout::{KeyTemplate, KeyWriter, Part};
pub use part::KeyPart;
