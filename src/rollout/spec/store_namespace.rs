//! The namespace that each store of a stack has to itself.

use std::sync::Arc;

use super::flags::{OFF, Off};
use super::inventory::Inventory;
use super::names;
use super::placeholder::{self, Detail, Holes};
use crate::fleet::labels;

const LONGEST: usize = 63;

#[derive(Clone)]
pub struct StoreNamespaces {
    pub rollout: Arc<str>,
    /// It is `None` for `ROLLOUT-STORE`.
    pub pattern: Option<Arc<str>>,
    pub inventory: Arc<Inventory>,
}

impl StoreNamespaces {
    /// It need not be a valid name, as a store's details can be any text.
    pub fn of(&self, store: &str) -> String {
        let Some(pattern) = &self.pattern else {
            return names::deployment(&self.rollout, store);
        };
        placeholder::fill(pattern, false, &|detail| match detail {
            Detail::Data(column) => self.inventory.cell(store, column),
            _ => Some(store),
        })
    }
}

pub fn is_valid(namespace: &str) -> bool {
    namespace.len() <= LONGEST && labels::is_dns_word(namespace)
}

/// Reads `--store-namespace`.
pub fn pattern(text: &str) -> Result<Off<String>, String> {
    if text == OFF {
        return Ok(Off(None));
    }
    let mut holes = Holes::default();
    holes.scan(None, text);
    // A node's labels can change unasked, which would strand the store's claims.
    let is_lasting = |detail: &Detail| matches!(detail, Detail::Name | Detail::Data(_));
    if holes.used.is_empty() || !holes.used.iter().all(is_lasting) {
        return Err("it must differ by store, with ${store.name} or ${store.data.COLUMN} and no other detail".to_owned());
    }
    if !is_valid(&placeholder::fill(text, false, &|_| Some("a"))) {
        return Err(format!(
            "a namespace is up to {LONGEST} lower-case letters, digits and dashes"
        ));
    }
    Ok(Off(Some(text.to_owned())))
}
