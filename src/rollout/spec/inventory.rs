//! The table of store details that comes with a release.

use std::collections::{BTreeMap, BTreeSet};

use super::vault::Vault;
use crate::fleet::text;

/// The column of a file that holds the stores' names. Without it, that is the first.
const NAME_COLUMN: &str = "node";

/// A column's name looks secret if it holds one of these.
const SECRET_STEMS: [&str; 12] = [
    "password",
    "passwd",
    "passwort",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "credential",
    "apikey",
    "privatekey",
    "accesskey",
    "licensekey",
];
/// These count only as whole words, or `shipping` and `keyboard` would look secret too.
const SECRET_WORDS: [&str; 7] = ["pass", "pw", "pwd", "pin", "psk", "key", "creds"];

/// It judges by the name alone.
pub fn looks_secret(column: &str) -> bool {
    let words: Vec<&str> = column.split(|c: char| !c.is_alphabetic()).collect();
    let letters = words.concat();
    SECRET_STEMS.iter().any(|stem| letters.contains(stem))
        || SECRET_WORDS.iter().any(|word| words.contains(word))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// They are in lower case.
    pub columns: Vec<String>,
    /// Each is under its store's name. Rows that match no store are kept, for those that join later.
    pub rows: BTreeMap<String, Vec<String>>,
    /// The columns that Secrets use. Their cells only stand for the values, which are in the vault.
    pub hidden: BTreeSet<String>,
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

    /// Whether they have the same columns, stores and cells, in whatever order.
    pub fn has_same_cells(&self, other: &Self) -> bool {
        let has_same_columns = self.columns.len() == other.columns.len()
            && other
                .columns
                .iter()
                .all(|column| self.columns.contains(column));
        has_same_columns
            && self.rows.len() == other.rows.len()
            && other.rows.keys().all(|store| self.agrees(store, other))
    }

    /// It adds the column and the row, if they are not there.
    pub fn set(&mut self, store: &str, column: &str, cell: &str) {
        if !self.rows.contains_key(store) {
            let name_column = self.name_column().unwrap_or(NAME_COLUMN).to_owned();
            self.put(store, &name_column, store);
        }
        self.put(store, column, cell);
    }

    fn put(&mut self, store: &str, column: &str, cell: &str) {
        let known = self.columns.iter().position(|known| known == column);
        let position = known.unwrap_or(self.columns.len());
        if known.is_none() {
            self.columns.push(column.to_owned());
        }
        let row = self.rows.entry(store.to_owned()).or_default();
        row.resize(self.columns.len(), String::new());
        row[position] = cell.to_owned();
    }

    /// The header and the rows, as a file would have them. Each row has its store's name.
    pub fn to_sheet(&self) -> Vec<Vec<&str>> {
        let name_column = self.name_column();
        let mut header: Vec<&str> = self.columns.iter().map(String::as_str).collect();
        if name_column.is_none() {
            header.insert(0, NAME_COLUMN);
        }
        let mut sheet = vec![header.clone()];
        let mut stores: Vec<&String> = self.rows.keys().collect();
        stores.sort_by(|a, b| text::natural(a, b));
        for store in stores {
            let cell = |column: &&str| match self.cell(store, column) {
                None if *column == name_column.unwrap_or(NAME_COLUMN) => store,
                cell => cell.unwrap_or_default(),
            };
            sheet.push(header.iter().map(cell).collect());
        }
        sheet
    }

    /// Puts each cell of the column into the vault, unless it is there already.
    pub fn hide_column(&mut self, column: &str, vault: &Vault) -> Result<(), String> {
        self.hidden.insert(column.to_owned());
        let Some(position) = self.columns.iter().position(|known| known == column) else {
            return Ok(());
        };
        for (store, row) in &mut self.rows {
            if let Some(cell) = row.get_mut(position).filter(|cell| !cell.is_empty()) {
                let hidden = vault.hide_text(cell);
                *cell = hidden.map_err(|cause| format!("{column} of {store}: {cause}"))?;
            }
        }
        Ok(())
    }

    pub fn drop_column(&mut self, column: &str) {
        self.hidden.remove(column);
        let Some(position) = self.columns.iter().position(|known| known == column) else {
            return;
        };
        self.columns.remove(position);
        for row in self.rows.values_mut().filter(|row| position < row.len()) {
            row.remove(position);
        }
    }

    /// The column that holds the stores' names, if the inventory still has it.
    pub fn name_column(&self) -> Option<&str> {
        let names_each_store = |column: &&String| {
            let mut cells = self
                .rows
                .keys()
                .filter_map(|store| Some(self.cell(store, column)?.eq_ignore_ascii_case(store)));
            cells.next() == Some(true) && cells.all(|is_its_name| is_its_name)
        };
        let named = self.columns.iter().find(|column| *column == NAME_COLUMN);
        let first = self.columns.first().filter(names_each_store);
        named.or(first).map(String::as_str)
    }

    pub(super) fn of_one_store(&self, store: &str) -> Self {
        let row = self.rows.get_key_value(store);
        Self {
            columns: self.columns.clone(),
            hidden: self.hidden.clone(),
            rows: BTreeMap::from_iter(row.map(|(store, row)| (store.clone(), row.clone()))),
        }
    }

    /// Copies a store's row from `other`. A cell that `other` leaves empty stays as it is.
    pub fn take_row(&mut self, store: &str, other: &Self) {
        for column in &other.columns {
            if !self.columns.contains(column) {
                self.columns.push(column.clone());
                self.hidden.extend(other.hidden.get(column).cloned());
            }
        }
        let mut row = Vec::new();
        for column in &self.columns {
            let is_alike = self.hidden.contains(column) == other.hidden.contains(column);
            let cell = other
                .cell(store, column)
                .filter(|_| is_alike)
                .or(self.cell(store, column));
            row.push(cell.unwrap_or_default().to_owned());
        }
        self.rows.insert(store.to_owned(), row);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_looks_secret_however_it_is_spelt_and_a_longer_word_does_not() {
        for column in [
            "password",
            "wifi pass",
            "db_pwd",
            "apikey",
            "api-key",
            "admin_pin2",
            "authtoken",
        ] {
            assert!(looks_secret(column), "{column}");
        }
        for column in [
            "node",
            "shipping",
            "keyboard",
            "bypass",
            "passengers",
            "pinpad",
            "city",
        ] {
            assert!(!looks_secret(column), "{column}");
        }
    }
}
