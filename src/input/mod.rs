//! Reads users' files as people and their tools save them: manifests, inventories, rollout files and lists of names.

#[cfg(test)]
mod bench;
mod blank;
mod error;
mod inventory;
mod manifest;
mod names;
pub mod rollout_file;
#[cfg(test)]
mod samples;
mod schema;
mod source;
mod workload;
mod yaml;

pub use error::InputError;
pub use inventory::read_inventory;
pub use manifest::{Document, read_manifest};
pub use names::read_names;
pub use source::Source;
