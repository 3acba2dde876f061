//! Reading a table: all of it, or a sample.

mod page;
mod pages;
mod range;
mod sample;

pub use page::{Column, Page};
pub use pages::{Pages, Reader};
pub use range::KeyRange;
pub use sample::{Coverage, visit};
