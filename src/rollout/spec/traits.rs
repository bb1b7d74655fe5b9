//! What stores are picked by: their nodes' labels and their inventory's columns, under one set of keys.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use super::inventory::Inventory;
use super::site::Site;
use super::sites::Sites;
use crate::fleet::{Selector, text};

/// It leads a key that can only be a column's, as in `${store.data.COLUMN}`.
const COLUMN_PREFIX: &str = "data.";
/// What a node reports the version of. A label or a column of such a name comes first.
const VERSIONS: [&str; 3] = ["kernel", "kubelet", "runtime"];

/// A key is a label's if any node has that label, and else a column's. So a new column never widens a selector.
pub struct Traits<'a> {
    sites: Sites<'a>,
    inventory: &'a Inventory,
    label_keys: BTreeSet<&'a str>,
}

impl<'a> Traits<'a> {
    pub fn new(inventory: &'a Inventory, sites: Sites<'a>) -> Self {
        let mut label_keys = BTreeSet::new();
        for site in sites.iter() {
            label_keys.extend(site.labels().iter().map(|(key, _)| key));
        }
        Self {
            sites,
            inventory,
            label_keys,
        }
    }

    /// For where there is no rollout, and so no inventory.
    pub fn of_labels(sites: Sites<'a>) -> Self {
        static NO_INVENTORY: LazyLock<Inventory> = LazyLock::new(Inventory::default);
        Self::new(&NO_INVENTORY, sites)
    }

    pub fn value(&self, store: &str, key: &str) -> Option<&'a str> {
        if self.label_keys.contains(key) {
            return self.sites.of(store)?.labels().get(key);
        }
        match self.column(key) {
            Some(column) => self.inventory.cell(store, column),
            None => self.sites.of(store)?.versions().get(key),
        }
    }

    pub fn matches(&self, store: &str, selector: &Selector) -> bool {
        selector.matches_by(|key| self.value(store, key))
    }

    pub fn meets(&self, store: &str, condition: &Condition) -> bool {
        let is_equal = self.value(store, &condition.key) == Some(&condition.value);
        is_equal != condition.is_negated
    }

    /// A comma is part of the value. Read so, `city!=Oslo,Ulm` would pick every store, also those in Oslo.
    pub fn check(&self, condition: &Condition) -> Result<(), String> {
        let Condition { key, value, .. } = condition;
        self.check_known(key)?;
        let has_the_value = |site: Site| self.value(site.store(), key) == Some(value);
        if value.contains(',') && !self.sites.iter().any(has_the_value) {
            return Err(format!(
                "no store has the value `{value}`: a comma is part of the value, and makes no list"
            ));
        }
        Ok(())
    }

    /// The error suggests a key that is close.
    pub fn check_known(&self, key: &str) -> Result<(), String> {
        if self.label_keys.contains(key) || self.column(key).is_some() || VERSIONS.contains(&key) {
            return Ok(());
        }
        let columns = self.inventory.columns.iter().map(String::as_str);
        let suggestion = text::suggest(key, columns.chain(self.label_keys.iter().copied()));
        Err(format!(
            "no store has the label {key}, and the inventory has no such column{suggestion}"
        ))
    }

    /// The key that leads to a column, whatever labels there are.
    pub fn key_of_column(&self, column: &str) -> String {
        let prefix = if self.label_keys.contains(column) {
            COLUMN_PREFIX
        } else {
            ""
        };
        format!("{prefix}{column}")
    }

    fn column(&self, key: &str) -> Option<&'a str> {
        let name = key.strip_prefix(COLUMN_PREFIX).unwrap_or(key);
        self.inventory.column(name)
    }
}

/// `KEY=VALUE` or `KEY!=VALUE`. Unlike a selector's, its value can be any text, such as `New York`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub key: String,
    value: String,
    is_negated: bool,
}

impl Condition {
    /// The same condition, on a column even where a label has its name.
    pub fn on_a_column(&self) -> Self {
        let key = format!("{COLUMN_PREFIX}{}", self.key);
        Self {
            key,
            ..self.clone()
        }
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (left, value) = text.split_once('=').unwrap_or_default();
        let negated_key = left.strip_suffix('!');
        let key = negated_key.unwrap_or(left).trim();
        let value = value.trim();
        // An empty value is most likely a variable that was not set.
        if key.is_empty() || value.is_empty() {
            return Err(format!("`{text}` is neither KEY=VALUE nor KEY!=VALUE"));
        }
        Ok(Self {
            key: key.to_owned(),
            value: value.to_owned(),
            is_negated: negated_key.is_some(),
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.is_negated { "!=" } else { "=" };
        write!(f, "{}{sign}{}", self.key, self.value)
    }
}
