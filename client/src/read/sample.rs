//! Samples a table's keys, and divides scans at them.

use super::Query;
use crate::call::{Deadline, Operation, Policy, Rpc};
use crate::client::Table;
use crate::error::{Error, Result};
use crate::position::Shard;
use crate::transport::Failure;
use crate::wire::data::SampleRowKeysResponse;
use crate::wire::{self, Request};

/// Divides a scan into pieces of roughly a tablet each, in its order. Its filter plays no part.
pub async fn shards(table: &Table, query: &Query) -> Result<Vec<Shard>> {
    let mut rest = query.unread()?;
    if query.remaining().is_some() {
        return Err(Error::invalid(
            "a scan with a limit cannot be divided into shards; limit each shard instead",
        ));
    }
    if rest.is_empty() {
        return Ok(Vec::new());
    }
    let mut cuts: Vec<_> = sample(table).await?.into_iter().map(|sample| sample.row_key).collect();
    cuts.sort_unstable();

    let mut pieces: Vec<_> = cuts.iter().map(|cut| rest.take_before(cut)).collect();
    pieces.push(rest);
    pieces.retain(|piece| !piece.is_empty());
    if query.reversed {
        pieces.reverse();
    }
    Ok(pieces
        .into_iter()
        .map(|ranges| Shard { ranges, reversed: query.reversed, bounds: Vec::new() })
        .collect())
}

pub(crate) async fn sample(table: &Table) -> Result<Vec<SampleRowKeysResponse>> {
    let mut operation = Operation::start(table, Policy::SAMPLE, Deadline::long(table));
    loop {
        match attempt(&mut operation).await {
            Ok(samples) => return Ok(samples),
            Err(failure) => operation.recover(failure).await?,
        }
    }
}

async fn attempt(operation: &mut Operation) -> Result<Vec<SampleRowKeysResponse>, Failure> {
    operation.send(Request::new(operation.table().head(Rpc::SampleRowKeys), 0).finish()).await?;
    let mut samples = Vec::new();
    while let Some(message) = operation.receive().await? {
        samples.push(wire::decode(&message)?);
    }
    Ok(samples)
}
