//! The rollout file: all that `start` is given, kept in Git. It is never sent to a cluster.

mod export;
mod keys;
mod propose;
mod read;
#[cfg(test)]
mod schema;
#[cfg(test)]
mod tests;

pub use export::{ExportedFile, export};
pub use propose::{Permits, compare, for_a_rehearsal, propose};
pub use read::RolloutFile;
