//! The table of store details that comes with a release.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    /// In lower case.
    pub columns: Vec<String>,
    /// By node name. Rows that match no node are kept, for stores that join later.
    pub rows: BTreeMap<String, Vec<String>>,
}

impl Inventory {
    /// An empty cell is a missing value.
    pub fn cell(&self, store: &str, column: &str) -> Option<&str> {
        let at = self.columns.iter().position(|known| known == column)?;
        self.rows
            .get(store)?
            .get(at)
            .map(String::as_str)
            .filter(|cell| !cell.is_empty())
    }
}

impl Inventory {
    /// Whether it has a row for the store, with every cell that `other` has for it.
    pub fn agrees(&self, store: &str, other: &Self) -> bool {
        self.rows.contains_key(store)
            && other
                .columns
                .iter()
                .all(|column| self.cell(store, column) == other.cell(store, column))
    }

    pub fn take_row(&mut self, store: &str, other: &Self) {
        let new: Vec<_> = other
            .columns
            .iter()
            .filter(|column| !self.columns.contains(column))
            .cloned()
            .collect();
        self.columns.extend(new);
        let cell = |column: &String| {
            other
                .cell(store, column)
                .or(self.cell(store, column))
                .unwrap_or_default()
                .to_owned()
        };
        self.rows
            .insert(store.to_owned(), self.columns.iter().map(cell).collect());
    }
}
