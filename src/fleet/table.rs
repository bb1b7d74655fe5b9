//! A copy-on-write collection of one kind of object.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

pub trait Keyed {
    fn key(&self) -> &str;
}

#[derive(Clone, Debug)]
pub enum Change<T> {
    /// The whole collection, which replaces the old one at once so that no view is ever half empty. Its items are
    /// where a table will keep them, or a long list would be held twice.
    Listed(Vec<Arc<T>>),
    Put(T),
    Gone(T),
}

impl<T> Change<T> {
    pub fn listed(items: impl IntoIterator<Item = T>) -> Self {
        Self::Listed(items.into_iter().map(Arc::new).collect())
    }

    pub fn edit_each(&mut self, mut edit: impl FnMut(&mut T))
    where
        T: Clone,
    {
        match self {
            Self::Listed(all) => all.iter_mut().map(Arc::make_mut).for_each(edit),
            Self::Put(item) | Self::Gone(item) => edit(item),
        }
    }
}

/// A clone shares all with its original, and a change copies only the way to one row.
pub struct Table<T>(OrdMap<Row<T>, Address>);

/// It tells one version of an object from the next, at no cost of comparing them.
type Address = usize;

/// An object that is ordered by its own key, of which a map would hold a second copy.
struct Row<T>(Arc<T>);

/// One object as it was, and as it is.
pub struct Difference<T> {
    pub before: Option<T>,
    pub after: Option<T>,
}

impl<T> Difference<T> {
    pub fn versions(&self) -> impl Iterator<Item = &T> {
        self.before.iter().chain(&self.after)
    }
}

impl<T> Clone for Row<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: Keyed> Borrow<str> for Row<T> {
    fn borrow(&self) -> &str {
        self.0.key()
    }
}

impl<T: Keyed> Ord for Row<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.key().cmp(other.0.key())
    }
}

impl<T: Keyed> PartialOrd for Row<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Keyed> PartialEq for Row<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.key() == other.0.key()
    }
}

impl<T: Keyed> Eq for Row<T> {}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(OrdMap::new())
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} rows", self.0.len())
    }
}

impl<T: Keyed> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut table = Self::default();
        for item in items {
            table.put(Arc::new(item));
        }
        table
    }
}

impl<T: Keyed> Table<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.get_shared(key).map(Arc::as_ref)
    }

    pub fn get_shared(&self, key: &str) -> Option<&Arc<T>> {
        self.0.get_key_value(key).map(|(row, _)| &row.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        self.0.iter().map(|(row, _)| &*row.0)
    }

    /// The same, for whoever keeps them.
    pub fn shared(&self) -> impl Iterator<Item = &Arc<T>> {
        self.0.keys().map(|row| &row.0)
    }

    pub fn starting_with<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a T> {
        let onward = self
            .0
            .range::<_, str>((Bound::Included(prefix), Bound::Unbounded));
        let items = onward.map(|(row, _)| &*row.0);
        items.take_while(move |item| item.key().starts_with(prefix))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether neither table has changed since one was cloned from the other.
    pub fn same_as(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }

    /// If this one was cloned from `earlier`, the time that this takes follows the number of changes.
    pub fn differences<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = Difference<&'a Arc<T>>> {
        earlier.0.diff(&self.0).map(|item| {
            let (before, after) = match item {
                DiffItem::Add(new, _) => (None, Some(new)),
                DiffItem::Update { old, new } => (Some(old.0), Some(new.0)),
                DiffItem::Remove(old, _) => (Some(old), None),
            };
            Difference {
                before: before.map(|row| &row.0),
                after: after.map(|row| &row.0),
            }
        })
    }

    pub fn put(&mut self, item: Arc<T>) {
        let address = Arc::as_ptr(&item).addr();
        self.0.insert(Row(item), address);
    }

    pub fn from_list(mut all: Vec<Arc<T>>) -> Self {
        let mut table = Self::default();
        // A table is densest when it is filled in the order of its keys.
        all.sort_unstable_by(|a, b| a.key().cmp(b.key()));
        for item in all {
            table.put(item);
        }
        table
    }

    pub fn apply(&mut self, change: Change<T>) {
        match change {
            Change::Listed(all) => *self = Self::from_list(all),
            Change::Put(item) => self.put(Arc::new(item)),
            Change::Gone(item) => drop(self.0.remove(item.key())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    impl Keyed for (String, usize) {
        fn key(&self) -> &str {
            &self.0
        }
    }

    proptest! {
        #[test]
        fn the_differences_lead_from_a_clone_to_the_table(
            size in 0..600_usize,
            changes in prop::collection::vec((0..700_usize, any::<bool>()), 0..60),
        ) {
            let earlier: Table<_> = (0..size).map(|key| (key.to_string(), 0)).collect();
            let mut table = earlier.clone();
            for (version, (key, is_put)) in changes.iter().enumerate() {
                let item = (key.to_string(), version + 1);
                table.apply(if *is_put { Change::Put(item) } else { Change::Gone(item) });
            }

            let mut replayed: BTreeMap<_, _> = earlier.iter().cloned().collect();
            prop_assert!(table.differences(&earlier).count() <= changes.len());
            for Difference { before, after } in table.differences(&earlier) {
                if let Some(before) = before {
                    prop_assert_eq!(replayed.remove(&before.0), Some(before.1));
                }
                replayed.extend(after.map(|after| (after.0.clone(), after.1)));
            }
            prop_assert_eq!(replayed, table.iter().cloned().collect::<BTreeMap<_, _>>());
        }
    }
}
