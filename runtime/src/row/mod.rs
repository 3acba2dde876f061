//! Entities as rows: encoding, decoding and filters. Nothing here does I/O.

mod description;
pub(crate) mod filter;
mod predicate;
mod reader;
pub(crate) mod retention;
mod schema;
mod writer;

pub use description::{Column, Description, Retention, Strategy};
pub(crate) use predicate::Predicate;
pub use reader::RowReader;
pub(crate) use reader::{DecodeRow, Decoder, decode_error};
pub(crate) use schema::PlannedColumn;
pub use schema::{Schema, SchemaCell};
pub use writer::RowWriter;
pub(crate) use writer::{When, encode_error};
