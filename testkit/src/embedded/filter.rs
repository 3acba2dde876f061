//! Row filters.

use std::collections::HashMap;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use regex::bytes::{Regex, RegexBuilder};
use tonic::Status;

use super::mutate::TimeRange;
use super::store::{Families, KIB, Place, missing_family, ranked, require, require_family};
use crate::data::RowFilter;
use crate::data::column_range::{EndQualifier, StartQualifier};
use crate::data::row_filter::Filter;
use crate::data::value_range::{EndValue, StartValue};

pub type Cells<'a> = Vec<(&'a Place, &'a Bytes)>;
pub type ByteRange = (Bound<Vec<u8>>, Bound<Vec<u8>>);

static STRIPPED: Bytes = Bytes::new();

/// Turns one of the generated enums for a closed or open bound into a `Bound`.
macro_rules! bound {
    ($bound:expr, $kind:ident :: $closed:ident | $open:ident) => {
        match $bound.clone() {
            None => std::ops::Bound::Unbounded,
            Some($kind::$closed(bytes)) => std::ops::Bound::Included(bytes),
            Some($kind::$open(bytes)) => std::ops::Bound::Excluded(bytes),
        }
    };
}
pub(super) use bound;

/// Compiled patterns. A client sends the same few again and again.
#[derive(Default)]
pub struct Patterns(HashMap<Vec<u8>, Arc<Regex>>);

impl Patterns {
    /// RE2 here works on bytes, and must match the whole name.
    fn compile(&mut self, pattern: &[u8]) -> Result<Arc<Regex>, Status> {
        if let Some(known) = self.0.get(pattern) {
            return Ok(known.clone());
        }
        let spell = |&byte: &u8| {
            if byte.is_ascii() { char::from(byte).into() } else { format!(r"\x{byte:02x}") }
        };
        // To this engine, and not to RE2, `\<` and `\>` are word boundaries.
        let mut escaped = false;
        let literal_angles = pattern.iter().map(|byte| {
            let text =
                if escaped && b"<>".contains(byte) { format!("x{byte:02x}") } else { spell(byte) };
            escaped = !escaped && *byte == b'\\';
            text
        });
        let whole = format!(r"\A(?:{})\z", literal_angles.collect::<String>());
        let regex = RegexBuilder::new(&whole)
            .unicode(false)
            .build()
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        Ok(self.0.entry(pattern.into()).or_insert(Arc::new(regex)).clone())
    }
}

type CellTest = Box<dyn Fn(&Place, &Bytes) -> bool>;

pub enum Compiled {
    Each(CellTest),
    Chain(Vec<Self>),
    Interleave(Vec<Self>),
    Condition(Box<[Self; 3]>),
    PerColumn(i32),
    Skip(usize),
    StripValues,
}

impl Compiled {
    pub fn new(
        filter: Option<&RowFilter>,
        families: &Families,
        patterns: &mut Patterns,
    ) -> Result<Self, Status> {
        let Some(filter) = filter else { return Ok(Self::constant(true)) };
        require(filter.encoded_len() <= 20 * KIB, "a filter takes at most 20,480 bytes")?;
        Self::compile(filter, families, patterns, 1)
    }

    fn constant(passes: bool) -> Self {
        Self::Each(Box::new(move |_, _| passes))
    }

    fn compile(
        filter: &RowFilter,
        families: &Families,
        patterns: &mut Patterns,
        depth: usize,
    ) -> Result<Self, Status> {
        require(depth <= 20, "a filter is at most 20 deep")?;
        let mut inner = |filter: &RowFilter| Self::compile(filter, families, patterns, depth + 1);
        let mut members = |filters: &[RowFilter]| {
            require(filters.len() >= 2, "a chain or interleave needs two members")?;
            filters.iter().map(&mut inner).collect::<Result<_, _>>()
        };
        Ok(match &filter.filter {
            Some(Filter::Chain(chain)) => Self::Chain(members(&chain.filters)?),
            Some(Filter::Interleave(interleave)) => Self::Interleave(members(&interleave.filters)?),
            Some(Filter::Condition(condition)) => {
                let mut branch = |filter: &Option<Box<RowFilter>>| {
                    filter.as_deref().map_or(Ok(Self::constant(false)), &mut inner)
                };
                Self::Condition(Box::new([
                    branch(&condition.predicate_filter)?,
                    branch(&condition.true_filter)?,
                    branch(&condition.false_filter)?,
                ]))
            }
            Some(Filter::PassAllFilter(true)) => Self::constant(true),
            Some(Filter::BlockAllFilter(true)) => Self::constant(false),
            Some(Filter::StripValueTransformer(true)) => Self::StripValues,
            Some(Filter::CellsPerColumnLimitFilter(most @ 1..)) => Self::PerColumn(*most),
            Some(Filter::CellsPerRowOffsetFilter(count @ 0..)) => Self::Skip(*count as usize),
            Some(Filter::FamilyNameRegexFilter(pattern)) => {
                require(!pattern.contains(':'), "a family's pattern may not hold a colon")?;
                let regex = patterns.compile(pattern.as_bytes())?;
                let named: Vec<_> = families
                    .keys()
                    .filter(|name| regex.is_match(name.as_bytes()))
                    .cloned()
                    .collect();
                named.first().ok_or_else(missing_family)?;
                Self::Each(Box::new(move |place, _| named.contains(&place.family)))
            }
            Some(Filter::ColumnQualifierRegexFilter(pattern)) => {
                let regex = patterns.compile(pattern)?;
                Self::Each(Box::new(move |place, _| regex.is_match(&place.qualifier)))
            }
            Some(Filter::ColumnRangeFilter(range)) => {
                require_family(families, &range.family_name)?;
                let family = range.family_name.clone();
                let range: ByteRange = (
                    bound!(
                        range.start_qualifier,
                        StartQualifier::StartQualifierClosed | StartQualifierOpen
                    ),
                    bound!(
                        range.end_qualifier,
                        EndQualifier::EndQualifierClosed | EndQualifierOpen
                    ),
                );
                Self::Each(Box::new(move |place, _| {
                    place.family == family && range.contains(&place.qualifier)
                }))
            }
            Some(Filter::ValueRangeFilter(range)) => {
                let range: ByteRange = (
                    bound!(range.start_value, StartValue::StartValueClosed | StartValueOpen),
                    bound!(range.end_value, EndValue::EndValueClosed | EndValueOpen),
                );
                Self::Each(Box::new(move |_, value| range.contains(&value.to_vec())))
            }
            &Some(Filter::TimestampRangeFilter(range)) => {
                range.check()?;
                Self::Each(Box::new(move |place, _| range.holds(place.micros.0)))
            }
            _ => {
                return Err(Status::unimplemented("the embedded server does not have this filter"));
            }
        })
    }

    pub fn apply<'a>(&self, mut cells: Cells<'a>) -> Cells<'a> {
        match self {
            Self::Each(passes) => {
                cells.into_iter().filter(|(place, value)| passes(place, value)).collect()
            }
            Self::Chain(members) => members.iter().fold(cells, |cells, member| member.apply(cells)),
            Self::Interleave(members) => {
                cells = members.iter().flat_map(|member| member.apply(cells.clone())).collect();
                cells.sort_by_key(|(place, _)| *place);
                cells
            }
            Self::Condition(branches) => {
                let [test, if_any, if_none] = &**branches;
                if test.apply(cells.clone()).is_empty() {
                    if_none.apply(cells)
                } else {
                    if_any.apply(cells)
                }
            }
            Self::PerColumn(most) => ranked(cells)
                .filter(|(rank, ..)| rank <= most)
                .map(|(_, place, value)| (place, value))
                .collect(),
            Self::Skip(count) => cells.into_iter().skip(*count).collect(),
            Self::StripValues => cells.into_iter().map(|(place, _)| (place, &STRIPPED)).collect(),
        }
    }
}
