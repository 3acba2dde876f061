//! The entities that are measured, each with the mapping that its user would write by hand.

use std::collections::BTreeMap;
use std::fmt::Debug;

use bigtable_entity::{BigtableEntity, Key};
use bigtable_rs::bigtable::RowCell;
use seq_macro::seq;

pub use keys::{Object, Reading};
pub use nested::{Expiring, Grouped};
use values::{CheckedLines, Manual, OrderLine};

pub const FAMILY: &str = "f";
/// The timestamp of every replayed cell: a day in 2090, so that none has expired.
pub const CELL_MICROS: i64 = 3_800_000_000_000_000;

pub trait Sample: BigtableEntity + Debug + PartialEq + Sync {
    type Id: Key<Self> + Copy + Send + Sync;
    const TABLE: &str;
    /// Whether the entity owns its family, and so clears it with one mutation.
    const IS_MAP: bool = false;
    /// Older cells count as gone.
    const MAX_AGE_MICROS: Option<i64> = None;

    fn id(number: u64) -> Self::Id;
    fn new(number: u64) -> Self;
    /// The key of `id(number)`, without leaking the id.
    fn nth_key(number: u64) -> Vec<u8> {
        Self::key_of(Self::id(number))
    }

    fn key_of(id: Self::Id) -> Vec<u8>;
    fn own_key(&self) -> Vec<u8>;
    /// In the order of their names.
    fn write_cells(&self, cell: impl FnMut(&str, Vec<u8>));
    fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self>;
}

fn text_id(number: u64) -> String {
    format!("row-{number:010}")
}

/// The items of a `Sample` whose key is its field `id`.
macro_rules! keyed_by_text {
    () => {
        type Id = &'static str;

        fn id(number: u64) -> Self::Id {
            text_id(number).leak()
        }

        fn nth_key(number: u64) -> Vec<u8> {
            text_id(number).into()
        }

        fn key_of(id: Self::Id) -> Vec<u8> {
            id.into()
        }

        fn own_key(&self) -> Vec<u8> {
            self.id.write()
        }
    };
}

mod keys;
mod nested;
mod values;

macro_rules! sample {
    (
        $(#[$rule:meta])* $name:ident in $table:literal $(for $age:literal micros)?:
        $($(#[$attribute:meta])* $field:ident: $type:ty = $size:expr,)*
    ) => {
        #[derive(BigtableEntity, Debug, PartialEq)]
        #[bigtable(table = $table, family = "f")]
        #[latest_only]
        $(#[$rule])*
        pub struct $name {
            #[row_key]
            id: String,
            $($(#[$attribute])* pub $field: $type,)*
        }

        impl Sample for $name {
            keyed_by_text!();
            const TABLE: &str = $table;
            $(const MAX_AGE_MICROS: Option<i64> = Some($age);)?

            fn new(number: u64) -> Self {
                Self { id: text_id(number), $($field: Manual::sample(number, $size),)* }
            }

            fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
                $(cell(stringify!($field), self.$field.write());)*
            }

            fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self> {
                let mut cells = cells.into_iter();
                Some(Self { id: Manual::read(key)?, $($field: Manual::read(cells.next()?.value)?,)* })
            }
        }
    };
}

seq!(N in 0..6 {
    sample!(Headline in "headline": #(count_~N: i64 = 8,)* #(text_~N: String = 24,)*);
    sample!(
        #[bigtable(gc(max_age = "1h"))] Aging in "aging" for 3_600_000_000 micros:
        #(count_~N: i64 = 8,)* #(text_~N: String = 24,)*
    );
});
seq!(N in 100..300 {
    sample!(Wide in "wide": #(field_~N: i64 = 8,)*);
});
seq!(N in 10..22 {
    sample!(Kibibytes in "kibibytes": #(text_~N: String = 1 << 10,)*);
});
sample!(Narrow in "narrow": count: i64 = 8,);
sample!(Mebibyte in "mebibyte": text: String = 1 << 20,);
sample!(Order in "orders": #[bigtable(codec = Json)] lines: Vec<OrderLine> = 10,);
sample!(CheckedOrder in "checked": #[bigtable(codec = Json)] lines: CheckedLines = 10,);
sample!(WithToken in "revised": revision: String = 16, text: String = 24,);

macro_rules! map_sample {
    ($name:ident in $table:literal: $entries:literal entries) => {
        #[derive(BigtableEntity, Debug, PartialEq)]
        #[bigtable(table = $table)]
        pub struct $name {
            #[row_key]
            id: String,
            #[bigtable(family = "f", columns)]
            pub values: BTreeMap<String, i64>,
        }

        impl Sample for $name {
            keyed_by_text!();
            const TABLE: &str = $table;
            const IS_MAP: bool = true;

            fn new(number: u64) -> Self {
                let entry = |at| (format!("feature_{at}"), Manual::sample(number + at, 8));
                Self { id: text_id(number), values: (0..$entries).map(entry).collect() }
            }

            fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
                self.values.iter().for_each(|(name, value)| cell(name, value.write()));
            }

            fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self> {
                let entry =
                    |cell: RowCell| Manual::read(cell.qualifier).zip(Manual::read(cell.value));
                let values = cells.into_iter().map(entry).collect::<Option<_>>()?;
                Some(Self { id: Manual::read(key)?, values })
            }
        }
    };
}

map_sample!(Features in "features": 50 entries);
map_sample!(FewFeatures in "few-features": 3 entries);
