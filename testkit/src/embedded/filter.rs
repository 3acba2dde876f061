//! Row filters.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::{Bound, RangeBounds};

use prost::Message;
use tonic::Status;

use super::pattern::Patterns;
use super::store::{
    Families, KIB, Place, Row, TimeRange, missing_family, ranked, require, require_family,
};
use crate::data::column_range::{EndQualifier, StartQualifier};
use crate::data::row_filter::{Condition, Filter};
use crate::data::value_range::{EndValue, StartValue};
use crate::data::{ColumnRange, RowFilter, ValueRange};

pub type Cells<'a> = Vec<(&'a Place, Content<'a>)>;

#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub value: &'a [u8],
    pub label: Option<&'a str>,
}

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

type KeyTest = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;
type CellTest = Box<dyn Fn(&Place, &[u8]) -> bool + Send + Sync>;

pub enum Compiled {
    Key(KeyTest),
    Each(CellTest),
    Chain(Vec<Self>),
    Interleave(Vec<Self>),
    Condition(Box<[Self; 3]>),
    PerColumn(i32),
    Skip(usize),
    Take(usize),
    StripValues,
    Label(String),
    Sink,
}

impl Compiled {
    pub fn new(
        filter: Option<&RowFilter>,
        families: &Families,
        patterns: &mut Patterns,
    ) -> Result<Self, Status> {
        let Some(filter) = filter else { return Ok(Self::constant(true)) };
        require(filter.encoded_len() <= 20 * KIB, "a filter takes at most 20,480 bytes")?;
        Compiler { families, patterns }.compile(filter, 1)
    }

    pub fn apply<'a>(&'a self, key: &[u8], row: &'a Row) -> Cells<'a> {
        let cells = row.iter().map(|(place, value)| (place, Content { value, label: None }));
        let mut sunk = Vec::new();
        let mut cells = self.pass(key, cells.collect(), &mut sunk);
        if !sunk.is_empty() {
            cells.append(&mut sunk);
            cells.sort_by_key(|(place, _)| *place);
        }
        cells
    }

    fn pass<'a>(&'a self, key: &[u8], mut cells: Cells<'a>, sunk: &mut Cells<'a>) -> Cells<'a> {
        match self {
            Self::Key(passes) if passes(key) => {}
            Self::Key(_) => cells.clear(),
            Self::Each(passes) => cells.retain(|(place, content)| passes(place, content.value)),
            Self::Chain(members) => {
                return members.iter().fold(cells, |cells, member| member.pass(key, cells, sunk));
            }
            Self::Interleave(members) => {
                cells = members
                    .iter()
                    .flat_map(|member| member.pass(key, cells.clone(), sunk))
                    .collect();
                cells.sort_by_key(|(place, _)| *place);
            }
            Self::Condition(branches) => {
                let [test, if_any, if_none] = &**branches;
                let holds = !test.pass(key, cells.clone(), sunk).is_empty();
                return if holds { if_any } else { if_none }.pass(key, cells, sunk);
            }
            Self::PerColumn(most) => {
                let newest = ranked(cells).filter(|(rank, ..)| rank <= most);
                return newest.map(|(_, place, content)| (place, content)).collect();
            }
            Self::Skip(count) => drop(cells.drain(..cells.len().min(*count))),
            Self::Take(count) => cells.truncate(*count),
            Self::StripValues => cells.iter_mut().for_each(|(_, content)| content.value = &[]),
            Self::Label(label) => {
                cells.iter_mut().for_each(|(_, content)| content.label = Some(label));
            }
            Self::Sink => sunk.append(&mut cells),
        }
        cells
    }

    fn constant(passes: bool) -> Self {
        Self::Key(Box::new(move |_| passes))
    }

    fn contains(&self, is_wanted: fn(&Self) -> bool) -> bool {
        let members = match self {
            Self::Chain(members) | Self::Interleave(members) => &members[..],
            Self::Condition(branches) => &branches[..],
            _ => &[],
        };
        is_wanted(self) || members.iter().any(|member| member.contains(is_wanted))
    }
}

struct Compiler<'a> {
    families: &'a Families,
    patterns: &'a mut Patterns,
}

impl Compiler<'_> {
    fn compile(&mut self, filter: &RowFilter, depth: usize) -> Result<Compiled, Status> {
        require(depth <= 20, "a filter is at most 20 deep")?;
        let Some(filter) = &filter.filter else { return Ok(Compiled::constant(true)) };
        Ok(match filter {
            Filter::Chain(chain) => self.chain(&chain.filters, depth)?,
            Filter::Interleave(all) => Compiled::Interleave(self.members(&all.filters, depth)?),
            Filter::Condition(condition) => self.condition(condition, depth)?,
            Filter::Sink(true) => Compiled::Sink,
            Filter::PassAllFilter(true) => Compiled::constant(true),
            Filter::BlockAllFilter(true) => Compiled::constant(false),
            Filter::StripValueTransformer(true) => Compiled::StripValues,
            Filter::ApplyLabelTransformer(text) => label(text)?,
            Filter::CellsPerColumnLimitFilter(most @ 1..) => Compiled::PerColumn(*most),
            Filter::CellsPerRowLimitFilter(most @ 1..) => Compiled::Take(*most as usize),
            Filter::CellsPerRowOffsetFilter(count @ 0..) => Compiled::Skip(*count as usize),
            Filter::RowSampleFilter(share) => sample(*share)?,
            Filter::RowKeyRegexFilter(pattern) => {
                let regex = self.patterns.compile(pattern)?;
                Compiled::Key(Box::new(move |key| regex.is_match(key)))
            }
            Filter::FamilyNameRegexFilter(pattern) => self.family_pattern(pattern)?,
            Filter::ColumnQualifierRegexFilter(pattern) => {
                let regex = self.patterns.compile(pattern)?;
                Compiled::Each(Box::new(move |place, _| regex.is_match(&place.qualifier)))
            }
            Filter::ValueRegexFilter(pattern) => {
                let regex = self.patterns.compile(pattern)?;
                Compiled::Each(Box::new(move |_, value| regex.is_match(value)))
            }
            Filter::ColumnRangeFilter(range) => self.column_range(range)?,
            Filter::ValueRangeFilter(range) => value_range(range),
            &Filter::TimestampRangeFilter(range) => {
                range.check()?;
                Compiled::Each(Box::new(move |place, _| range.holds(place.micros.0)))
            }
            _ => return Err(Status::invalid_argument("a filter's flag or count is out of range")),
        })
    }

    fn members(&mut self, filters: &[RowFilter], depth: usize) -> Result<Vec<Compiled>, Status> {
        require(filters.len() >= 2, "a chain or interleave needs two members")?;
        filters.iter().map(|filter| self.compile(filter, depth + 1)).collect()
    }

    fn chain(&mut self, filters: &[RowFilter], depth: usize) -> Result<Compiled, Status> {
        let members = self.members(filters, depth)?;
        let labels = |member: &&Compiled| member.contains(|it| matches!(it, Compiled::Label(_)));
        require(members.iter().filter(labels).count() <= 1, "a chain applies at most one label")?;
        Ok(Compiled::Chain(members))
    }

    fn condition(&mut self, condition: &Condition, depth: usize) -> Result<Compiled, Status> {
        let mut branch = |filter: &Option<Box<RowFilter>>| match filter {
            Some(filter) => self.compile(filter, depth + 1),
            None => Ok(Compiled::constant(false)),
        };
        let compiled = Compiled::Condition(Box::new([
            branch(&condition.predicate_filter)?,
            branch(&condition.true_filter)?,
            branch(&condition.false_filter)?,
        ]));
        require(!compiled.contains(|it| matches!(it, Compiled::Sink)), "a condition has no sink")?;
        Ok(compiled)
    }

    fn family_pattern(&mut self, pattern: &str) -> Result<Compiled, Status> {
        require(!pattern.contains(':'), "a family's pattern may not hold a colon")?;
        let regex = self.patterns.compile(pattern.as_bytes())?;
        let named: Vec<_> =
            self.families.keys().filter(|name| regex.is_match(name.as_bytes())).cloned().collect();
        named.first().ok_or_else(missing_family)?;
        Ok(Compiled::Each(Box::new(move |place, _| named.contains(&place.family))))
    }

    fn column_range(&self, range: &ColumnRange) -> Result<Compiled, Status> {
        require_family(self.families, &range.family_name)?;
        let family = range.family_name.clone();
        let range = (
            bound!(
                range.start_qualifier,
                StartQualifier::StartQualifierClosed | StartQualifierOpen
            ),
            bound!(range.end_qualifier, EndQualifier::EndQualifierClosed | EndQualifierOpen),
        );
        Ok(Compiled::Each(Box::new(move |place, _| {
            place.family == family && range.contains(&place.qualifier)
        })))
    }
}

fn value_range(range: &ValueRange) -> Compiled {
    let start: Bound<Vec<u8>> =
        bound!(range.start_value, StartValue::StartValueClosed | StartValueOpen);
    let end: Bound<Vec<u8>> = bound!(range.end_value, EndValue::EndValueClosed | EndValueOpen);
    Compiled::Each(Box::new(move |_, value| {
        let range = (start.as_ref().map(Vec::as_slice), end.as_ref().map(Vec::as_slice));
        RangeBounds::<[u8]>::contains(&range, value)
    }))
}

/// The key decides, so that a test sees the same sample on every run.
fn sample(share: f64) -> Result<Compiled, Status> {
    require(share > 0.0 && share < 1.0, "a sample's probability lies between 0 and 1")?;
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    Ok(Compiled::Key(Box::new(move |key| (hasher.hash_one(key) as f64) < share * u64::MAX as f64)))
}

fn label(text: &str) -> Result<Compiled, Status> {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    require(
        (1..=15).contains(&text.len()) && text.bytes().all(is_allowed),
        "a label is 1 to 15 of a-z, 0-9 and -",
    )?;
    Ok(Compiled::Label(text.into()))
}
