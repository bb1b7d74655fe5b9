//! A store's objects for a release. Each kind of component has a file.

pub mod config_map;
mod deployment;
mod objects;
mod pull_pod;
pub mod stack;

pub use objects::{Objects, check, objects_of_variant, template};
pub use pull_pod::pull_pod;
