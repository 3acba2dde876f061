//! Applies a call to the store, and shapes its reply as a fault asks.

use parking_lot::Mutex;
use prost::Message;
use tonic::{Code, Status};

use super::chunks;
use super::store::Store;
use crate::data::MutateRowsResponse;
use crate::{Call, Fault, RawReply, Rpc};

pub fn answer(store: &Mutex<Store>, call: &Call, fault: Option<&Fault>) -> RawReply {
    match (messages(&mut store.lock(), call, fault), fault) {
        (Err(status), _) => RawReply::grpc([], &status),
        (Ok(messages), Some(Fault::CutStream(after))) => RawReply::grpc(
            messages.into_iter().take(*after),
            &Status::unavailable("an injected cut"),
        ),
        (Ok(messages), _) => RawReply::grpc(messages, &Status::ok("")),
    }
}

fn messages(store: &mut Store, call: &Call, fault: Option<&Fault>) -> Result<Vec<Vec<u8>>, Status> {
    // A cut counts messages, so each then holds one chunk or one status.
    let one_each = matches!(fault, Some(Fault::CutStream(_) | Fault::SplitChunks(_)));
    Ok(match call.rpc {
        Rpc::ReadRows => {
            encode(chunks::responses(store.read_rows(&decode(call)?)?, fault, one_each))
        }
        Rpc::SampleRowKeys => encode(store.sample_row_keys(&decode(call)?)?),
        Rpc::MutateRow => encode([store.mutate_row(decode(call)?)?]),
        Rpc::MutateRows => {
            let verdicts: &[Code] =
                if let Some(Fault::FailEntries(codes)) = fault { codes } else { &[] };
            let entries = store.mutate_rows(decode(call)?, verdicts)?;
            let groups = entries.chunks(if one_each { 1 } else { 64 });
            encode(
                groups.map(|group| MutateRowsResponse {
                    entries: group.to_vec(),
                    ..Default::default()
                }),
            )
        }
        Rpc::CheckAndMutateRow => encode([store.check_and_mutate_row(decode(call)?)?]),
        Rpc::ReadModifyWriteRow => encode([store.read_modify_write_row(decode(call)?)?]),
        Rpc::GetTable => encode([store.get_table(&decode(call)?)?]),
        Rpc::CreateTable => encode([store.create_table(decode(call)?)?]),
        Rpc::ModifyColumnFamilies => encode([store.modify_column_families(decode(call)?)?]),
    })
}

fn decode<M: Message + Default>(call: &Call) -> Result<M, Status> {
    M::decode(call.message.clone()).map_err(|error| Status::invalid_argument(error.to_string()))
}

fn encode(messages: impl IntoIterator<Item = impl Message>) -> Vec<Vec<u8>> {
    messages.into_iter().map(|message| message.encode_to_vec()).collect()
}
