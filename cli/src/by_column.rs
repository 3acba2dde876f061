//! A value for each column, in bounded memory.

use std::collections::BTreeMap;

const MOST_NAMES_IN_FAMILY: usize = 2000;
/// The names of all families, with their values, take no more than this.
const MOST_BYTES: usize = 8 << 20;

/// Columns past the limits share their family's one value for the others.
pub struct ByColumn<T> {
    pub families: BTreeMap<String, Family<T>>,
    bytes: usize,
}

pub struct Family<T> {
    pub named: BTreeMap<Vec<u8>, T>,
    pub others: Option<T>,
}

impl<T> Default for ByColumn<T> {
    fn default() -> Self {
        Self { families: BTreeMap::new(), bytes: 0 }
    }
}

impl<T: Default> ByColumn<T> {
    pub fn update(&mut self, family: &str, qualifier: &[u8], change: impl FnOnce(&mut T)) {
        let columns = match self.families.get_mut(family) {
            Some(columns) => columns,
            None => {
                let empty = Family { named: BTreeMap::new(), others: None };
                self.families.entry(family.into()).or_insert(empty)
            }
        };
        if let Some(value) = columns.named.get_mut(qualifier) {
            return change(value);
        }
        let size = qualifier.len() + size_of::<(Vec<u8>, T)>();
        if columns.named.len() == MOST_NAMES_IN_FAMILY || self.bytes + size > MOST_BYTES {
            return change(columns.others.get_or_insert_default());
        }
        self.bytes += size;
        change(columns.named.entry(qualifier.into()).or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted(names: impl Iterator<Item = Vec<u8>> + Clone) -> Family<usize> {
        let mut counts = ByColumn::default();
        names.clone().chain(names).for_each(|name| counts.update("f", &name, |count| *count += 1));
        counts.families.remove("f").unwrap()
    }

    #[test]
    fn many_names_are_counted_together_and_none_is_lost() {
        let family = counted((0..5000_u32).map(|number| number.to_be_bytes().into()));
        assert_eq!((family.named.len(), family.others), (2000, Some(6000)));
        assert!(family.named.values().all(|&count| count == 2));
    }

    #[test]
    fn long_names_are_bounded_in_bytes() {
        let family = counted((0..600).map(|number| format!("{number:16384}").into()));
        assert!(family.named.keys().map(Vec::len).sum::<usize>() <= MOST_BYTES);
        assert_eq!(family.named.len() * 2 + family.others.unwrap(), 1200);
    }
}
