//! How what one store was given differs from its release as that is now.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::release::Spec;
use crate::fleet::Serial;

/// With its release, it fixes a store's pod template, so that the very same one can be written again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// The admission that last restarted the store.
    pub restart: Option<Serial>,
    /// By column, the cells as they were before a `set`. An empty one had no value.
    pub old_details: BTreeMap<String, String>,
}

impl Variant {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_old_details(&self) -> bool {
        !self.old_details.is_empty()
    }
}

impl Spec {
    /// The spec for this store alone, with the details that the variant has.
    pub fn of_variant(&self, store: &str, variant: &Variant) -> Self {
        let mut inventory = self.inventory.of_one_store(store);
        for (column, cell) in &variant.old_details {
            inventory.set(store, column, cell);
        }
        let mut spec = self.clone();
        spec.inventory = Arc::new(inventory);
        spec
    }
}
