//! A copy-on-write collection of one kind of object.

use std::collections::BTreeMap;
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
pub struct Table<T>(Arc<BTreeMap<Arc<str>, Arc<T>>>);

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
            items
                .into_iter()
                .map(|item| (item.key().into(), Arc::new(item)))
                .collect(),
        ))
    }
}

impl<T: Keyed> Table<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.get(key).map(Arc::as_ref)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        self.0.values().map(Arc::as_ref)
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
                Arc::make_mut(&mut self.0).insert(item.key().into(), Arc::new(item));
            }
            Change::Gone(item) => {
                Arc::make_mut(&mut self.0).remove(item.key());
            }
        }
    }
}
