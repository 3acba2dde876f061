//! Keeps each entity's schema, and the filters of its reads, from one call to the next.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use bytes::Bytes;
use parking_lot::RwLock;

use super::{Description, Schema};
use crate::Result;
use crate::time::Timestamp;

/// The static that the derive keeps a schema in.
pub struct SchemaCell(OnceLock<Schema>);

impl SchemaCell {
    pub const fn empty() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get(&self, description: &'static Description) -> &Schema {
        self.0.get_or_init(|| Schema::new(description))
    }
}

/// The instances of a generic struct would share a static, though their keys and groups differ.
pub fn generic_schema<E: 'static>(description: &'static Description) -> &'static Schema {
    static SCHEMAS: RwLock<BTreeMap<TypeId, &'static Schema>> = RwLock::new(BTreeMap::new());
    if let Some(schema) = SCHEMAS.read().get(&TypeId::of::<E>()) {
        return schema;
    }
    let new = || &*Box::leak(Box::new(Schema::new(description)));
    SCHEMAS.write().entry(TypeId::of::<E>()).or_insert_with(new)
}

/// An encoded filter for each sort of read, with the time that it was made for.
#[derive(Default)]
pub(crate) struct FilterCache([RwLock<Option<(Timestamp, Bytes)>>; 4]);

impl FilterCache {
    #[inline]
    pub fn get(
        &self,
        sort: usize,
        time: Timestamp,
        make: impl FnOnce() -> Result<Bytes>,
    ) -> Result<Bytes> {
        if let Some((_, filter)) =
            self.0[sort].read().as_ref().filter(|(made_for, _)| *made_for == time)
        {
            return Ok(filter.clone());
        }
        let filter = make()?;
        *self.0[sort].write() = Some((time, filter.clone()));
        Ok(filter)
    }
}
