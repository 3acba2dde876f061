//! Writes to one row.

use std::any::TypeId;

use bytes::Bytes;

use crate::batched;
use crate::bulk::Item;
use crate::call::{Deadline, Operation, Policy, Rpc};
use crate::client::Table;
use crate::error::Result;
use crate::wire::data::{
    self, CheckAndMutateRowResponse, MutateRowResponse, ReadModifyWriteRowRequest,
    ReadModifyWriteRowResponse, ReadModifyWriteRule,
};
use crate::wire::{Mutations, Request, WriteKind};

/// Whether a write may reach the server twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    /// It is sent again after a lost reply.
    #[default]
    Repeatable,
    /// It carries an idempotency token, and a lost reply is `OutcomeUnknown`.
    Once,
}

/// A write to one row under construction. Every attempt sends the same bytes.
pub struct Write(Body);

enum Body {
    Alone { request: Request, mutations: usize },
    Merged { entity: TypeId, item: Item },
}

impl Write {
    /// Starts a write whose mutations are likely to take `capacity` bytes.
    pub fn new(table: &Table, key: &[u8], capacity: usize) -> Self {
        let request = Request::for_row(table.head(Rpc::MutateRow), key, capacity);
        Self(Body::Alone { request, mutations: 0 })
    }

    /// Starts a plain save, which may share a request with other saves of the same `entity` type.
    /// It must be sent as [`Delivery::Repeatable`].
    pub fn save(table: &Table, entity: TypeId, key: &[u8], capacity: usize) -> Self {
        if !batched::merges(table) {
            return Self::new(table, key, capacity);
        }
        Self(Body::Merged { entity, item: Item::with_capacity(key, capacity) })
    }

    /// Where the mutations go.
    pub fn mutations(&mut self) -> Mutations<'_> {
        match &mut self.0 {
            Body::Alone { request, mutations } => {
                Mutations::new(request.buffer(), mutations, WriteKind::Single)
            }
            Body::Merged { item, .. } => item.mutations(),
        }
    }

    /// Sends it to the table that it was started for.
    pub async fn send(self, table: &Table, delivery: Delivery, deadline: Deadline) -> Result<()> {
        let mut request = match self.0 {
            Body::Alone { request, .. } => request,
            Body::Merged { entity, item } => {
                debug_assert_eq!(delivery, Delivery::Repeatable);
                return batched::save(table, entity, item, deadline).await;
            }
        };
        let mut policy = Policy::WRITE_ROW;
        if delivery == Delivery::Once {
            request.idempotency_token();
            policy = policy.once();
        }
        let MutateRowResponse {} =
            Operation::unary(table, policy, deadline, request.finish()).await?;
        Ok(())
    }
}

/// A `CheckAndMutateRow` request under construction. It is never sent twice.
pub struct ConditionalWrite {
    request: Request,
    mutations: usize,
}

impl ConditionalWrite {
    /// Starts a write with an encoded `RowFilter` as its predicate.
    pub fn new(table: &Table, key: &[u8], predicate: &[u8], capacity: usize) -> Self {
        let head = table.head(Rpc::CheckAndMutateRow);
        let mut request = Request::for_row(head, key, predicate.len() + capacity);
        request.predicate(predicate);
        Self { request, mutations: 0 }
    }

    /// Where the mutations go that apply if the predicate matches a cell, or if it matches none.
    pub fn mutations(&mut self, if_matched: bool) -> Mutations<'_> {
        let kind = WriteKind::Conditional { if_matched };
        Mutations::new(self.request.buffer(), &mut self.mutations, kind)
    }

    /// Sends it to the table that it was started for, and returns whether the predicate matched.
    pub async fn send(self, table: &Table, deadline: Deadline) -> Result<bool> {
        let reply: CheckAndMutateRowResponse =
            Operation::unary(table, Policy::WRITE_IF, deadline, self.request.finish()).await?;
        Ok(reply.predicate_matched)
    }
}

/// Applies the rules, and gives the cells that they made. It is never sent twice.
pub async fn read_modify_write(
    table: &Table,
    key: &[u8],
    rules: Vec<ReadModifyWriteRule>,
    deadline: Deadline,
) -> Result<data::Row> {
    let fields = ReadModifyWriteRowRequest { row_key: key.into(), rules, ..Default::default() };
    let body: Bytes = Request::of(table.head(Rpc::ReadModifyWriteRow), &fields);
    let reply: ReadModifyWriteRowResponse =
        Operation::unary(table, Policy::READ_MODIFY_WRITE, deadline, body).await?;
    Ok(reply.row.unwrap_or_default())
}
