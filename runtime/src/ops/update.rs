//! Changes to some of an entity's fields.

use std::fmt;
use std::marker::PhantomData;
use std::time::SystemTime;

use super::checked::not_found;
use super::conditional::{self, Change};
use super::write::{self, Write};
use super::{Home, Target, key_bytes};
use crate::error::{Error, ErrorKind, Result};
use crate::field::{
    AsPart, Clearable, ColumnMap, Field, HasEntries, IntoField, OneColumn, Settable, Slot,
};
use crate::row::{PlannedColumn, Predicate, RowWriter, Schema, When, encode_error};
use crate::time::Timestamp;
use crate::{BigtableEntity, Client, Key, Revision, Saveable};

/// Changes to one entity, from [`update`](BigtableEntity::update). They are written together or
/// not at all, each by its field's own strategy.
///
/// A value that cannot be stored is reported by [`apply`](Self::apply) or [`upsert`](Self::upsert).
#[must_use = "an update does nothing until `apply` or `upsert` is awaited"]
pub struct Update<E> {
    patch: Patch,
    entity: PhantomData<fn() -> E>,
}

/// A field's cells: each one's name within a map, and its bytes.
type Cells = Vec<(Vec<u8>, Vec<u8>)>;

struct Patch {
    schema: &'static Schema,
    /// The key, or the first mistake.
    key: Result<Vec<u8>>,
    changes: Vec<(usize, Edit)>,
    conditions: Vec<Condition>,
    at: Option<Timestamp>,
}

enum Edit {
    Field(Cells),
    Entry { name: Vec<u8>, value: Option<Vec<u8>> },
}

struct Condition {
    column: usize,
    /// Every stored form of the value, where `None` is no cell.
    forms: Vec<Option<Vec<u8>>>,
    equal: bool,
}

impl<E: BigtableEntity> Update<E> {
    pub(crate) fn new(key: &impl Key<E>) -> Self {
        let patch = Patch {
            schema: E::__schema(),
            key: key_bytes(key),
            changes: Vec::new(),
            conditions: Vec::new(),
            at: None,
        };
        Self { patch, entity: PhantomData }
    }

    /// Sets a field. Setting an `Option` to `None` clears it, and setting a map replaces it whole.
    pub fn set<T, K: Settable>(mut self, field: Field<E, T, K>, value: impl IntoField<T>) -> Self {
        let cells = self.patch.encode(&field.slot, &value.into_field());
        self.patch.changes.push((field.slot.index, Edit::Field(cells)));
        self
    }

    /// Deletes a field's cells, so that it loads as `None`, its default or an empty map.
    ///
    /// An entity whose last cell is cleared no longer exists.
    pub fn clear<T, K: Clearable<T>>(mut self, field: Field<E, T, K>) -> Self {
        // Under an explicit codec, an alias of an `Option` is stored in a cell that must stay.
        let cells = match K::empty() {
            Some(none) if field.slot.is_required() => self.patch.encode(&field.slot, &none),
            _ => Cells::new(),
        };
        self.patch.changes.push((field.slot.index, Edit::Field(cells)));
        self
    }

    /// Sets one entry of a `columns` map.
    pub fn set_entry<T: ColumnMap, K: HasEntries>(
        mut self,
        field: Field<E, T, K>,
        name: impl IntoField<T::Key>,
        value: impl IntoField<T::Value>,
    ) -> Self {
        let map = T::from_iter([(name.into_field(), value.into_field())]);
        for (name, value) in self.patch.encode(&field.slot, &map) {
            self.patch.changes.push((field.slot.index, Edit::Entry { name, value: Some(value) }));
        }
        self
    }

    /// Deletes one entry of a `columns` map.
    pub fn clear_entry<T: ColumnMap, K: HasEntries>(
        mut self,
        field: Field<E, T, K>,
        name: impl AsPart<T::Key>,
    ) -> Self {
        let name = name.__part(false).as_ref().to_vec();
        self.patch.changes.push((field.slot.index, Edit::Entry { name, value: None }));
        self
    }

    /// Applies the update only if the field's latest cell holds the bytes that `value` is stored
    /// as. `None`, or the field's default, also matches a missing cell.
    pub fn when_eq<T, K: OneColumn>(
        mut self,
        field: Field<E, T, K>,
        value: impl IntoField<T>,
    ) -> Self {
        self.patch.require(&field.slot, &value.into_field(), true);
        self
    }

    /// Applies the update only if [`when_eq`](Self::when_eq) would not.
    pub fn when_ne<T, K: OneColumn>(
        mut self,
        field: Field<E, T, K>,
        value: impl IntoField<T>,
    ) -> Self {
        self.patch.require(&field.slot, &value.into_field(), false);
        self
    }

    /// Stamps the changes with `time`, in whole milliseconds, and deletes only older cells. The
    /// newest time then wins in each column, in whatever order updates arrive.
    ///
    /// It is refused with a clear, with a whole map, on a `timestamp_zero` field, and for a time
    /// less than 1 ms after the Unix epoch.
    pub fn at(mut self, time: impl TryInto<SystemTime>) -> Self {
        self.patch.at = time.try_into().ok().and_then(Timestamp::of);
        if self.patch.at.is_none() {
            self.patch.fail(Error::invalid("the time given to `at` must be at least 1 ms after the Unix epoch, and fit in 64 bits of microseconds"));
        }
        self
    }

    /// Writes the changes if the entity exists and every condition holds. If it has a revision,
    /// that is replaced.
    ///
    /// # Errors
    ///
    /// [`Conflict`](ErrorKind::Conflict) if it has conditions and was not applied,
    /// [`NotFound`](ErrorKind::NotFound) if it has none and the entity is absent, and
    /// [`OutcomeUnknown`](ErrorKind::OutcomeUnknown) if the reply was lost.
    pub fn apply(self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<E> {
        apply(Home::of::<E>(client), self.patch)
    }

    /// Writes the changes whether or not the entity exists. This is a plain write: it is retried,
    /// and works under any routing.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if it has conditions, or leaves a required field
    /// unset and so could make a row that does not load.
    pub fn upsert(self, client: &Client) -> impl Future<Output = Result<()>> + Send + use<E>
    where
        E: Saveable,
    {
        write::send(Home::of::<E>(client).and_then(|home| self.patch.into_upsert(home)))
    }
}

impl Patch {
    fn fail(&mut self, error: Error) {
        if self.key.is_ok() {
            self.key = Err(error);
        }
    }

    fn encode<T>(&mut self, slot: &Slot<T>, value: &T) -> Cells {
        let mut cells = Cells::new();
        if let Err(error) =
            (slot.encode)(value, &mut |name, value| cells.push((name.into(), value.into())))
        {
            self.fail(encode_error(&self.schema.columns[slot.index], &error));
        }
        cells
    }

    /// Adds a condition that agrees with what a load would show.
    fn require<T>(&mut self, slot: &Slot<T>, value: &T, equal: bool) {
        let mut forms = vec![self.encode(slot, value).pop().map(|(_, bytes)| bytes)];
        // No cell loads as the default, and HBase's 0xFF as `true`.
        let hbase_true =
            (forms[0].as_deref() == Some(&[1])).then(|| slot.decode_cell(&[0xff]).ok()).flatten();
        for (form, loaded) in
            [(None, slot.missing.map(|default| default())), (Some(vec![0xff]), hbase_true)]
        {
            let mut stored = None;
            let encoded = loaded.map(|loaded| {
                (slot.encode)(&loaded, &mut |_, bytes| stored = Some(bytes.to_vec()))
            });
            if encoded == Some(Ok(())) && stored == forms[0] && form != forms[0] {
                forms.push(form);
            }
        }
        self.conditions.push(Condition { column: slot.index, forms, equal });
    }

    fn into_upsert(self, home: Home) -> Result<Write> {
        let target = Target { home, key: self.key.clone()? };
        if !self.conditions.is_empty() {
            return Err(Error::invalid("`upsert` cannot check conditions; use `apply`"));
        }
        let mut unset: Vec<_> =
            self.schema.columns.iter().map(|column| column.required.then_some(column)).collect();
        self.changes.iter().for_each(|(column, _)| unset[*column] = None);
        if let Some(column) = unset.into_iter().flatten().next() {
            return Err(Error::invalid(format!(
                "`upsert` must set the required field {column}, or it could make a row that does not \
                 load; set it, make it an `Option`, or use `apply`"
            )));
        }
        let when = self.at.map_or_else(|| When::Now(target.now()), When::At);
        target.write(when, &|mut row| {
            self.write(&mut row);
            row.finish()
        })
    }
}

impl Change for Patch {
    fn predicate(&self, schema: &Schema, now: Timestamp) -> Predicate {
        let conditions = self.conditions.iter().map(|condition| {
            let holds =
                Predicate::holds_one_of(&schema.columns[condition.column], now, &condition.forms);
            if condition.equal { holds } else { holds.not() }
        });
        Predicate::exists_and(schema, now, conditions.collect())
    }

    fn write(&self, row: &mut RowWriter<'_>) {
        for (column, change) in &self.changes {
            match change {
                Edit::Field(cells) => row.encoded_field(*column, cells),
                Edit::Entry { name, value } => row.entry(*column, name, value.as_deref()),
            }
        }
    }

    fn must_show(&self, column: &PlannedColumn) -> bool {
        let is_checked = !self.conditions.is_empty() || self.schema.revision.is_some();
        let mut changed = self.changes.iter().map(|(index, _)| &self.schema.columns[*index]);
        is_checked && self.at.is_none() && changed.any(|changed| changed.field == column.field)
    }

    fn at(&self) -> Option<Timestamp> {
        self.at
    }
}

async fn apply(home: Result<Home>, mut patch: Patch) -> Result<()> {
    let target = Target { home: home?, key: patch.key.clone()? };
    let revision = patch.schema.revision.map(|_| Revision::random()).transpose()?;
    match conditional::send(&target, &mut patch, revision, target.deadline()).await? {
        true => Ok(()),
        false if patch.conditions.is_empty() => Err(not_found(&target)),
        false => {
            let message = format!(
                "{target} is absent or does not meet the conditions, so nothing was written"
            );
            Err(Error::new(ErrorKind::Conflict, message))
        }
    }
}

impl<E> fmt::Debug for Update<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update")
            .field("entity", &self.patch.schema.entity)
            .field("changes", &self.patch.changes.len())
            .field("conditions", &self.patch.conditions.len())
            .finish_non_exhaustive()
    }
}
