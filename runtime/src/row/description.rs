//! What the derive says about an entity.

#![allow(missing_docs, reason = "public only for generated code")]

use crate::key::KeyTemplate;

pub struct Description {
    pub entity: &'static str,
    pub table: &'static str,
    pub key: KeyTemplate,
    pub columns: &'static [Column],
    pub retention: &'static [Retention],
}

pub struct Column {
    pub field: &'static str,
    pub family: &'static str,
    /// `None` for a map, which has the whole family.
    pub qualifier: Option<&'static str>,
    pub strategy: Strategy,
    pub required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Latest,
    TimestampZero,
    History,
    Revision,
    Counter,
    ReadOnly,
}

#[derive(Clone, Copy)]
pub struct Retention {
    pub family: &'static str,
    pub max_versions: Option<i32>,
    pub max_age_millis: Option<i64>,
}
