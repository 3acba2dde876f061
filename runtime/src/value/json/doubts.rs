//! The places in a type where only parsing can tell whether its JSON reads back.
//!
//! serde writes a skipped field that has no default, and a 128-bit integer or a numeric map key
//! inside a tagged, untagged or flattened type, but reads neither. The answer depends on the place
//! and not on the data, so each thread parses once for a place and remembers it.

use std::cell::{Cell, RefCell};

/// More than most programs have. One that is forgotten is only parsed again.
const REMEMBERED: usize = 256;

thread_local! {
    static READABLE: [Cell<Path>; REMEMBERED] = const { [const { Cell::new(Path(0)) }; REMEMBERED] };
}

/// A hash of the way from a type to a place in it: fields, variants and tags.
#[derive(Clone, Copy, PartialEq)]
pub struct Path(u64);

impl Path {
    pub fn of<T>() -> Self {
        Self(1).named(std::any::type_name::<T>())
    }

    #[inline]
    pub fn then(self, step: usize) -> Self {
        let product = u128::from(self.0 ^ step as u64) * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
    }

    /// A static name is known by its address, which is faster than reading it.
    #[inline]
    pub fn named(self, name: &'static str) -> Self {
        self.then(name.as_ptr() as usize).then(name.len())
    }

    pub fn spelled(self, text: &str) -> Self {
        text.bytes().fold(self.then(text.len()), |path, byte| path.then(byte.into()))
    }

    fn slot(self) -> usize {
        self.0 as usize % REMEMBERED
    }
}

/// The doubtful places in one value that are not yet known to read back.
#[derive(Default)]
pub struct Doubts(RefCell<Vec<Path>>);

impl Doubts {
    pub fn add(&self, place: Path) {
        if READABLE.with(|readable| readable[place.slot()].get() != place) {
            self.0.borrow_mut().push(place);
        }
    }

    /// Whether the value reads back. It asks `parses` only if there is a doubt.
    pub fn settle(self, parses: impl FnOnce() -> bool) -> bool {
        let places = self.0.into_inner();
        if !places.is_empty() && !parses() {
            return false;
        }
        READABLE.with(|readable| {
            places.into_iter().for_each(|place| readable[place.slot()].set(place))
        });
        true
    }
}
