//! Reads users' files as people and their tools save them: manifests, inventories and lists of names.

mod error;
mod inventory;
mod manifest;
mod names;
mod records;
mod scalar;
mod schema;
mod source;
mod tree;
mod workload;
mod yaml;

pub use error::InputError;
pub use inventory::read_inventory;
pub use manifest::{Document, Manifest, read_manifest};
pub use names::read_names;
pub use source::Source;
