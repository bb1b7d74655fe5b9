//! The inventory: a spreadsheet's export, with a row for each store.

mod quotes;
mod records;
mod sheet;
mod table;

pub use sheet::read_inventory;
