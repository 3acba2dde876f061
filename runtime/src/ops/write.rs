//! Writes to one row that depend on nothing stored.

use super::{EntityRow, EntityTable};
use crate::Result;
use crate::encoded::{Delivery, Write};
use crate::row::{Edit, Edits, Fields, RowWriter};
use crate::schema::{Role, Schema};

/// What a write does to its row.
pub(crate) enum Change {
    Edits(Edits),
    DeleteRow,
}

impl Change {
    pub fn delete_columns(schema: &Schema) -> Self {
        let mut edits = Edits::default();
        let own = schema.columns.iter().filter(|column| column.role != Role::ReadOnly);
        own.for_each(|column| edits.push(column.index, Edit::Clear));
        Self::Edits(edits)
    }

    pub(super) fn write(&self, row: &mut RowWriter<'_>) {
        match self {
            Self::Edits(edits) => row.edits(edits),
            Self::DeleteRow => row.delete_row(),
        }
    }
}

/// An encoded write, and its table.
pub(crate) struct PlainWrite {
    within: EntityTable,
    request: Write,
    delivery: Delivery,
}

impl EntityRow {
    pub fn save(self, fields: Fields<'_>) -> Result<PlainWrite> {
        let EntityTable { schema, table, entity } = &self.within;
        let request = Write::save(table, *entity, &self.key, schema.write_size);
        self.encode(request, |row| row.entity(fields))
    }

    pub fn write(self, change: &Change) -> Result<PlainWrite> {
        let request = Write::new(&self.within.table, &self.key, self.within.schema.write_size);
        self.encode(request, |row| change.write(row))
    }

    fn encode(
        self,
        mut request: Write,
        write: impl FnOnce(&mut RowWriter<'_>),
    ) -> Result<PlainWrite> {
        let mut row = RowWriter::new(self.within.schema, request.mutations(), self.within.clocks());
        write(&mut row);
        let delivery = row.finish()?;
        Ok(PlainWrite { within: self.within, request, delivery })
    }
}

impl PlainWrite {
    pub async fn send(self) -> Result<()> {
        self.request.send(&self.within.table, self.delivery, self.within.deadline()).await
    }
}
