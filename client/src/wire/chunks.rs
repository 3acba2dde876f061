//! Merges the chunks of `ReadRows` responses into rows, without copying cells.

use std::ops::Range;

use bytes::Bytes;

use super::Malformed;
use super::chunk::{self, Chunk, PlainCell};
use super::frames::LARGEST_MESSAGE;
use super::protobuf::{DELIMITED, Fields, INVALID, split_varint, tag};
use super::row::{CellSpans, RawRow, Span};

/// The fields of `ReadRowsResponse`.
const CHUNKS: u64 = 1;
const CHUNKS_TAG: u8 = tag(CHUNKS, DELIMITED);
const LAST_SCANNED_ROW_KEY: u64 = 2;

/// A row may take 256 MiB, and the responses that hold its two ends carry other rows too.
const MOST_HELD: usize = 2 * LARGEST_MESSAGE;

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
            if self.take_plain_cells() {
                return Ok(Event::Row);
            }
            let mut fields = Fields::new(&self.response, self.at..self.response.len());
            let Some(field) = fields.next()? else { break };
            let chunk = match field {
                (CHUNKS, DELIMITED) => Some(fields.bytes()?),
                (LAST_SCANNED_ROW_KEY, DELIMITED) => {
                    self.last_scanned = fields.bytes()?;
                    None
                }
                (..=LAST_SCANNED_ROW_KEY, _) => return Err(INVALID),
                (_, wire_type) => fields.skip(wire_type).map(|()| None)?,
            };
            self.at = fields.position();
            if let Some(at) = chunk
                && self.merge(Chunk::parse(&self.response, at.clone())?, at)?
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

    /// A short cut through the cells that need none of the checks in `merge`. Returns whether the
    /// last one commits its row.
    fn take_plain_cells(&mut self) -> bool {
        let (true, Some(source), None) = (self.in_row, self.source, &self.split) else {
            return false;
        };
        let (response, cells, family) = (&self.response[..], &mut self.row.cells, self.cell.family);
        let (before, mut at, mut commit) = (cells.len(), self.at, false);
        let most = before + MOST_HELD.saturating_sub(self.held) / size_of::<CellSpans>();
        while !commit && cells.len() < most {
            let Some([CHUNKS_TAG, rest @ ..]) = response.get(at..) else { break };
            let Some((length, rest)) = split_varint(rest) else { break };
            let start = response.len() - rest.len();
            let end = start.saturating_add(length.try_into().unwrap_or(usize::MAX));
            let Some(cell) = PlainCell::parse(response, start..end) else { break };
            let (qualifier, value) =
                (Span::new(source, cell.qualifier), Span::new(source, cell.value));
            cells.push(CellSpans { family, qualifier, value, micros: cell.micros });
            (at, commit) = (end, cell.commit);
        }
        if let [.., last] = cells[before..] {
            self.held += (cells.len() - before) * size_of::<CellSpans>();
            (self.at, self.cell, self.in_row) = (at, last, !commit);
        }
        commit
    }

    /// Returns whether the chunk commits its row.
    #[inline(always)]
    fn merge(&mut self, chunk: Chunk, at: Range<usize>) -> Result<bool, Malformed> {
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

        if chunk.has_labels && self.split.is_none() {
            self.held += at.len();
            self.row.labels.push((self.row.cells.len(), chunk::labels(&self.response, at)?));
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
        self.row.labels.clear();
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
