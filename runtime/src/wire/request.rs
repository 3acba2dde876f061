//! Builds request bodies, gRPC prefix included, in one buffer.

use bytes::Bytes;
use prost::Message;

use super::frames::PREFIX;
use super::protobuf::{field_size, put_bytes, put_header};

/// The places where a list of mutations can stand.
#[derive(Clone, Copy)]
pub enum WriteKind {
    /// In `MutateRowRequest`.
    Single,
    /// In an entry of `MutateRowsRequest`.
    Entry,
    /// In `CheckAndMutateRowRequest`, for when its predicate matches or for when it does not.
    Conditional { if_matched: bool },
}

impl WriteKind {
    pub(super) fn field(self) -> u8 {
        match self {
            Self::Entry => 2,
            Self::Single => 3,
            Self::Conditional { if_matched: true } => 4,
            Self::Conditional { if_matched: false } => 5,
        }
    }
}

/// A request under construction.
///
/// Protobuf lets fields come in any order, so each starts with a `head` that was encoded once for
/// the table, and the fields of this call follow.
pub struct Request(pub(super) Vec<u8>);

impl Request {
    pub fn new(head: &[u8], more: usize) -> Self {
        let mut body = Vec::with_capacity(PREFIX + head.len() + more);
        body.extend_from_slice(&[0; PREFIX]);
        body.extend_from_slice(head);
        Self(body)
    }

    /// A whole request whose other fields are those of a generated message.
    pub fn of(head: &[u8], message: &impl Message) -> Bytes {
        let mut request = Self::new(head, message.encoded_len());
        // Encoding fails only when a buffer is full, and a `Vec` grows.
        let _ = message.encode(&mut request.0);
        request.finish()
    }

    /// Adds the key of a `MutateRow` or `CheckAndMutateRow`.
    pub fn row_key(&mut self, key: &[u8]) {
        put_bytes(&mut self.0, 2, key);
    }

    /// Adds the encoded filter of a `CheckAndMutateRow`.
    pub fn predicate(&mut self, filter: &[u8]) {
        put_bytes(&mut self.0, 6, filter);
    }

    /// Adds an entry to a `MutateRows`, and gives where it ends. It ends with these three in turn.
    pub fn entry(&mut self, key: &[u8], mutations: &[u8], more_mutations: &[u8]) -> usize {
        let size = field_size(key.len()) + mutations.len() + more_mutations.len();
        put_header(&mut self.0, 2, size);
        put_bytes(&mut self.0, 1, key);
        self.0.extend_from_slice(mutations);
        self.0.extend_from_slice(more_mutations);
        self.0.len()
    }

    /// The buffer, for [`Mutations`](super::Mutations) to add to.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }

    pub fn finish(mut self) -> Bytes {
        // The limits on a row and a batch keep a request far below 4 GiB.
        let length = (self.0.len() - PREFIX) as u32;
        self.0[1..PREFIX].copy_from_slice(&length.to_be_bytes());
        self.0.into()
    }
}
