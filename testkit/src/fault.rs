//! What a test can see of a call, and make go wrong with it.

use bytes::Bytes;
use http::HeaderMap;
use prost::Message;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::data::{MutateRowsRequest, ReadRowsRequest};

/// The bytes before each gRPC message: a flag and a length.
pub(crate) const FRAME_HEADER: usize = 5;

/// The calls that the embedded server answers. All others get `UNIMPLEMENTED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rpc {
    /// Sent by loads, `exists`, `history` and scans.
    ReadRows,
    /// Sent by `shards`.
    SampleRowKeys,
    /// Sent by `save`, `upsert` and single deletes.
    MutateRow,
    /// Sent by bulk saves and deletes.
    MutateRows,
    /// Sent by `create`, `apply`, `save_checked` and `modify`.
    CheckAndMutateRow,
    /// Sent by `increment`.
    ReadModifyWriteRow,
    /// Sent by `ensure_table` and `check_table`.
    GetTable,
    /// Sent by `ensure_table`.
    CreateTable,
    /// Sent by `ensure_table`.
    ModifyColumnFamilies,
    /// Sent by `list_tables`.
    ListTables,
    /// Sent by a table's `delete`.
    DeleteTable,
    /// Sent to warm a new connection. It is neither recorded nor shown to a rule, unless the test
    /// calls [`watch_pings`](crate::TestServer::watch_pings).
    PingAndWarm,
}

impl Rpc {
    pub(crate) fn from_path(path: &str) -> Option<Self> {
        const DATA: &str = "/google.bigtable.v2.Bigtable";
        const ADMIN: &str = "/google.bigtable.admin.v2.BigtableTableAdmin";
        Some(match path.rsplit_once('/')? {
            (DATA, "ReadRows") => Self::ReadRows,
            (DATA, "SampleRowKeys") => Self::SampleRowKeys,
            (DATA, "MutateRow") => Self::MutateRow,
            (DATA, "MutateRows") => Self::MutateRows,
            (DATA, "CheckAndMutateRow") => Self::CheckAndMutateRow,
            (DATA, "ReadModifyWriteRow") => Self::ReadModifyWriteRow,
            (ADMIN, "GetTable") => Self::GetTable,
            (ADMIN, "CreateTable") => Self::CreateTable,
            (ADMIN, "ModifyColumnFamilies") => Self::ModifyColumnFamilies,
            (ADMIN, "ListTables") => Self::ListTables,
            (ADMIN, "DeleteTable") => Self::DeleteTable,
            (DATA, "PingAndWarm") => Self::PingAndWarm,
            _ => return None,
        })
    }
}

/// One request as the embedded server received it. Each retry is a call of its own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// What was called.
    pub rpc: Rpc,
    /// The request's headers.
    pub headers: HeaderMap,
    /// The request's protobuf bytes.
    pub message: Bytes,
    /// The connection that it came on, numbered from 0 in the order that they were opened.
    pub connection: usize,
}

impl Call {
    /// The entries of a `MutateRows`, or the keys and ranges of a `ReadRows`. It is at least 1, and
    /// is 1 for every other call.
    #[must_use]
    pub fn rows(&self) -> usize {
        let message = self.message.clone();
        let rows = match self.rpc {
            Rpc::MutateRows => {
                MutateRowsRequest::decode(message).ok().map(|request| request.entries.len())
            }
            Rpc::ReadRows => ReadRowsRequest::decode(message)
                .ok()
                .and_then(|request| request.rows)
                .map(|set| set.row_keys.len() + set.row_ranges.len()),
            _ => None,
        };
        rows.unwrap_or(1).max(1)
    }
}

/// Something to go wrong with one call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// Answers with this code, and applies nothing.
    Fail(Code),
    /// Answers with this status, its details and its metadata, and applies nothing.
    FailWith(Status),
    /// Applies the call, then resets its stream instead of answering.
    LoseReply,
    /// Never answers, and applies nothing.
    Stall,
    /// Waits for the gate to open, then applies the call even if the client has given up on it.
    Hold(Gate),
    /// Resets the stream, and applies nothing.
    ResetStream,
    /// Resets the stream with `REFUSED_STREAM`, which tells the client that nothing was applied.
    RefuseStream,
    /// Closes the connection with all the calls on it, and applies nothing.
    DropConnection,
    /// As `DropConnection`, after sending GOAWAY.
    GoAway,
    /// Applies the call, sends this many of its chunks, entry statuses or messages, and then fails
    /// with `UNAVAILABLE`. A cell that is not split is one chunk.
    CutStream(usize),
    /// Splits the values of a read into chunks of this many bytes, each in a response of its own.
    SplitChunks(usize),
    /// Starts each row of a read with a wrong value, and resets it before sending the right one.
    ResetChunks,
    /// Gives the first entries of a `MutateRows` these statuses, and applies those that are `Ok`
    /// and all later ones.
    FailEntries(Vec<Code>),
    /// Sends these bytes as the reply, however malformed, and applies nothing.
    Reply(Box<RawReply>),
}

impl Fault {
    /// The one call that the fault can affect, if it cannot affect them all.
    pub(crate) fn only_for(&self) -> Option<Rpc> {
        match self {
            Self::SplitChunks(_) | Self::ResetChunks => Some(Rpc::ReadRows),
            Self::FailEntries(_) => Some(Rpc::MutateRows),
            _ => None,
        }
    }
}

/// Lets the calls under [`Fault::Hold`] go on.
#[derive(Clone, Debug, Default)]
pub struct Gate(pub(crate) CancellationToken);

impl Gate {
    /// Releases the held calls, and any that come later.
    pub fn open(&self) {
        self.0.cancel();
    }
}

/// An HTTP/2 reply, for [`Fault::Reply`].
#[derive(Clone, Debug, Default)]
pub struct RawReply {
    /// The HTTP status, which is 200 by default.
    pub status: http::StatusCode,
    /// The headers, besides `content-type`.
    pub headers: HeaderMap,
    /// The body, one DATA frame or more for each item.
    pub data: Vec<Bytes>,
    /// The trailers. With `None` the stream ends without any.
    pub trailers: Option<HeaderMap>,
}

impl RawReply {
    /// A well-formed gRPC reply that holds these protobuf messages and ends with `status`.
    pub fn grpc(messages: impl IntoIterator<Item = Vec<u8>>, status: &Status) -> Self {
        let metadata = status_headers(status);
        let data: Vec<_> = messages.into_iter().map(|message| frame(&message)).collect();
        if data.is_empty() {
            Self { headers: metadata, ..Self::default() }
        } else {
            Self { data, trailers: Some(metadata), ..Self::default() }
        }
    }
}

impl From<RawReply> for Fault {
    fn from(reply: RawReply) -> Self {
        Self::Reply(Box::new(reply))
    }
}

pub(crate) fn frame(message: &[u8]) -> Bytes {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

pub(crate) fn status_headers(status: &Status) -> HeaderMap {
    let mut headers = HeaderMap::new();
    // Only a message that is not valid in a header fails, and tonic percent-encodes it.
    let _ = status.add_header(&mut headers);
    headers
}
