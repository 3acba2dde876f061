//! Rows without a struct: the calls of a [`Table`](crate::Table), on Google's generated types.
//!
//! Each checks and encodes its input at once, and then makes the same pre-encoded call that an
//! entity does.

mod input;
mod read;
mod row;
mod write;

use futures::future::BoxFuture;

pub use read::{ReadRows, RowStream};
pub use row::{Cell, Row, raw_row, read_at};
pub use write::RowMutations;

use crate::error::Result;

/// The future of a call, which fails at once if its input was refused.
fn boxed<T, F>(call: Result<F>) -> BoxFuture<'static, Result<T>>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    Box::pin(async move { call?.await })
}
