//! Builds request bodies, gRPC prefix included, in one buffer.

use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message;

use super::frames::PREFIX;
use super::protobuf::{field_size, put_bytes, put_header};

/// Fields of `MutateRowRequest` and `CheckAndMutateRowRequest`.
const ROW_KEY: u8 = 2;
const PREDICATE: u8 = 6;
const IDEMPOTENCY: u8 = 8;
/// The entries of `MutateRowsRequest`, and their fields.
const ENTRY: u8 = 2;
const ENTRY_KEY: u8 = 1;
const ENTRY_IDEMPOTENCY: u8 = 3;
/// The field of `Idempotency`.
const TOKEN: u8 = 1;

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

    /// Starts a `MutateRow` or `CheckAndMutateRow`.
    pub fn for_row(head: &[u8], key: &[u8], more: usize) -> Self {
        let mut request = Self::new(head, key.len() + more + 8);
        put_bytes(&mut request.0, ROW_KEY, key);
        request
    }

    /// Adds the encoded filter of a `CheckAndMutateRow`.
    pub fn predicate(&mut self, filter: &[u8]) {
        if !filter.is_empty() {
            put_bytes(&mut self.0, PREDICATE, filter);
        }
    }

    /// Adds a fresh idempotency token to a `MutateRow`.
    pub fn idempotency_token(&mut self) {
        put_token(&mut self.0, IDEMPOTENCY);
    }

    /// Adds an entry to a `MutateRows`, and gives where it lies.
    #[inline]
    pub fn entry(&mut self, key: &[u8], mutations: &[u8]) -> std::ops::Range<usize> {
        let start = self.0.len();
        put_header(&mut self.0, ENTRY, field_size(key.len()) + mutations.len());
        put_bytes(&mut self.0, ENTRY_KEY, key);
        self.0.extend_from_slice(mutations);
        start..self.0.len()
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

/// Adds a fresh idempotency token to the encoded mutations of a `MutateRows` entry.
pub fn put_entry_token(mutations: &mut Vec<u8>) {
    put_token(mutations, ENTRY_IDEMPOTENCY);
}

fn put_token(out: &mut Vec<u8>, field: u8) {
    // `fastrand` seeds itself from little, and two processes must not share a token.
    static PROCESS: LazyLock<u64> = LazyLock::new(|| getrandom::u64().unwrap_or_default());
    let token = (u128::from(*PROCESS) << 64 | u128::from(fastrand::u64(..))).to_le_bytes();
    put_header(out, field, field_size(token.len()));
    put_bytes(out, TOKEN, &token);
}
