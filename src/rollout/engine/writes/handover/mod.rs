//! The writes that keep an adopted workload on exactly the stores that have not changed hands.
//!
//! A user's workload knows nodes and no stores, so here a store's name is taken for its node's.

mod claim;
mod daemon_set;
mod deployment;
mod division;
mod fence;
mod next;
mod premise;

pub use claim::Handover;
pub use daemon_set::{RELABELLED, first_write_of_an_eject, narrow_daemon_set, template_generation};
pub use deployment::narrow_replica_set;
pub use next::next;
pub use premise::Premise;
