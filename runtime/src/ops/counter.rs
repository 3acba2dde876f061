//! Increments.

use super::EntityRow;
use crate::encoded::{self, Deadline};
use crate::proto::ReadModifyWriteRule;
use crate::proto::read_modify_write_rule::Rule;
use crate::row::Slot;
use crate::schema::Column;
use crate::{Code, Error, ErrorKind, Result};

impl EntityRow {
    pub async fn increment<T>(&self, slot: Slot<T>, by: i64) -> Result<i64> {
        let deadline = self.within.deadline();
        let error = match self
            .send_increment(&self.within.schema.columns[slot.index], by, deadline)
            .await
        {
            Ok(count) => return Ok(count),
            Err(error) => error,
        };
        // Servers refuse a cell that is not a count in their own words, so look at the cell.
        if matches!(
            error.code(),
            Some(Code::InvalidArgument | Code::FailedPrecondition | Code::Unknown)
        ) && let Err(cause) = self.history_by(slot, 1, deadline).await
            && cause.kind() == ErrorKind::Decode
        {
            let message = format!("nothing was incremented: {cause}");
            return Err(Error::new(ErrorKind::Decode, message).with_status_of(&error));
        }
        Err(error)
    }

    async fn send_increment(&self, column: &Column, by: i64, deadline: Deadline) -> Result<i64> {
        let rule = ReadModifyWriteRule {
            family_name: column.family.into(),
            column_qualifier: column.qualifier().unwrap_or_default().into(),
            rule: Some(Rule::IncrementAmount(by)),
        };
        let mut row =
            encoded::read_modify_write(&self.within.table, &self.key, vec![rule], deadline).await?;

        let mut count = || row.families.pop()?.columns.pop()?.cells.pop()?.value.try_into().ok();
        count().map(i64::from_be_bytes).ok_or_else(|| {
            let message = format!(
                "{column} of {self} was incremented, but the reply holds no count; load it to see"
            );
            Error::new(ErrorKind::Protocol, message)
        })
    }
}
