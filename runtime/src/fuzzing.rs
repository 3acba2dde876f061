//! Runs bytes through the whole read path without a socket, for `fuzz/`.

use bytes::Bytes;

use crate::BigtableEntity;
use crate::row::Decoder;
use crate::wire::{Deframer, KeyRange, Malformed, ReadState, Selection};

/// Decodes the body of a `ReadRows` reply that arrives in these pieces, until it breaks protocol.
pub fn scan<E: BigtableEntity>(
    pieces: &[&[u8]],
    reversed: bool,
    limit: Option<u64>,
) -> Vec<crate::Result<E>> {
    let mut read = ReadState::new(
        Selection::Range { range: KeyRange::default(), reversed },
        Bytes::new(),
        limit,
    );
    let (mut messages, mut decoder, mut items) =
        (Deframer::default(), Decoder::new(E::__schema()), Vec::new());
    let mut run = || -> Result<(), Malformed> {
        read.request(&[]);
        for piece in pieces {
            messages.feed(Bytes::copy_from_slice(piece));
            while let Some(response) = messages.next()? {
                read.feed(response);
                while read.advance()? {
                    match decoder.decode("fuzz", read.row(), E::__read).transpose() {
                        Some(item) => items.push(item),
                        None => read.discard(),
                    }
                }
            }
        }
        messages.finish()?;
        read.finish()
    };
    let _ = run();
    items
}
