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
        self.rows.get(store)?.get(at).map(String::as_str).filter(|cell| !cell.is_empty())
    }
}
