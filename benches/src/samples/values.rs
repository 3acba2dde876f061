//! The values of fields.

use serde::{Deserialize, Serialize};

/// The hand-written form of one field.
pub trait Manual: Sized {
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

/// serde may not read back what it writes for a skipped field, so a save parses it once more.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedLines {
    lines: Vec<OrderLine>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

impl Manual for CheckedLines {
    fn sample(number: u64, size: usize) -> Self {
        Self { lines: Manual::sample(number, size), note: None }
    }

    fn write(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("the lines are valid JSON")
    }

    fn read(cell: Vec<u8>) -> Option<Self> {
        serde_json::from_slice(&cell).ok()
    }
}
