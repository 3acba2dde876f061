//! Chooses the rows that `inspect` and `derive` look at.

use anyhow::Result;

use super::{KeyRange, Page, Reader};
use crate::filter::Columns;
use crate::progress::Progress;
use crate::source::Source;
use crate::{escape, words};

const SAMPLE: Size = Size { rows: 10_000, bytes: 256 << 20 };
const MOST_PLACES: usize = 50;
/// About what a cell costs to send, besides its name and value.
const CELL_BYTES: usize = 16;

#[derive(Clone, Copy, Default)]
struct Size {
    rows: u64,
    bytes: u64,
}

/// The rows that were read.
pub struct Coverage {
    pub rows: u64,
    /// For a sample, in how many places it was taken.
    pub places: Option<usize>,
    pub prefix: Vec<u8>,
}

impl Coverage {
    /// As in "all 7 rows of `users`".
    pub fn describe(&self, table: &str) -> String {
        let rows = words::count(self.rows, "row");
        let mut text = match (self.places, self.rows) {
            (Some(places), _) => format!("a sample of {rows} from {places} places in `{table}`"),
            (None, 0) => format!("no rows of `{table}`"),
            (None, 1) => format!("the one row of `{table}`"),
            (None, _) => format!("all {rows} of `{table}`"),
        };
        if !self.prefix.is_empty() {
            text += &format!(" under the prefix `{}`", escape::show(&self.prefix));
        }
        text
    }
}

/// Gives `each` every page of every row, or of a sample.
pub async fn visit(source: &Source, is_all: bool, each: impl FnMut(&Page)) -> Result<Coverage> {
    let reader = Reader {
        table: source.table.clone(),
        columns: source.families.iter().map(|family| Columns::family(&family.name)).collect(),
        is_every_column: true,
        has_values: true,
    };
    let mut visit =
        Visit { reader: &reader, each, progress: Progress::start(), read: Size::default() };
    let keys = KeyRange::with_prefix(&source.prefix);
    let places =
        if is_all { visit.all(&keys).await.map(|()| None) } else { visit.sample(&keys).await }?;
    Ok(Coverage { rows: visit.read.rows, places, prefix: source.prefix.clone() })
}

struct Visit<'a, F> {
    reader: &'a Reader,
    each: F,
    progress: Progress,
    read: Size,
}

impl<F: FnMut(&Page)> Visit<'_, F> {
    async fn all(&mut self, keys: &KeyRange) -> Result<()> {
        let mut pages = self.reader.pages(keys, None, false);
        while let Some(page) = pages.next().await? {
            self.take(&page);
        }
        Ok(())
    }

    /// Reads the end of the range, where the latest rows often are, and the start of each piece.
    /// What a small piece leaves of its share goes to the others, so a small table is read whole.
    async fn sample(&mut self, keys: &KeyRange) -> Result<Option<usize>> {
        let samples = self.reader.table.sample_row_keys().await?;
        let boundaries: Vec<_> = samples.iter().map(|sample| &sample.row_key[..]).collect();
        let places = keys.split(&boundaries, MOST_PLACES - 1).len() + 1;
        let Some(rest) = self.part_of(keys, places, true).await? else { return Ok(None) };

        let mut pieces = rest.split(&boundaries, MOST_PLACES - 1);
        let places = pieces.len() + 1;
        while !pieces.is_empty() && self.read.rows < SAMPLE.rows && self.read.bytes < SAMPLE.bytes {
            let mut unfinished = Vec::new();
            for (done, piece) in pieces.iter().enumerate() {
                unfinished.extend(self.part_of(piece, pieces.len() - done, false).await?);
            }
            pieces = unfinished;
        }
        Ok((!pieces.is_empty()).then_some(places))
    }

    /// Reads one of `shares` equal parts of what the sample still lacks, and gives the keys left.
    async fn part_of(
        &mut self,
        keys: &KeyRange,
        shares: usize,
        is_reversed: bool,
    ) -> Result<Option<KeyRange>> {
        let share = |whole: u64, read: u64| whole.saturating_sub(read).div_ceil(shares as u64);
        let rows = share(SAMPLE.rows, self.read.rows);
        let most_rows = self.read.rows + rows;
        let most_bytes = self.read.bytes + share(SAMPLE.bytes, self.read.bytes);

        // One row more shows whether any is left.
        let mut pages = self.reader.pages(keys, Some(rows as usize + 1), is_reversed);
        let mut rest = keys.clone();
        while let Some(page) = pages.next().await? {
            if page.starts_row && (self.read.rows >= most_rows || self.read.bytes >= most_bytes) {
                return Ok(Some(rest));
            }
            self.take(&page);
            let sizes =
                page.row.cells().map(|cell| CELL_BYTES + cell.qualifier.len() + cell.value.len());
            self.read.bytes += sizes.sum::<usize>() as u64;
            let key = page.row.key();
            rest = if is_reversed { keys.before(key) } else { keys.after(key) };
        }
        Ok(None)
    }

    fn take(&mut self, page: &Page) {
        (self.each)(page);
        self.read.rows += u64::from(page.starts_row);
        self.progress.rows_read(self.read.rows);
    }
}
