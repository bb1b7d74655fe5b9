//! One item for each store.

use std::ops::{Index, Range};
use std::sync::Arc;

use crate::fleet::text;
use crate::rollout::spec::StoreId;

const PAGE: usize = 64;

/// Something that is about one store.
pub trait OfStore {
    fn store(&self) -> &StoreId;
}

/// The items are in natural name order, so two such lists of the same stores can be walked side by side.
///
/// They are kept in pages that clones share. So a change to one store copies, and a comparison reads, only its page.
#[derive(Debug)]
pub struct ByStore<T>(Arc<Vec<Arc<[T]>>>);

impl<T> ByStore<T> {
    /// The items must be in order already, as they are when they were made from another such list.
    pub fn in_order(items: impl IntoIterator<Item = T>) -> Self {
        let mut items = items.into_iter().peekable();
        let mut pages = Vec::new();
        while items.peek().is_some() {
            pages.push(items.by_ref().take(PAGE).collect());
        }
        Self(Arc::new(pages))
    }

    pub fn len(&self) -> usize {
        let last = self.0.last();
        last.map_or(0, |last| (self.0.len() - 1) * PAGE + last.len())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, position: usize) -> Option<&T> {
        self.0.get(position / PAGE)?.get(position % PAGE)
    }

    pub fn iter(&self) -> Iter<'_, T> {
        Iter {
            list: self,
            positions: 0..self.len(),
        }
    }

    pub fn count(&self, wanted: impl Fn(&T) -> bool) -> usize {
        self.iter().filter(|item| wanted(item)).count()
    }
}

impl<T: OfStore> ByStore<T> {
    /// Where a store stands in the order, as for a cursor.
    pub fn position(&self, store: &str) -> Option<usize> {
        let compare = |item: &T| text::natural(item.store(), store);
        let begun = self.0.partition_point(|page| compare(&page[0]).is_le());
        let page = begun.checked_sub(1)?;
        let within = self.0[page].binary_search_by(compare).ok()?;
        Some(page * PAGE + within)
    }

    pub fn find(&self, store: &str) -> Option<&T> {
        self.get(self.position(store)?)
    }

    pub fn has(&self, store: &str) -> bool {
        self.position(store).is_some()
    }

    /// The stores for which `wanted` holds.
    pub fn names(&self, wanted: impl Fn(&T) -> bool) -> Vec<StoreId> {
        let items = self.iter().filter(|item| wanted(item));
        items.map(|item| item.store().clone()).collect()
    }
}

impl<T: OfStore + Clone> ByStore<T> {
    pub fn find_mut(&mut self, store: &str) -> Option<&mut T> {
        let position = self.position(store)?;
        Some(self.at_mut(position))
    }

    /// The position must be one of the list's.
    pub fn at_mut(&mut self, position: usize) -> &mut T {
        let pages = Arc::make_mut(&mut self.0);
        &mut Arc::make_mut(&mut pages[position / PAGE])[position % PAGE]
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let pages = Arc::make_mut(&mut self.0).iter_mut();
        pages.flat_map(Arc::make_mut)
    }

    /// Unlike `iter_mut`, it leaves each page shared that has none of the wanted.
    pub fn filter_mut(
        &mut self,
        wanted: impl Fn(&T) -> bool + Copy,
    ) -> impl Iterator<Item = &mut T> {
        let pages = Arc::make_mut(&mut self.0).iter_mut();
        let concerned = pages.filter(move |page| page.iter().any(wanted));
        concerned
            .flat_map(Arc::make_mut)
            .filter(move |item| wanted(item))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        *self = Self::in_order(self.iter().filter(|item| keep(item)).cloned());
    }

    /// None of the stores may be here already.
    pub fn add(&mut self, mut items: Vec<T>) {
        if items.is_empty() {
            return;
        }
        items.extend(self.iter().cloned());
        items.sort_by(|a, b| text::natural(a.store(), b.store()));
        *self = Self::in_order(items);
    }
}

impl<T: PartialEq> ByStore<T> {
    /// The positions at which the other list has another item, or none.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> {
        let is_shared = |page: &usize| {
            let theirs = other.0.get(*page);
            theirs.is_some_and(|theirs| Arc::ptr_eq(theirs, &self.0[*page]))
        };
        let pages = if Arc::ptr_eq(&self.0, &other.0) {
            0
        } else {
            self.0.len()
        };
        let unshared = (0..pages).filter(move |page| !is_shared(page));
        let positions = unshared.flat_map(|page| page * PAGE..page * PAGE + self.0[page].len());
        positions.filter(|position| self.get(*position) != other.get(*position))
    }
}

impl<T: PartialEq> PartialEq for ByStore<T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.differences(other).next().is_none()
    }
}

impl<T> Clone for ByStore<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Default for ByStore<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Index<usize> for ByStore<T> {
    type Output = T;

    fn index(&self, position: usize) -> &T {
        &self.0[position / PAGE][position % PAGE]
    }
}

pub struct Iter<'a, T> {
    list: &'a ByStore<T>,
    positions: Range<usize>,
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        self.list.get(self.positions.next()?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T> DoubleEndedIterator for Iter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.list.get(self.positions.next_back()?)
    }
}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self {
            list: self.list,
            positions: self.positions.clone(),
        }
    }
}

impl<'a, T> IntoIterator for &'a ByStore<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rollout::record::Entry;

    fn entries(count: usize) -> ByStore<Entry> {
        ByStore::in_order((1..=count).map(|number| Entry {
            name: format!("store-{number}").as_str().into(),
            ..Entry::default()
        }))
    }

    #[test]
    fn every_store_is_found_whichever_page_it_is_on() {
        for count in [0, 1, PAGE, PAGE + 1, 3 * PAGE] {
            let list = entries(count);
            assert_eq!(list.len(), count);
            for number in 1..=count {
                assert_eq!(list.position(&format!("store-{number}")), Some(number - 1));
            }
            for absent in ["a", "store-1a", "z"] {
                assert_eq!(list.position(absent), None);
            }
        }
    }

    #[test]
    fn a_filter_copies_only_the_pages_that_it_changes() {
        let list = entries(3 * PAGE);
        let mut changed = list.clone();
        for entry in changed.filter_mut(|entry| &*entry.name == "store-70") {
            entry.late = true;
        }

        assert_eq!(Vec::from_iter(changed.differences(&list)), [69]);
        let is_shared = |page| Arc::ptr_eq(&list.0[page], &changed.0[page]);
        assert_eq!([0, 1, 2].map(is_shared), [true, false, true]);
    }

    #[test]
    fn a_change_to_a_clone_leaves_the_original_and_is_the_only_difference() {
        let list = entries(3 * PAGE);
        let mut changed = list.clone();
        changed.at_mut(PAGE + 5).late = true;

        assert!(list == entries(3 * PAGE));
        assert_eq!(Vec::from_iter(changed.differences(&list)), [PAGE + 5]);
        assert_eq!(Vec::from_iter(entries(3).differences(&entries(2))), [2]);
    }
}
