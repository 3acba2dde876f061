//! Runs bytes through the whole read path without a socket, for `fuzz/`.

use crate::BigtableEntity;
use crate::row::Decoder;
use crate::time::Timestamp;

/// Decodes the body of a `ReadRows` reply that arrives in these pieces, until it breaks protocol.
pub fn scan<E: BigtableEntity>(
    pieces: &[&[u8]],
    reversed: bool,
    limit: Option<u64>,
) -> Vec<crate::Result<E>> {
    let (mut decoder, mut items) = (Decoder::new(E::__schema(), Timestamp::EARLIEST), Vec::new());
    crate::encoded::replay(pieces, reversed, limit, |row| {
        let item = decoder.decode("fuzz", row, E::__read).transpose();
        item.map(|item| items.push(item)).is_some()
    });
    items
}
