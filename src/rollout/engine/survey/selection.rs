//! Some of a rollout's stores.

use super::store::Store;
use crate::fleet::text;
use crate::rollout::record::Entry;
use crate::rollout::spec::StoreId;

/// Each store comes once, with its entry, in natural name order.
#[derive(Clone, Default)]
pub struct Selection<'a>(Vec<(&'a Entry, &'a Store)>);

impl<'a> FromIterator<(&'a Entry, &'a Store)> for Selection<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a Entry, &'a Store)>>(stores: I) -> Self {
        let mut stores = Vec::from_iter(stores);
        stores.sort_by(|(a, _), (b, _)| text::natural(&a.name, &b.name));
        stores.dedup_by(|(a, _), (b, _)| a.name == b.name);
        Self(stores)
    }
}

impl<'a> Selection<'a> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a Entry, &'a Store)> {
        self.0.iter().copied()
    }

    pub fn stores(&self) -> Vec<&'a Store> {
        self.iter().map(|(_, store)| store).collect()
    }

    pub fn names(&self) -> Vec<StoreId> {
        self.iter().map(|(entry, _)| entry.name.clone()).collect()
    }

    pub fn only(&self, wanted: impl Fn(&Entry, &Store) -> bool) -> Self {
        Self(
            self.iter()
                .filter(|(entry, store)| wanted(entry, store))
                .collect(),
        )
    }

    /// The names of those for which `wanted` holds.
    pub fn names_of(&self, wanted: impl Fn(&Store) -> bool) -> Vec<StoreId> {
        self.only(|_, store| wanted(store)).names()
    }

    pub fn without(&self, other: &Self) -> Self {
        self.only(|entry, _| !other.has(&entry.name))
    }

    fn has(&self, store: &str) -> bool {
        let found = self
            .0
            .binary_search_by(|(entry, _)| text::natural(&entry.name, store));
        found.is_ok()
    }

    pub fn and(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }
}
