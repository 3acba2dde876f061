//! Turns the stale cells that were read into conditional deletes.
//!
//! A writer may replace a column after it was read, and with a slow clock its new cell is older
//! than the one that was seen. So a delete depends on a cell that it spares still being there.

use bigtable_entity_client::proto::mutation::{self, DeleteFromColumn};
use bigtable_entity_client::proto::row_filter::Filter;
use bigtable_entity_client::proto::{Mutation, RowFilter, TimestampRange};
use prost::Message;

use crate::filter;
use crate::read::Column;

/// Bigtable's limit of 20,480 bytes for a filter, less room for what joins its tests.
const MOST_TEST_BYTES: usize = 20_400;
/// What it costs to list one test in an interleave.
const LISTING_BYTES: usize = 4;
/// Keeps each request short, since it locks the row.
const MOST_COLUMNS: usize = 100;

/// The stale cells of one column.
#[derive(Clone)]
pub struct Cut {
    /// Gives one cell if the column has one that `delete` spares.
    test: RowFilter,
    delete: Mutation,
    pub cells: u64,
}

impl Cut {
    fn new(column: Column<'_>) -> Option<Self> {
        let Column { family, qualifier, newest_micros, oldest_micros, .. } = column;
        // This also rules out an end of 0, which would delete every cell.
        if !(0..newest_micros).contains(&oldest_micros) {
            return None;
        }
        let time_range = Some(TimestampRange {
            start_timestamp_micros: oldest_micros,
            end_timestamp_micros: newest_micros,
        });
        let (family_name, column_qualifier) = (family.into(), qualifier.into());
        let delete = DeleteFromColumn { family_name, column_qualifier, time_range };
        let one_cell = filter::of(Filter::CellsPerRowLimitFilter(1));
        Some(Self {
            test: filter::chain([
                filter::column(family, qualifier),
                filter::since(newest_micros),
                one_cell,
            ]),
            delete: Mutation { mutation: Some(mutation::Mutation::DeleteFromColumn(delete)) },
            cells: column.stale_cells,
        })
    }
}

#[derive(Default)]
pub struct Plan {
    /// Each fits in one request.
    pub batches: Vec<Vec<Cut>>,
    /// Stale cells in columns whose names do not fit in a filter.
    pub unreachable_cells: u64,
}

impl Plan {
    pub fn new<'a>(columns: impl Iterator<Item = Column<'a>>) -> Self {
        let (mut plan, mut room) = (Self::default(), 0);
        for cut in columns.filter_map(Cut::new) {
            let size = cut.test.encoded_len() + LISTING_BYTES;
            match plan.batches.last_mut() {
                _ if size > MOST_TEST_BYTES => plan.unreachable_cells += cut.cells,
                Some(batch) if size <= room && batch.len() < MOST_COLUMNS => {
                    batch.push(cut);
                    room -= size;
                }
                _ => {
                    plan.batches.push(vec![cut]);
                    room = MOST_TEST_BYTES - size;
                }
            }
        }
        plan
    }
}

/// Holds when every test gives its cell: only then is one left after skipping all but one.
pub fn predicate(cuts: &[Cut]) -> RowFilter {
    let tests = filter::interleave(cuts.iter().map(|cut| cut.test.clone()));
    let skip = (cuts.len() > 1).then(|| Filter::CellsPerRowOffsetFilter(cuts.len() as i32 - 1));
    filter::chain([tests].into_iter().chain(skip.map(filter::of)))
}

pub fn deletes(cuts: &[Cut]) -> Vec<Mutation> {
    cuts.iter().map(|cut| cut.delete.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stale(qualifier: &[u8]) -> Column<'_> {
        Column { oldest_micros: 0, stale_cells: 2, ..Column::of("f", qualifier, 5000, b"") }
    }

    #[test]
    fn an_only_cell_is_never_planned_even_at_timestamp_zero() {
        let lone = [0, 5000].map(|micros| Column::of("f", b"c", micros, b""));
        let repeated = Column { stale_cells: 1, ..lone[0] };
        assert!(Plan::new(lone.into_iter().chain([repeated])).batches.is_empty());
    }

    #[test]
    fn a_delete_ends_before_the_cell_that_it_depends_on() {
        let plan = Plan::new([stale(b"c")].into_iter());
        let Some(mutation::Mutation::DeleteFromColumn(delete)) =
            deletes(&plan.batches[0]).remove(0).mutation
        else {
            panic!("not a delete");
        };
        let range = TimestampRange { start_timestamp_micros: 0, end_timestamp_micros: 5000 };
        assert_eq!(delete.time_range, Some(range));
        let Some(Filter::Chain(test)) = predicate(&plan.batches[0]).filter else {
            panic!("no chain")
        };
        assert!(test.filters.contains(&filter::since(5000)));
    }

    #[test]
    fn every_column_is_planned_and_every_predicate_fits() {
        for length in [0, 1, 70, 90, 1000, 8192, 8193, 16_384] {
            let name = vec![b'n'; length];
            let plan = Plan::new(std::iter::repeat_n(stale(&name), 250));
            assert_eq!(plan.batches.iter().map(Vec::len).sum::<usize>(), 250);
            assert!(plan.batches.iter().all(|cuts| predicate(cuts).encoded_len() <= 20_480));
        }
    }

    #[test]
    fn a_name_that_no_filter_can_hold_is_counted() {
        let plan = Plan::new([stale(&[0; 16_384])].into_iter());
        assert_eq!((plan.batches.len(), plan.unreachable_cells), (0, 2));
    }
}
