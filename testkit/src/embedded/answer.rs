//! Applies a call to the store, and shapes its reply as a fault asks.

use prost::Message;
use tonic::{Code, Status};

use super::chunks::Chunker;
use super::read::Read;
use super::store::Store;
use crate::data::{MutateRowsResponse, PingAndWarmResponse};
use crate::{Call, Fault, Rpc};

const STATUSES_PER_RESPONSE: usize = 64;

/// A reply, which for a read is made a part at a time.
#[derive(Default)]
pub struct Answer {
    /// Encoded, and not yet sent.
    pub messages: Vec<Vec<u8>>,
    /// The status that follows `messages`, or `None` if there is more to read.
    pub end: Option<Status>,
    read: Option<(Read, Chunker)>,
    messages_before_cut: Option<usize>,
}

impl Answer {
    pub fn new(store: &mut Store, call: &Call, fault: Option<&Fault>) -> Self {
        let mut answer = Self::default();
        if let Some(Fault::CutStream(after)) = fault {
            answer.messages_before_cut = Some(*after);
        }
        if let Err(status) = answer.apply(store, call, fault) {
            answer.end = Some(status);
        }
        answer
    }

    fn apply(
        &mut self,
        store: &mut Store,
        call: &Call,
        fault: Option<&Fault>,
    ) -> Result<(), Status> {
        let messages = match call.rpc {
            Rpc::ReadRows => {
                self.read = Some((store.begin_read(decode(call)?)?, Chunker::new(fault)));
                self.read_on(store);
                return Ok(());
            }
            Rpc::SampleRowKeys => encode(store.sample_row_keys(&decode(call)?)?),
            Rpc::MutateRow => encode([store.mutate_row(decode(call)?)?]),
            Rpc::MutateRows => mutate_rows(store, call, fault)?,
            Rpc::CheckAndMutateRow => encode([store.check_and_mutate_row(decode(call)?)?]),
            Rpc::ReadModifyWriteRow => encode([store.read_modify_write_row(decode(call)?)?]),
            Rpc::PingAndWarm => encode([PingAndWarmResponse {}]),
            Rpc::GetTable => encode([store.get_table(&decode(call)?)?]),
            Rpc::ListTables => encode([store.list_tables(&decode(call)?)]),
            Rpc::CreateTable => encode([store.create_table(decode(call)?)?]),
            Rpc::DeleteTable => encode([store.delete_table(&decode(call)?)?]),
            Rpc::ModifyColumnFamilies => encode([store.modify_column_families(decode(call)?)?]),
        };
        self.add(messages, Some(Status::ok("")));
        Ok(())
    }

    pub fn read_on(&mut self, store: &mut Store) {
        let Some((read, chunker)) = &mut self.read else { return };
        let end = read.next_part(store, |key, cells| chunker.add_row(key, cells));
        let messages = encode(chunker.take_responses());
        self.add(messages, end);
    }

    fn add(&mut self, mut messages: Vec<Vec<u8>>, mut end: Option<Status>) {
        if let Some(left) = &mut self.messages_before_cut {
            messages.truncate(*left);
            *left -= messages.len();
            if *left == 0 || end.is_some() {
                end = Some(Status::unavailable("an injected cut"));
            }
        }
        (self.messages, self.end) = (messages, end);
    }
}

fn mutate_rows(
    store: &mut Store,
    call: &Call,
    fault: Option<&Fault>,
) -> Result<Vec<Vec<u8>>, Status> {
    let verdicts: &[Code] = if let Some(Fault::FailEntries(codes)) = fault { codes } else { &[] };
    let entries = store.mutate_rows(decode(call)?, verdicts)?;
    // A cut counts messages, so each then holds one status.
    let most = if matches!(fault, Some(Fault::CutStream(_))) { 1 } else { STATUSES_PER_RESPONSE };
    let response =
        |group: &[_]| MutateRowsResponse { entries: group.to_vec(), rate_limit_info: None };
    Ok(encode(entries.chunks(most).map(response)))
}

fn decode<M: Message + Default>(call: &Call) -> Result<M, Status> {
    M::decode(call.message.clone()).map_err(|error| Status::invalid_argument(error.to_string()))
}

fn encode(messages: impl IntoIterator<Item = impl Message>) -> Vec<Vec<u8>> {
    messages.into_iter().map(|message| message.encode_to_vec()).collect()
}
