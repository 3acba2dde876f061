//! Splits a reply's bytes into gRPC messages.

use bytes::{Buf, BufMut, Bytes};

use super::Malformed;

/// A compression flag and a big-endian length come before each message.
pub const PREFIX: usize = 5;
/// The size of the largest row, and of the largest gRPC message that Google's clients accept.
pub const LARGEST_MESSAGE: usize = 256 << 20;

#[derive(Default)]
pub struct Deframer {
    input: Bytes,
    prefix: [u8; PREFIX],
    prefix_length: usize,
    /// The earlier parts of a message. They are joined once all have come, so that no allocation
    /// is sized by the prefix alone.
    pieces: Vec<Bytes>,
    gathered: usize,
}

impl Deframer {
    /// Takes more bytes, once `next` has returned `None`.
    pub fn feed(&mut self, input: Bytes) {
        self.input = input;
    }

    pub fn next(&mut self) -> Result<Option<Bytes>, Malformed> {
        let mut unfilled = &mut self.prefix[self.prefix_length..];
        let taken = unfilled.len().min(self.input.len());
        unfilled.put((&mut self.input).take(taken));
        self.prefix_length += taken;
        if self.prefix_length < PREFIX {
            return Ok(None);
        }

        let [compressed, length @ ..] = self.prefix;
        let length = u32::from_be_bytes(length) as usize;
        if compressed != 0 {
            return Err(Malformed("a message is compressed, which was not offered"));
        }
        if length > LARGEST_MESSAGE {
            return Err(Malformed("a message is larger than 256 MiB"));
        }

        let piece = self.input.split_to((length - self.gathered).min(self.input.len()));
        if piece.len() == length {
            self.prefix_length = 0;
            return Ok(Some(piece));
        }
        if !piece.is_empty() {
            self.gathered += piece.len();
            self.pieces.push(piece);
        }
        if self.gathered < length {
            return Ok(None);
        }
        let message = self.pieces.concat();
        self.pieces.clear();
        (self.prefix_length, self.gathered) = (0, 0);
        Ok(Some(message.into()))
    }

    pub fn finish(&self) -> Result<(), Malformed> {
        match self.prefix_length {
            0 => Ok(()),
            _ => Err(Malformed("the reply ended inside a message")),
        }
    }
}
