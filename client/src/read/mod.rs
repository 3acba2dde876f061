//! Reads that resume where they stopped.

mod point;
mod query;
#[cfg(fuzzing)]
mod replay;
mod rows;
mod sample;
mod stream;

pub use point::{load_row, read_row};
pub use query::Query;
#[cfg(fuzzing)]
pub use replay::replay;
pub use rows::Rows;
pub(crate) use sample::sample;
pub use sample::shards;
pub use stream::RawRowStream;
