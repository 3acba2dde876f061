//! What the rows show about a table. It keeps no value.

use std::collections::BTreeMap;

use super::key::Keys;
use super::rule::Rule;
use super::values::Values;
use crate::by_column::ByColumn;
use crate::read::Column;
use crate::source;

/// A timestamp further ahead than this is not a clock's error.
const MOST_SKEW_MICROS: i64 = 10 * 60 * 1_000_000;
/// The start of the year 9999, which is how `expires_at` stores "never".
const NEVER_MICROS: i64 = 253_370_764_800_000_000;
const LONGEST_PREFIX: usize = 32;

pub struct Survey {
    now_micros: i64,
    row: u64,
    /// The rows that have a cell which has not expired.
    pub live_rows: RowCount,
    pub keys: Keys,
    pub families: BTreeMap<String, Family>,
    pub columns: ByColumn<Profile>,
}

#[derive(Default)]
pub struct RowCount {
    pub count: u64,
    last_row: u64,
}

#[derive(Default)]
pub struct Family {
    pub rule: Rule,
    pub is_aggregate: bool,
    pub is_sum: bool,
    pub live_rows: RowCount,
    /// Whether its cells have different timestamps within some row.
    pub has_uneven_times: bool,
    row_micros: i64,
}

/// The newest cells of one column, or of several.
#[derive(Clone, Default)]
pub struct Profile {
    pub values: Values,
    pub expired: u64,
    /// The rest of the counts are of live cells.
    pub live: u64,
    pub at_zero: u64,
    pub ahead: u64,
    pub far_ahead: u64,
    pub never_expiring: u64,
    pub with_older_versions: u64,
    pub has_binary_name: bool,
    /// The [`prefix`] that all the names share, which is empty if they share none.
    pub prefix: Option<String>,
}

impl Survey {
    pub fn new(families: BTreeMap<String, Family>, now_micros: i64) -> Self {
        let (live_rows, keys, columns) = Default::default();
        Self { now_micros, row: 0, live_rows, keys, families, columns }
    }

    pub fn start_row(&mut self, key: &[u8]) {
        self.row += 1;
        self.keys.see(key);
    }

    pub fn see(&mut self, column: &Column<'_>) {
        let Some(value) = column.value else { return };
        // A family that was created during the read has no known rule.
        let Some(family) = self.families.get_mut(column.family) else { return };
        let (micros, now) = (column.newest_micros, self.now_micros);
        let is_live = !family.rule.has_expired(micros, now);
        if is_live {
            self.live_rows.add(self.row);
            let is_first = family.live_rows.add(self.row);
            family.has_uneven_times |= !is_first && micros != family.row_micros;
            family.row_micros = micros;
        }
        self.columns.update(column.family, column.qualifier, |profile| {
            profile.values.see(value);
            profile.has_binary_name |= str::from_utf8(column.qualifier).is_err();
            profile.share_prefix(prefix(column.qualifier));
            profile.expired += u64::from(!is_live);
            if is_live {
                profile.live += 1;
                profile.at_zero += u64::from(micros == 0);
                profile.ahead += u64::from(micros > now);
                profile.far_ahead += u64::from(micros > now + MOST_SKEW_MICROS);
                profile.never_expiring += u64::from(micros >= NEVER_MICROS);
                profile.with_older_versions += u64::from(column.stale_cells > 0);
            }
        });
    }
}

impl Family {
    pub fn new(family: &source::Family) -> Self {
        let (rule, is_sum) = (Rule::new(family.rule.as_ref()), family.is_sum);
        Self { rule, is_aggregate: family.is_aggregate, is_sum, ..Self::default() }
    }
}

impl RowCount {
    /// Gives whether the row is new.
    fn add(&mut self, row: u64) -> bool {
        let is_new = std::mem::replace(&mut self.last_row, row) != row;
        self.count += u64::from(is_new);
        is_new
    }
}

impl Profile {
    pub fn merged<'a>(profiles: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for one in profiles {
            all.values.merge(one.values);
            all.expired += one.expired;
            all.live += one.live;
            all.at_zero += one.at_zero;
            all.ahead += one.ahead;
            all.far_ahead += one.far_ahead;
            all.never_expiring += one.never_expiring;
            all.with_older_versions += one.with_older_versions;
            all.has_binary_name |= one.has_binary_name;
        }
        all
    }

    fn share_prefix(&mut self, prefix: &str) {
        let shared = self.prefix.get_or_insert_with(|| prefix.into());
        if shared != prefix {
            shared.clear();
        }
    }
}

/// A name's first word with its separator, as in `chid:`, or nothing.
fn prefix(name: &[u8]) -> &str {
    let letters =
        name.iter().take(LONGEST_PREFIX).take_while(|byte| byte.is_ascii_alphabetic()).count();
    match name[letters..] {
        [b':' | b'#' | b'/' | b'|' | b'_' | b'-' | b'.', _, ..] if letters > 0 => {
            str::from_utf8(&name[..=letters]).unwrap_or_default()
        }
        _ => "",
    }
}
