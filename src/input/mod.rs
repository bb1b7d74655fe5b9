//! Reads users' files as people and their tools save them: manifests, inventories, rollout files and lists of names.

#[cfg(test)]
mod bench;
mod blank;
mod error;
mod folder;
mod inventory;
mod manifest;
mod names;
mod object;
pub mod rollout_file;
#[cfg(test)]
mod samples;
mod schema;
mod source;
mod workload;
mod yaml;

pub use error::InputError;
pub use folder::read_manifests;
pub use inventory::read_inventory;
pub use manifest::{Document, Manifest, read_manifest};
pub use names::read_names;
pub use object::SecretValue;
pub use source::Source;
