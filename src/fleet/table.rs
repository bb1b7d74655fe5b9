//! A copy-on-write collection of one kind of object.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

pub trait Keyed {
    fn key(&self) -> &str;
}

#[derive(Clone, Debug)]
pub enum Change<T> {
    /// The whole collection, which replaces the old one at once so that no view is ever half empty.
    Listed(Vec<T>),
    Put(T),
    Gone(T),
}

impl<T> Change<T> {
    pub fn items_mut(&mut self) -> &mut [T] {
        match self {
            Self::Listed(all) => all,
            Self::Put(item) | Self::Gone(item) => std::slice::from_mut(item),
        }
    }
}

#[derive(Debug)]
pub struct Table<T>(Arc<BTreeSet<Row<T>>>);

/// An object that is ordered by its own key, of which a map would hold a second copy.
#[derive(Debug)]
struct Row<T>(Arc<T>);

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
        Self(Arc::clone(&self.0))
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Keyed> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Arc::new(
            items.into_iter().map(|item| Row(Arc::new(item))).collect(),
        ))
    }
}

impl<T: Keyed> Table<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.get(key).map(|row| &*row.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        self.0.iter().map(|row| &*row.0)
    }

    /// The same, for whoever keeps them.
    pub fn shared(&self) -> impl Iterator<Item = &Arc<T>> {
        self.0.iter().map(|row| &row.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether neither table has changed since one was cloned from the other.
    pub fn same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn apply(&mut self, change: Change<T>) {
        match change {
            Change::Listed(all) => *self = all.into_iter().collect(),
            Change::Put(item) => {
                Arc::make_mut(&mut self.0).replace(Row(Arc::new(item)));
            }
            Change::Gone(item) => {
                Arc::make_mut(&mut self.0).remove(item.key());
            }
        }
    }
}
