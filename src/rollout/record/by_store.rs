//! One item for each store.

use std::ops::Deref;
use std::slice;

use crate::fleet::text;
use crate::rollout::spec::StoreId;

/// Something that is about one store.
pub trait OfStore {
    fn store(&self) -> &StoreId;
}

/// The items are in natural name order, so two such lists of the same stores can be walked side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct ByStore<T>(Vec<T>);

impl<T: OfStore> ByStore<T> {
    /// Where a store stands in the order, as for a cursor.
    pub fn position(&self, store: &str) -> Option<usize> {
        let found = self
            .0
            .binary_search_by(|item| text::natural(item.store(), store));
        found.ok()
    }

    pub fn find(&self, store: &str) -> Option<&T> {
        self.0.get(self.position(store)?)
    }

    pub fn find_mut(&mut self, store: &str) -> Option<&mut T> {
        let position = self.position(store)?;
        self.0.get_mut(position)
    }

    pub fn has(&self, store: &str) -> bool {
        self.position(store).is_some()
    }

    pub fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.0.iter_mut()
    }

    /// The stores for which `wanted` holds.
    pub fn names(&self, wanted: impl Fn(&T) -> bool) -> Vec<StoreId> {
        let items = self.0.iter().filter(|item| wanted(item));
        items.map(|item| item.store().clone()).collect()
    }

    pub fn count(&self, wanted: impl Fn(&T) -> bool) -> usize {
        self.0.iter().filter(|item| wanted(item)).count()
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }

    /// None of the stores may be here already.
    pub fn add(&mut self, items: Vec<T>) {
        if items.is_empty() {
            return;
        }
        self.0.extend(items);
        self.0.sort_by(|a, b| text::natural(a.store(), b.store()));
    }

    /// The items must be in order already, as they are when they were made from another such list.
    pub fn in_order(items: Vec<T>) -> Self {
        Self(items)
    }
}

impl<T> Default for ByStore<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for ByStore<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T> IntoIterator for &'a ByStore<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut ByStore<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}
