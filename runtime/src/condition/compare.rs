//! Turns a comparison with a value into a test of the bytes in a cell.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Test;
use crate::byte_set::ByteSet;
use crate::row::CellCodec;
use crate::schema::{Column, Presence, Schema};
use crate::value::{NONE_SPELLINGS, Order};
use crate::{Error, Result};

/// The first byte of a negative number is this or higher.
const SIGN: u8 = 0x80;

/// A field with one column.
pub(crate) struct Subject<T> {
    pub schema: &'static Schema,
    pub column: &'static Column,
    pub codec: CellCodec<T>,
}

impl<T: 'static> Subject<T> {
    pub fn equal_to(&self, value: &T) -> Result<Test> {
        let (codec, stored) = (self.codec, self.bytes_of(value)?);
        let is_value = |loaded: &T| is_same(&codec, loaded, value);
        let if_missing = codec.missing.map_or(Some(false), |missing| is_value(&missing()));
        let if_missing = if_missing.ok_or_else(|| self.column.cannot_compare())?;
        let test = match stored {
            Some(stored) if !codec.has_one_spelling => {
                // Decoding it again spares the value from being `Sync`.
                let accepts =
                    move |bytes: &[u8]| match ((codec.decode)(bytes), (codec.decode)(&stored)) {
                        (Ok(loaded), Ok(value)) => is_same(&codec, &loaded, &value),
                        _ => Some(false),
                    };
                Test::Decoded { place: self.column.into(), accepts: Arc::new(accepts), if_missing }
            }
            Some(stored) => {
                let spellings = other_spelling(&stored).into_iter().chain([stored]);
                let equal = spellings.filter(|bytes| {
                    (codec.decode)(bytes).is_ok_and(|loaded| is_value(&loaded) == Some(true))
                });
                Test::bytes(
                    self.column.into(),
                    equal.map(|bytes| ByteSet::exactly(&bytes)).collect(),
                    if_missing,
                )
            }
            None => Test::bytes(self.column.into(), self.spellings_of_none(), if_missing),
        };
        Ok(self.within_its_group(test))
    }

    /// The loaded value compares with `value` in one of these ways.
    pub fn ordered(&self, value: &T, ways: &[Ordering]) -> Result<Test> {
        let order = self.codec.order.ok_or_else(|| {
            Error::invalid(format!(
                "the codec of {} does not store values in their order",
                self.column
            ))
        })?;
        let Some(bound) = self.bytes_of(value)? else { return Ok(Test::constant(false)) };
        let below = match (order, bound.first()) {
            (Order::Bytes, _) => ByteSet::between(&[], &bound),
            (Order::Signed, Some(SIGN..)) => ByteSet::between(&[SIGN], &bound),
            (Order::Signed, _) => ByteSet::starting_at(&[SIGN]).or(ByteSet::between(&[], &bound)),
        };
        let at = ByteSet::exactly(&bound);
        let above = below.clone().or(at.clone()).complement();
        // A time that is finer than its stored form lies just after that form.
        let is_rounded = (self.codec.decode)(&bound)
            .is_ok_and(|stored| is_same(&self.codec, &stored, value) == Some(false));
        let at_compares = if is_rounded { Ordering::Less } else { Ordering::Equal };
        let sets = [(Ordering::Less, below), (at_compares, at), (Ordering::Greater, above)];
        self.among(
            sets.into_iter().filter(|(way, _)| ways.contains(way)).map(|(_, set)| set).collect(),
        )
    }

    pub fn starting_with(&self, prefix: &[u8]) -> Result<Test> {
        self.among(ByteSet::with_prefix(prefix))
    }

    pub fn missing(&self) -> Test {
        Test::bytes(self.column.into(), self.spellings_of_none(), true)
    }

    /// The loaded value is not `None`, and would be stored as one of these.
    fn among(&self, accepted: ByteSet) -> Result<Test> {
        let default = self.codec.missing.map(|missing| self.bytes_of(&missing())).transpose()?;
        let if_missing = default.flatten().is_some_and(|bytes| accepted.contains(&bytes));
        let accepted = accepted.without(self.spellings_of_none());
        Ok(self.within_its_group(Test::bytes(self.column.into(), accepted, if_missing)))
    }

    fn spellings_of_none(&self) -> ByteSet {
        let is_none = |bytes: &&[u8]| {
            self.codec.presence == Presence::Optional
                && (self.codec.decode)(bytes)
                    .is_ok_and(|loaded| self.codec.bytes_of(&loaded) == Ok(None))
        };
        NONE_SPELLINGS.into_iter().filter(is_none).map(ByteSet::exactly).collect()
    }

    /// A field has its default only while the `Option` of its group is `Some`.
    fn within_its_group(&self, test: Test) -> Test {
        match self.schema.optional_groups_of(self.column.index).next_back() {
            Some((_, group)) if self.codec.presence == Presence::Defaulted => {
                Test::all([test, Test::exists(self.schema, group)])
            }
            _ => test,
        }
    }

    fn bytes_of(&self, value: &T) -> Result<Option<Vec<u8>>> {
        self.codec.bytes_of(value).map_err(|error| self.column.cannot_store(&error))
    }
}

/// By `==`, or for a type that has none, by what each is stored as, if that tells.
fn is_same<T>(codec: &CellCodec<T>, a: &T, b: &T) -> Option<bool> {
    if let Some(equal) = codec.equal {
        return Some(equal(a, b));
    }
    match (codec.bytes_of(a), codec.bytes_of(b)) {
        (Ok(Some(a)), Ok(Some(b))) => (codec.same)(&a, &b),
        (a, b) => Some(a == b),
    }
}

/// Other bytes that may load as an equal value: HBase's `true`, and a float's other zero.
fn other_spelling(stored: &[u8]) -> Option<Vec<u8>> {
    match stored {
        [1] => Some(vec![0xff]),
        [first @ (0 | SIGN), rest @ ..] if matches!(rest, [0, 0, 0] | [0, 0, 0, 0, 0, 0, 0]) => {
            Some([&[first ^ SIGN], rest].concat())
        }
        _ => None,
    }
}
