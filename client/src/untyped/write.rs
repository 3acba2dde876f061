//! Writes of rows without a struct.

use futures::future::BoxFuture;
use futures::stream;

use super::{Row, boxed, input};
use crate::bulk::{BulkWrite, Item, bulk_write};
use crate::call::Deadline;
use crate::client::{Table, now};
use crate::error::{Error, Result};
use crate::proto::mutate_rows_request::Entry;
use crate::proto::{Mutation, ReadModifyWriteRule, RowFilter};
use crate::write::{ConditionalWrite, Write, read_modify_write};

impl Table {
    /// Applies mutations to one row, in order and atomically.
    ///
    /// It is retried, unless a mutation takes the server's time (a timestamp of -1) or adds to an
    /// aggregate. Then a lost reply is [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// use bigtable_entity::proto::{Mutation, mutation};
    ///
    /// let delete = mutation::DeleteFromFamily { family_name: "drafts".into() };
    /// let delete = Mutation { mutation: Some(mutation::Mutation::DeleteFromFamily(delete)) };
    /// table.mutate_row("ada", [delete]).await?;
    /// # Ok(()) }
    /// ```
    pub fn mutate_row(
        &self,
        key: impl AsRef<[u8]>,
        mutations: impl IntoIterator<Item = Mutation>,
    ) -> BoxFuture<'static, Result<()>> {
        let table = self.clone();
        boxed(input::key(key.as_ref()).and_then(|key| {
            let mut write = Write::new(&table, key, LIKELY_SIZE);
            let delivery = input::mutations(write.mutations(), mutations)?;
            input::require_mutations(&write.mutations())?;
            Ok(async move { write.send(&table, delivery, Deadline::starting_now(&table)).await })
        }))
    }

    /// Writes many rows in concurrent batches, each as [`mutate_row`](Self::mutate_row) would.
    ///
    /// A row that fails for its own fault does not stop the rest, but an unknown table or family
    /// does. Entries with one key apply in order.
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// use bigtable_entity::proto::{Mutation, mutation};
    ///
    /// let delete = mutation::Mutation::DeleteFromRow(mutation::DeleteFromRow {});
    /// let delete = Mutation { mutation: Some(delete) };
    /// table.mutate_rows(["ada", "bob"].map(|key| (key, [delete.clone()]))).await?;
    /// # Ok(()) }
    /// ```
    pub fn mutate_rows<'a, I>(&self, entries: I) -> BulkWrite<'a>
    where
        I: IntoIterator<Item: RowMutations, IntoIter: Send + 'a>,
    {
        bulk_write(self.clone(), stream::iter(entries), |entry, item| {
            sealed::Encode::encode(entry, item)
        })
    }

    /// Applies `if_true` if the predicate leaves any of the row's cells, and otherwise `if_false`,
    /// atomically. It returns whether the predicate matched. `None` matches any cell.
    ///
    /// It is never sent twice, so a lost reply is
    /// [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # use bigtable_entity::{Table, proto::Mutation};
    /// # async fn run(table: Table, claim: Mutation) -> bigtable_entity::Result<()> {
    /// let was_taken = table.check_and_mutate_row("lock#7", None, [], [claim]).await?;
    /// # Ok(()) }
    /// ```
    pub fn check_and_mutate_row(
        &self,
        key: impl AsRef<[u8]>,
        predicate: impl Into<Option<RowFilter>>,
        if_true: impl IntoIterator<Item = Mutation>,
        if_false: impl IntoIterator<Item = Mutation>,
    ) -> BoxFuture<'static, Result<bool>> {
        let table = self.clone();
        boxed(input::key(key.as_ref()).and_then(|key| {
            let predicate = input::filter(predicate.into())?;
            let mut write = ConditionalWrite::new(&table, key, &predicate, LIKELY_SIZE);
            input::mutations(write.mutations(true), if_true)?;
            input::mutations(write.mutations(false), if_false)?;
            input::require_mutations(&write.mutations(true))?;
            Ok(async move { write.send(&table, Deadline::starting_now(&table)).await })
        }))
    }

    /// Increments or appends to the latest cells of some columns, atomically, and gives the new
    /// cells.
    ///
    /// It is never sent twice, so a lost reply is
    /// [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
    ///
    /// ```no_run
    /// # use bigtable_entity_client as bigtable_entity;
    /// # async fn run(table: bigtable_entity::Table) -> bigtable_entity::Result<()> {
    /// use bigtable_entity::proto::{ReadModifyWriteRule, read_modify_write_rule::Rule};
    ///
    /// let append = ReadModifyWriteRule {
    ///     family_name: "audit".into(),
    ///     column_qualifier: b"trail".into(),
    ///     rule: Some(Rule::AppendValue(b";login".into())),
    /// };
    /// let row = table.read_modify_write_row("ada", [append]).await?;
    /// # Ok(()) }
    /// ```
    pub fn read_modify_write_row(
        &self,
        key: impl AsRef<[u8]>,
        rules: impl IntoIterator<Item = ReadModifyWriteRule>,
    ) -> BoxFuture<'static, Result<Row>> {
        let table = self.clone();
        boxed(input::key(key.as_ref()).map(<[u8]>::to_vec).and_then(|key| {
            let rules = input::rules(rules)?;
            Ok(async move {
                let (deadline, began) = (Deadline::starting_now(&table), now(&table));
                Ok(Row::from_proto(&read_modify_write(&table, &key, rules, deadline).await?, began))
            })
        }))
    }
}

const LIKELY_SIZE: usize = 512;

/// An entry of [`Table::mutate_rows`]: a pair of a key and its mutations, or Google's
/// [`Entry`].
pub trait RowMutations: sealed::Encode {}

impl<T: sealed::Encode> RowMutations for T {}

mod sealed {
    pub trait Encode {
        fn encode(self, item: &mut super::Item) -> super::Result<()>;
    }
}

impl<K: AsRef<[u8]>, M: IntoIterator<Item = Mutation>> sealed::Encode for (K, M) {
    fn encode(self, item: &mut Item) -> Result<()> {
        input::key(self.0.as_ref())?.clone_into(&mut item.key);
        item.delivery = input::mutations(item.mutations(), self.1)?;
        input::require_mutations(&item.mutations())
    }
}

impl sealed::Encode for Entry {
    fn encode(self, item: &mut Item) -> Result<()> {
        if self.idempotency.is_some() {
            return Err(Error::invalid(
                "an entry has an idempotency token; leave it out, since the client adds its own",
            ));
        }
        (self.row_key, self.mutations).encode(item)
    }
}
