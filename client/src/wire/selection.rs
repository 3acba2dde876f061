//! The rows that a read still wants, and the part of them that its current request asks for.

use prost::Message;

use super::data::RowSet;
use super::protobuf::{put_bytes, put_number};
use super::{KeyList, KeyRange, KeyRanges};

/// Fields of `ReadRowsRequest`.
const ROWS: u8 = 2;
const REVERSED: u8 = 7;

/// With the largest filter and one more range, this stays within a request's 512 KiB.
const ROW_SET_BYTES: usize = 448 * 1024;

/// The rows that a read has yet to pass.
pub enum Selection {
    Keys(KeyList),
    /// Those that did not fit in the current request are asked for `later`.
    Ranges {
        asked: KeyRanges,
        later: KeyRanges,
        /// A row that cannot be read. It is the first of `later`, which waits until it is skipped.
        obstacle: Option<Vec<u8>>,
        reversed: bool,
    },
}

impl Selection {
    pub fn ranges(ranges: KeyRanges, reversed: bool) -> Self {
        Self::Ranges { asked: KeyRanges::default(), later: ranges, obstacle: None, reversed }
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Keys(keys) => keys.row_set().is_empty(),
            Self::Ranges { asked, later, .. } => asked.is_empty() && later.is_empty(),
        }
    }

    /// Drops everything up to and including `key`, and returns whether `key` was still wanted.
    #[inline]
    pub(super) fn pass(&mut self, key: &[u8]) -> bool {
        match self {
            Self::Keys(keys) => keys.pass(key),
            Self::Ranges { asked, reversed, .. } => asked.pass(key, *reversed),
        }
    }

    /// Drops everything that the current request asked for.
    pub(super) fn pass_request(&mut self) {
        match self {
            Self::Keys(keys) => *keys = KeyList::default(),
            Self::Ranges { asked, .. } => *asked = KeyRanges::default(),
        }
    }

    /// Asks for the rows before `key` alone, and returns whether `key` was being asked for.
    ///
    /// The server may not have sent those rows when it reports that it cannot read this one.
    pub(super) fn stop_before(&mut self, key: &[u8]) -> bool {
        let (mut asked, later, reversed) = match self {
            Self::Keys(keys) => {
                (keys.keys().map(KeyRange::exact).collect(), KeyRanges::default(), false)
            }
            Self::Ranges { asked, later, reversed, .. } => {
                (asked.clone(), later.clone(), *reversed)
            }
        };
        let mut beyond: KeyRanges = asked.clone();
        if !beyond.pass(key, reversed) {
            return false;
        }
        asked.pass(key, !reversed);
        let later =
            beyond.iter().chain(later.iter()).cloned().chain([KeyRange::exact(key)]).collect();
        *self = Self::Ranges { asked, later, obstacle: Some(key.to_vec()), reversed };
        true
    }

    /// Passes the row that cannot be read and gives its key, once all before it have been passed.
    pub(super) fn skip_obstacle(&mut self) -> Option<Vec<u8>> {
        let Self::Ranges { asked, later, obstacle, reversed } = self else { return None };
        let key = obstacle.take_if(|_| asked.is_empty())?;
        later.pass(&key, *reversed);
        Some(key)
    }

    pub(super) fn write_request(&mut self, out: &mut Vec<u8>) {
        match self {
            Self::Keys(keys) => put_bytes(out, ROWS, keys.row_set()),
            Self::Ranges { asked, later, obstacle, reversed } => {
                if obstacle.is_none() {
                    asked.fill_from(later, ROW_SET_BYTES, *reversed);
                }
                let mut rows = RowSet::default();
                for range in asked.iter() {
                    match range.only_key() {
                        Some(key) => rows.row_keys.push(key.to_vec()),
                        None => rows.row_ranges.push(range.to_proto()),
                    }
                }
                put_bytes(out, ROWS, &rows.encode_to_vec());
                put_number(out, REVERSED, u64::from(*reversed));
            }
        }
    }
}
