//! Entities as rows: encoding, decoding and filters. Nothing here does I/O.

#![allow(missing_docs, reason = "public only for generated code")]

mod decoder;
mod diff;
mod edits;
mod field_writer;
pub(crate) mod filter;
mod place;
mod reader;
mod slot;
mod source;
mod time_slot;
mod writer;

pub(crate) use decoder::{DecodeRow, Decoder, OtherKeys};
pub(crate) use diff::changes;
pub(crate) use edits::{Dates, Edit, Edits};
pub use field_writer::FieldWriter;
pub(crate) use field_writer::Fields;
pub(crate) use place::Place;
pub use reader::RowReader;
pub use slot::Slot;
pub(crate) use slot::{CellCodec, Emit, EntryError, Storage};
pub(crate) use source::Source;
pub(crate) use time_slot::deadline;
pub use time_slot::{TimeField, TimeSlot, time_slot};
pub(crate) use writer::{Clocks, RowWriter};
