//! Increments.

use tonic::Code;

use super::{Target, read};
use crate::client::{Method, Operation};
use crate::error::{Error, ErrorKind, Result};
use crate::field::Slot;
use crate::wire::Request;
use crate::wire::data::read_modify_write_rule::Rule;
use crate::wire::data::{
    ReadModifyWriteRowRequest, ReadModifyWriteRowResponse, ReadModifyWriteRule,
};

pub async fn increment<T>(target: Result<Target>, slot: Slot<T>, by: i64) -> Result<i64> {
    let target = target?;
    let deadline = target.home.table.deadline();
    match send(&target, slot.index, by).await {
        // Servers word this refusal in their own ways, so look at the cell to tell it from others.
        Err(error)
            if matches!(
                error.code(),
                Some(Code::InvalidArgument | Code::FailedPrecondition | Code::Unknown)
            ) =>
        {
            match read::history(Ok(target.until(deadline)), slot, 1).await {
                Err(cause) if cause.kind() == ErrorKind::Decode => {
                    let message = format!("nothing was incremented: {cause}");
                    Err(Error::new(ErrorKind::Decode, message).with_status(error.status().cloned()))
                }
                _ => Err(error),
            }
        }
        outcome => outcome,
    }
}

async fn send(target: &Target, column: usize, by: i64) -> Result<i64> {
    let (table, column) = (&target.home.table, &target.home.schema.columns[column]);
    let rule = ReadModifyWriteRule {
        family_name: column.family.into(),
        column_qualifier: column.qualifier.unwrap_or_default().into(),
        rule: Some(Rule::IncrementAmount(by)),
    };
    let fields = ReadModifyWriteRowRequest {
        row_key: target.key.clone(),
        rules: vec![rule],
        ..Default::default()
    };
    let body = Request::of(table.head(Method::ReadModifyWriteRow), &fields);
    let reply: ReadModifyWriteRowResponse =
        Operation::unary(table.clone(), Method::ReadModifyWriteRow, body).await?;

    let count = || reply.row?.families.pop()?.columns.pop()?.cells.pop()?.value.try_into().ok();
    count().map(i64::from_be_bytes).ok_or_else(|| {
        let message = format!(
            "{column} of {target} was incremented, but the reply holds no count; load it to see"
        );
        Error::new(ErrorKind::Protocol, message)
    })
}
