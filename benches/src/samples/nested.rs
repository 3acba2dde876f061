//! The twelve columns of [`Headline`](super::Headline), in groups.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bigtable_entity::{BigtableColumns, BigtableEntity};
use bigtable_rs::bigtable::RowCell;
use seq_macro::seq;

use super::values::Manual;
use super::{CELL_MICROS, Sample, text_id};

macro_rules! group {
    ($name:ident of $type:ty = $size:literal: $($field:ident)*) => {
        #[derive(BigtableColumns, Debug, PartialEq)]
        struct $name {
            $($field: $type,)*
        }

        impl $name {
            fn new(number: u64) -> Self {
                Self { $($field: Manual::sample(number, $size),)* }
            }

            fn write_cells(&self, cell: &mut impl FnMut(&str, Vec<u8>)) {
                $(cell(stringify!($field), self.$field.write());)*
            }

            fn from_cells(cells: &mut impl Iterator<Item = RowCell>) -> Option<Self> {
                Some(Self { $($field: Manual::read(cells.next()?.value)?,)* })
            }
        }
    };
}

seq!(N in 0..6 {
    group!(Counts of i64 = 8: #(count_~N)*);
    group!(Texts of String = 24: #(text_~N)*);
});

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "grouping", family = "f")]
#[latest_only]
pub struct Grouped {
    #[row_key]
    id: String,
    #[bigtable(flatten)]
    counts: Counts,
    #[bigtable(flatten)]
    texts: Texts,
}

impl Sample for Grouped {
    keyed_by_text!();
    const TABLE: &str = "grouping";

    fn new(number: u64) -> Self {
        Self { id: text_id(number), counts: Counts::new(number), texts: Texts::new(number) }
    }

    fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
        self.counts.write_cells(&mut cell);
        self.texts.write_cells(&mut cell);
    }

    fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self> {
        let cells = &mut cells.into_iter();
        Some(Self {
            id: Manual::read(key)?,
            counts: Counts::from_cells(cells)?,
            texts: Texts::from_cells(cells)?,
        })
    }
}

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "expiring", family = "f")]
#[latest_only]
pub struct Expiring {
    #[row_key]
    id: String,
    #[bigtable(flatten)]
    counts: Counts,
    #[bigtable(flatten)]
    texts: Texts,
    #[bigtable(expires_at)]
    deadline: SystemTime,
}

impl Expiring {
    fn at(micros: i64, Grouped { id, counts, texts }: Grouped) -> Self {
        Self { id, counts, texts, deadline: UNIX_EPOCH + Duration::from_micros(micros as u64) }
    }
}

impl Sample for Expiring {
    keyed_by_text!();
    const TABLE: &str = "expiring";
    const MAX_AGE_MICROS: Option<i64> = Some(0);

    fn new(number: u64) -> Self {
        Self::at(CELL_MICROS, Grouped::new(number))
    }

    fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
        self.counts.write_cells(&mut cell);
        self.texts.write_cells(&mut cell);
    }

    fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self> {
        Some(Self::at(cells.first()?.timestamp_micros, Grouped::from_cells(key, cells)?))
    }
}
