//! Merges the chunks of `ReadRows` responses into rows, without copying cells.

use std::ops::Range;

use bytes::Bytes;

use super::Malformed;
use super::protobuf::{DELIMITED, Fields, INVALID, VARINT};
use crate::limits;

/// A row may take 256 MiB, and the responses that hold its two ends carry other rows too.
const MOST_HELD: usize = 2 * limits::MESSAGE;

/// Bytes inside one of a row's sources. No source reaches 4 GiB.
#[derive(Clone, Copy, Default)]
struct Span {
    source: u32,
    start: u32,
    end: u32,
}

impl Span {
    fn new(source: usize, range: Range<usize>) -> Self {
        Self { source: source as u32, start: range.start as u32, end: range.end as u32 }
    }
}

#[derive(Clone, Copy, Default)]
struct CellSpans {
    family: Span,
    qualifier: Span,
    value: Span,
    micros: i64,
}

/// One cell of a [`RawRow`].
#[derive(Clone, Copy)]
pub struct RawCell<'a> {
    /// Its family's name.
    pub family: &'a [u8],
    /// Its column's name.
    pub qualifier: &'a [u8],
    /// Its timestamp.
    pub micros: i64,
    /// What it holds.
    pub value: &'a [u8],
}

/// A row whose key and cells point into the responses that carried them.
#[derive(Clone, Default)]
pub struct RawRow {
    sources: Vec<Bytes>,
    key: Span,
    cells: Vec<CellSpans>,
}

impl RawRow {
    #[inline]
    fn bytes(&self, span: Span) -> &[u8] {
        &self.sources[span.source as usize][span.start as usize..span.end as usize]
    }

    #[inline]
    fn resolve(&self, cell: &CellSpans) -> RawCell<'_> {
        RawCell {
            family: self.bytes(cell.family),
            qualifier: self.bytes(cell.qualifier),
            micros: cell.micros,
            value: self.bytes(cell.value),
        }
    }

    /// The row's key.
    #[inline]
    pub fn key(&self) -> &[u8] {
        self.bytes(self.key)
    }

    /// The cells, by column and newest first. The order of families is not specified.
    #[inline]
    pub fn cells(&self) -> impl ExactSizeIterator<Item = RawCell<'_>> + Clone {
        self.cells.iter().map(|cell| self.resolve(cell))
    }

    /// How many cells it has.
    #[inline]
    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The cell at `position`, which must be below the count.
    #[inline]
    pub fn cell(&self, position: usize) -> RawCell<'_> {
        self.resolve(&self.cells[position])
    }

    /// The value alone of the cell at `position`.
    #[inline]
    pub fn value(&self, position: usize) -> &[u8] {
        self.bytes(self.cells[position].value)
    }

    /// The timestamp alone of the cell at `position`.
    #[inline]
    pub fn micros(&self, position: usize) -> i64 {
        self.cells[position].micros
    }
}

#[derive(Default)]
struct Chunk {
    key: Range<usize>,
    family: Option<Range<usize>>,
    qualifier: Option<Range<usize>>,
    micros: i64,
    value: Range<usize>,
    continues: bool,
    reset: bool,
    commit: bool,
}

impl Chunk {
    #[inline(always)]
    fn parse(buffer: &[u8], at: Range<usize>) -> Result<Self, Malformed> {
        let mut chunk = Self::default();
        let mut fields = Fields::new(buffer, at);
        while let Some(field) = fields.next()? {
            match field {
                (1, DELIMITED) => chunk.key = fields.bytes()?,
                (2, DELIMITED) => chunk.family = Some(unwrap(buffer, fields.bytes()?)?),
                (3, DELIMITED) => chunk.qualifier = Some(unwrap(buffer, fields.bytes()?)?),
                (4, VARINT) => chunk.micros = fields.varint()? as i64,
                (6, DELIMITED) => chunk.value = fields.bytes()?,
                (7, VARINT) => {
                    chunk.continues = i32::try_from(fields.varint()?).map_err(|_| INVALID)? > 0;
                }
                (8, VARINT) => (chunk.reset, chunk.commit) = (fields.varint()? != 0, false),
                (9, VARINT) => (chunk.reset, chunk.commit) = (false, fields.varint()? != 0),
                (0..=4 | 6..=9, _) => return Err(INVALID),
                (_, wire_type) => fields.skip(wire_type)?,
            }
        }
        Ok(chunk)
    }

    fn holds_data(&self) -> bool {
        let names = !self.key.is_empty() || self.family.is_some() || self.qualifier.is_some();
        names || self.micros != 0 || !self.value.is_empty() || self.continues
    }
}

/// Finds the content of a `StringValue` or `BytesValue`.
#[inline(always)]
fn unwrap(buffer: &[u8], wrapper: Range<usize>) -> Result<Range<usize>, Malformed> {
    let mut content = 0..0;
    let mut fields = Fields::new(buffer, wrapper);
    while let Some(field) = fields.next()? {
        match field {
            (1, DELIMITED) => content = fields.bytes()?,
            (0 | 1, _) => return Err(INVALID),
            (_, wire_type) => fields.skip(wire_type)?,
        }
    }
    Ok(content)
}

pub enum Event<'a> {
    /// [`Merger::row`] is whole.
    Row,
    /// The response is used up. It may say how far the server has scanned.
    Drained { last_scanned: Option<&'a [u8]> },
}

#[derive(Default)]
pub struct Merger {
    response: Bytes,
    at: usize,
    last_scanned: Range<usize>,
    row: RawRow,
    in_row: bool,
    /// Which of the row's sources the response is, once the row has used it.
    source: Option<usize>,
    held: usize,
    /// The latest cell, whose names the next one inherits.
    cell: CellSpans,
    /// The pieces so far of a value that is split over chunks.
    split: Option<Vec<u8>>,
}

impl Merger {
    /// Takes the next response, once the last one is drained.
    pub fn feed(&mut self, response: Bytes) {
        (self.response, self.at, self.last_scanned, self.source) = (response, 0, 0..0, None);
    }

    #[inline]
    pub fn row(&self) -> &RawRow {
        &self.row
    }

    pub fn next(&mut self) -> Result<Event<'_>, Malformed> {
        loop {
            let mut fields = Fields::new(&self.response, self.at..self.response.len());
            let Some(field) = fields.next()? else { break };
            let chunk = match field {
                (1, DELIMITED) => Some(fields.bytes()?),
                (2, DELIMITED) => {
                    self.last_scanned = fields.bytes()?;
                    None
                }
                (0..=2, _) => return Err(INVALID),
                (_, wire_type) => fields.skip(wire_type).map(|()| None)?,
            };
            self.at = fields.position();
            if let Some(chunk) = chunk
                && self.merge(Chunk::parse(&self.response, chunk)?)?
            {
                return Ok(Event::Row);
            }
        }
        // Resuming past a row that is still open would lose it.
        let key = &self.response[self.last_scanned.clone()];
        Ok(Event::Drained { last_scanned: (!key.is_empty() && !self.in_row).then_some(key) })
    }

    pub fn finish(&self) -> Result<(), Malformed> {
        if self.in_row { Err(Malformed("the reply ended inside a row")) } else { Ok(()) }
    }

    /// Returns whether the chunk commits its row.
    #[inline(always)]
    fn merge(&mut self, chunk: Chunk) -> Result<bool, Malformed> {
        if chunk.reset {
            if !self.in_row || chunk.holds_data() {
                return Err(Malformed("a reset holds data, or comes between rows"));
            }
            (self.in_row, self.split) = (false, None);
            return Ok(false);
        }
        if !self.in_row {
            self.open_row(&chunk)?;
        } else if !chunk.key.is_empty() && self.response[chunk.key.clone()] != *self.row.key() {
            return Err(Malformed("a row starts before the last one is committed"));
        }

        let cell = match self.split {
            None => self.open_cell(&chunk)?,
            Some(_) if self.continues_cell(&chunk) => self.cell,
            Some(_) => return Err(Malformed("a cell starts inside a split value")),
        };
        let value = if chunk.continues || self.split.is_some() {
            self.gather(chunk.value, chunk.continues)
        } else {
            Some(self.span(chunk.value))
        };
        if let Some(value) = value {
            self.held += size_of::<CellSpans>();
            self.row.cells.push(CellSpans { value, ..cell });
        }

        if self.held > MOST_HELD {
            return Err(Malformed("a row is larger than Bigtable allows"));
        }
        if chunk.commit && chunk.continues {
            return Err(Malformed("a row is committed inside a split value"));
        }
        self.in_row = !chunk.commit;
        Ok(chunk.commit)
    }

    fn open_row(&mut self, chunk: &Chunk) -> Result<(), Malformed> {
        if chunk.key.is_empty() || chunk.family.is_none() {
            return Err(Malformed("a row starts without its key and column"));
        }
        // Rows of one response share its handle.
        if self.source != Some(0) || self.row.sources.len() > 1 {
            self.row.sources.clear();
            self.source = None;
        }
        self.row.cells.clear();
        self.row.cells.reserve(16);
        self.row.key = self.span(chunk.key.clone());
        self.held = 0;
        Ok(())
    }

    #[inline(always)]
    fn open_cell(&mut self, chunk: &Chunk) -> Result<CellSpans, Malformed> {
        if chunk.family.is_some() && chunk.qualifier.is_none() {
            return Err(Malformed("a family starts without a qualifier"));
        }
        let CellSpans { family, qualifier, value, .. } = self.cell;
        let family = chunk.family.clone().map_or(family, |name| self.span(name));
        let qualifier = chunk.qualifier.clone().map_or(qualifier, |name| self.span(name));
        self.cell = CellSpans { family, qualifier, value, micros: chunk.micros };
        Ok(self.cell)
    }

    fn continues_cell(&self, chunk: &Chunk) -> bool {
        let repeats = |name: &Option<Range<usize>>, current| {
            name.clone().is_none_or(|name| self.response[name] == *self.row.bytes(current))
        };
        repeats(&chunk.family, self.cell.family)
            && repeats(&chunk.qualifier, self.cell.qualifier)
            && (chunk.micros == 0 || chunk.micros == self.cell.micros)
    }

    /// Adds a piece to a split value, and gives the value once it is whole.
    #[cold]
    fn gather(&mut self, piece: Range<usize>, continues: bool) -> Option<Span> {
        self.held += piece.len();
        self.split.get_or_insert_default().extend_from_slice(&self.response[piece]);
        let value = self.split.take_if(|_| !continues)?;
        let span = Span::new(self.row.sources.len(), 0..value.len());
        self.row.sources.push(value.into());
        Some(span)
    }

    #[inline(always)]
    fn span(&mut self, range: Range<usize>) -> Span {
        let source = *self.source.get_or_insert_with(|| {
            self.held += self.response.len();
            self.row.sources.push(self.response.clone());
            self.row.sources.len() - 1
        });
        Span::new(source, range)
    }
}
