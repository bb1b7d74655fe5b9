//! The writes that make the cluster what the record says. Each is worked out afresh, so a driver can die between any
//! two.

mod admission;
mod chores;
mod cleanup;
mod deployment;
mod due;
pub mod handover;
mod pull_pod;
mod stack;
mod upkeep;

pub use chores::Chores;
pub use cleanup::{spent_pull_pods, unused_copies};
pub use due::{Task, due};
pub use pull_pod::sample_pull_pod;
