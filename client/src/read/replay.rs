//! Runs bytes through the read path without a socket, for the fuzzer.

use bytes::Bytes;

use crate::wire::{Deframer, KeyRanges, Malformed, RawRow, ReadState, Selection};

/// Reads the body of a `ReadRows` reply that arrives in these pieces, until it breaks protocol.
/// `keep` sees each row, and says whether it counts against the limit.
pub fn replay(
    pieces: &[&[u8]],
    reversed: bool,
    limit: Option<u64>,
    mut keep: impl FnMut(&RawRow) -> bool,
) {
    let selection = Selection::ranges(KeyRanges::all(), reversed);
    let mut read = ReadState::new(selection, Bytes::new(), limit);
    let mut messages = Deframer::default();
    let mut run = || -> Result<(), Malformed> {
        read.request(&[]);
        for piece in pieces {
            messages.feed(Bytes::copy_from_slice(piece));
            while let Some(response) = messages.next()? {
                read.feed(response);
                while read.advance()? {
                    if !keep(read.row()) {
                        read.discard();
                    }
                }
            }
        }
        messages.finish()?;
        read.finish()
    };
    let _ = run();
}
