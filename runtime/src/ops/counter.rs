//! Increments.

use super::{Target, read};
use crate::Code;
use crate::encoded::{self, Deadline};
use crate::error::{Error, ErrorKind, Result};
use crate::field::Slot;
use crate::wire::data::ReadModifyWriteRule;
use crate::wire::data::read_modify_write_rule::Rule;

pub async fn increment<T>(target: Result<Target>, slot: Slot<T>, by: i64) -> Result<i64> {
    let target = target?;
    let deadline = target.deadline();
    match send(&target, slot.index, by, deadline).await {
        // Servers word this refusal in their own ways, so look at the cell to tell it from others.
        Err(error)
            if matches!(
                error.code(),
                Some(Code::InvalidArgument | Code::FailedPrecondition | Code::Unknown)
            ) =>
        {
            match read::history_by(&target, slot, 1, deadline).await {
                Err(cause) if cause.kind() == ErrorKind::Decode => {
                    let message = format!("nothing was incremented: {cause}");
                    Err(Error::new(ErrorKind::Decode, message).with_status_of(&error))
                }
                _ => Err(error),
            }
        }
        outcome => outcome,
    }
}

async fn send(target: &Target, column: usize, by: i64, deadline: Deadline) -> Result<i64> {
    let (table, column) = (&target.home.table, &target.home.schema.columns[column]);
    let rule = ReadModifyWriteRule {
        family_name: column.family.into(),
        column_qualifier: column.qualifier.unwrap_or_default().into(),
        rule: Some(Rule::IncrementAmount(by)),
    };
    let mut row = encoded::read_modify_write(table, &target.key, vec![rule], deadline).await?;

    let mut count = || row.families.pop()?.columns.pop()?.cells.pop()?.value.try_into().ok();
    count().map(i64::from_be_bytes).ok_or_else(|| {
        let message = format!(
            "{column} of {target} was incremented, but the reply holds no count; load it to see"
        );
        Error::new(ErrorKind::Protocol, message)
    })
}
