//! A row as positions in the responses that carried it.

use std::ops::Range;

use bytes::Bytes;

/// From this size on, a row that is kept shares the responses that it mostly fills.
const WORTH_SHARING: usize = 64 * 1024;

/// Bytes inside one of a row's sources. No source reaches 4 GiB.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Span {
    source: u32,
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn new(source: usize, range: Range<usize>) -> Self {
        Self { source: source as u32, start: range.start as u32, end: range.end as u32 }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct CellSpans {
    pub family: Span,
    pub qualifier: Span,
    pub value: Span,
    pub micros: i64,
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
    pub(super) sources: Vec<Bytes>,
    pub(super) key: Span,
    pub(super) cells: Vec<CellSpans>,
    /// The few cells that have labels, by ascending position.
    pub(super) labels: Vec<(usize, Vec<String>)>,
}

impl RawRow {
    #[inline]
    pub(super) fn bytes(&self, span: Span) -> &[u8] {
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

    /// The family and the qualifier alone of each cell.
    #[inline]
    pub fn names(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.cells.iter().map(|cell| (self.bytes(cell.family), self.bytes(cell.qualifier)))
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

    #[inline]
    pub(crate) fn labels(&self, position: usize) -> &[String] {
        let found = self.labels.binary_search_by_key(&position, |(labeled, _)| *labeled);
        found.map_or(&[], |index| &self.labels[index].1)
    }

    /// The name of each run of cells in one family.
    pub(crate) fn families(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.chunk_by(|a, b| a.family == b.family).map(|run| self.bytes(run[0].family))
    }

    /// A copy that can be kept without keeping the other rows of its responses.
    pub(crate) fn detached(&self) -> Self {
        let length = |span: Span| (span.end - span.start) as usize;
        let own = self.cells.iter().map(|cell| length(cell.qualifier) + length(cell.value));
        let size = length(self.key) + own.sum::<usize>();
        if size >= WORTH_SHARING && 2 * size >= self.sources.iter().map(Bytes::len).sum() {
            return self.clone();
        }
        let size = size + self.families().map(<[u8]>::len).sum::<usize>();
        Self { labels: self.labels.clone(), ..Self::from_cells(self.key(), self.cells(), size) }
    }

    /// Copies a key and cells that are likely to take `size` bytes.
    pub(crate) fn from_cells<'a>(
        key: &[u8],
        cells: impl Iterator<Item = RawCell<'a>>,
        size: usize,
    ) -> Self {
        let mut buffer = Vec::with_capacity(size);
        let mut copy = |bytes: &[u8]| {
            buffer.extend_from_slice(bytes);
            Span::new(0, buffer.len() - bytes.len()..buffer.len())
        };
        let key = copy(key);
        let mut family = (&[][..], Span::default());
        let cells = cells.map(|cell| {
            if !std::ptr::eq(cell.family, family.0) {
                family = (cell.family, copy(cell.family));
            }
            let (qualifier, value) = (copy(cell.qualifier), copy(cell.value));
            CellSpans { family: family.1, qualifier, value, micros: cell.micros }
        });
        Self { cells: cells.collect(), key, sources: vec![buffer.into()], labels: Vec::new() }
    }
}
