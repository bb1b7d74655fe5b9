//! The table of store details that comes with a release.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// They are in lower case.
    pub columns: Vec<String>,
    /// Each is under its store's name. Rows that match no store are kept, for those that join later.
    pub rows: BTreeMap<String, Vec<String>>,
}

impl Inventory {
    /// The column of this name, in whichever case it is typed.
    pub fn column(&self, name: &str) -> Option<&str> {
        let name = name.trim().to_lowercase();
        let found = self.columns.iter().find(|column| **column == name);
        found.map(String::as_str)
    }

    /// An empty cell is a missing value.
    pub fn cell(&self, store: &str, column: &str) -> Option<&str> {
        let position = self.columns.iter().position(|known| known == column)?;
        let cell = self.rows.get(store)?.get(position)?;
        (!cell.is_empty()).then_some(cell)
    }

    /// Whether it has a row for the store, with every cell that `other` has for it.
    pub fn agrees(&self, store: &str, other: &Self) -> bool {
        let is_same = |column: &String| self.cell(store, column) == other.cell(store, column);
        self.rows.contains_key(store) && other.columns.iter().all(is_same)
    }

    /// Copies a store's row from `other`. A cell that `other` leaves empty stays as it is.
    pub fn take_row(&mut self, store: &str, other: &Self) {
        for column in &other.columns {
            if !self.columns.contains(column) {
                self.columns.push(column.clone());
            }
        }
        let mut row = Vec::new();
        for column in &self.columns {
            let cell = other.cell(store, column).or(self.cell(store, column));
            row.push(cell.unwrap_or_default().to_owned());
        }
        self.rows.insert(store.to_owned(), row);
    }
}
