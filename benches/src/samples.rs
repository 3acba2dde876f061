//! The entities that are measured, each with the mapping that its user would write by hand.

use std::collections::BTreeMap;
use std::fmt::Debug;

use bigtable_entity::{BigtableEntity, Key, Saveable};
use bigtable_rs::bigtable::RowCell;
use seq_macro::seq;
use serde::{Deserialize, Serialize};

pub const FAMILY: &str = "f";

pub trait Sample: BigtableEntity + Saveable + Debug + PartialEq + Sync {
    type Id: Key<Self> + Clone + Send + Sync;
    const TABLE: &str;
    /// Whether the entity owns its family, and so clears it with one mutation.
    const IS_MAP: bool = false;

    fn id(number: u64) -> Self::Id;
    fn new(number: u64) -> Self;

    fn row_key(id: &Self::Id) -> Vec<u8>;
    fn own_key(&self) -> Vec<u8>;
    fn write_cells(&self, cell: impl FnMut(&str, Vec<u8>));
    fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self>;
}

/// The hand-written form of one field.
trait Manual: Sized {
    fn sample(number: u64, size: usize) -> Self;
    fn write(&self) -> Vec<u8>;
    fn read(cell: Vec<u8>) -> Option<Self>;
}

impl Manual for i64 {
    fn sample(number: u64, _: usize) -> Self {
        number.wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64
    }

    fn write(&self) -> Vec<u8> {
        self.to_be_bytes().into()
    }

    fn read(cell: Vec<u8>) -> Option<Self> {
        Some(Self::from_be_bytes(cell[..].try_into().ok()?))
    }
}

impl Manual for String {
    fn sample(number: u64, size: usize) -> Self {
        let digits = number.to_string();
        "x".repeat(size - digits.len()) + &digits
    }

    fn write(&self) -> Vec<u8> {
        self.as_bytes().into()
    }

    fn read(cell: Vec<u8>) -> Option<Self> {
        Self::from_utf8(cell).ok()
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OrderLine {
    product: String,
    quantity: u32,
    price: f64,
    gift: Option<bool>,
}

impl Manual for Vec<OrderLine> {
    fn sample(number: u64, size: usize) -> Self {
        let line = |line| OrderLine {
            product: Manual::sample(number, 16),
            quantity: line as u32,
            price: line as f64 + 0.99,
            gift: (line % 2 == 0).then_some(true),
        };
        (0..size).map(line).collect()
    }

    fn write(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("the lines are valid JSON")
    }

    fn read(cell: Vec<u8>) -> Option<Self> {
        serde_json::from_slice(&cell).ok()
    }
}

/// The items of a `Sample` whose key is its field `id`.
macro_rules! keyed_by_text {
    () => {
        type Id = String;

        fn id(number: u64) -> String {
            format!("row-{number:010}")
        }

        fn row_key(id: &String) -> Vec<u8> {
            id.write()
        }

        fn own_key(&self) -> Vec<u8> {
            self.id.write()
        }
    };
}

macro_rules! sample {
    ($name:ident in $table:literal: $($(#[$attribute:meta])* $field:ident: $type:ty = $size:expr,)*) => {
        #[derive(BigtableEntity, Debug, PartialEq)]
        #[bigtable(table = $table, family = "f")]
        #[latest_only]
        pub struct $name {
            #[row_key]
            id: String,
            $($(#[$attribute])* pub $field: $type,)*
        }

        impl Sample for $name {
            keyed_by_text!();
            const TABLE: &str = $table;

            fn new(number: u64) -> Self {
                Self { id: Self::id(number), $($field: Manual::sample(number, $size),)* }
            }

            fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
                $(cell(stringify!($field), self.$field.write());)*
            }

            fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self> {
                $(let mut $field = None;)*
                for cell in cells {
                    match str::from_utf8(&cell.qualifier).ok()? {
                        $(stringify!($field) => $field = Manual::read(cell.value),)*
                        _ => {}
                    }
                }
                Some(Self { id: Manual::read(key)?, $($field: $field?,)* })
            }
        }
    };
}

seq!(N in 0..6 {
    sample!(Headline in "headline": #(count_~N: i64 = 8,)* #(text_~N: String = 24,)*);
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

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "features")]
pub struct Features {
    #[row_key]
    id: String,
    #[bigtable(family = "f", columns)]
    values: BTreeMap<String, i64>,
}

impl Sample for Features {
    keyed_by_text!();
    const TABLE: &str = "features";
    const IS_MAP: bool = true;

    fn new(number: u64) -> Self {
        let entry = |at| (format!("feature_{at}"), Manual::sample(number + at, 8));
        Self { id: Self::id(number), values: (0..50).map(entry).collect() }
    }

    fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
        self.values.iter().for_each(|(name, value)| cell(name, value.write()));
    }

    fn from_cells(key: Vec<u8>, cells: Vec<RowCell>) -> Option<Self> {
        let entry = |cell: RowCell| Manual::read(cell.qualifier).zip(Manual::read(cell.value));
        let values = cells.into_iter().map(entry).collect::<Option<_>>()?;
        Some(Self { id: Manual::read(key)?, values })
    }
}

#[derive(BigtableEntity, Debug, PartialEq)]
#[bigtable(table = "readings", family = "f", key = "reading#{tenant}#{device}#{sequence}")]
pub struct Reading {
    #[row_key]
    tenant: String,
    #[row_key]
    device: u32,
    #[row_key]
    sequence: u64,
    #[latest_only]
    value: i64,
}

fn reading_key(tenant: &str, device: u32, sequence: u64) -> Vec<u8> {
    format!("reading#{tenant}#{device:010}#{sequence:020}").into()
}

impl Sample for Reading {
    type Id = (String, u32, u64);
    const TABLE: &str = "readings";

    fn id(number: u64) -> Self::Id {
        ("acme".into(), (number / 100) as u32, 1_700_000_000_000 + number)
    }

    fn new(number: u64) -> Self {
        let (tenant, device, sequence) = Self::id(number);
        Self { tenant, device, sequence, value: Manual::sample(number, 8) }
    }

    fn row_key((tenant, device, sequence): &Self::Id) -> Vec<u8> {
        reading_key(tenant, *device, *sequence)
    }

    fn own_key(&self) -> Vec<u8> {
        reading_key(&self.tenant, self.device, self.sequence)
    }

    fn write_cells(&self, mut cell: impl FnMut(&str, Vec<u8>)) {
        cell("value", self.value.write());
    }

    fn from_cells(key: Vec<u8>, mut cells: Vec<RowCell>) -> Option<Self> {
        let mut parts = str::from_utf8(&key).ok()?.strip_prefix("reading#")?.split('#');
        Some(Self {
            tenant: parts.next()?.into(),
            device: parts.next()?.parse().ok()?,
            sequence: parts.next()?.parse().ok()?,
            value: Manual::read(cells.pop()?.value)?,
        })
    }
}
