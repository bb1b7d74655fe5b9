//! Where a pod can land, by the scheduler's own filters, and the recipes that change it. Nothing here does I/O or
//! reads a clock.
//!
//! A `Probe` tries one pod against the `filters`. A `preview` does that for every node and every replica, `recipes`
//! change a Deployment's rules, and the `guard` moves one out of a dead zone. Each uses only those before it.

mod admission;
pub mod affinity;
pub mod binding;
mod daemon_set;
mod filters;
pub mod group;
pub mod guard;
pub mod occupancy;
pub mod overlap;
pub mod packing;
mod preemption;
pub mod preview;
mod priority;
mod probe;
mod reason;
pub mod recipes;
mod scene;
mod unchecked;
mod workload;

pub use daemon_set::keeps;
pub use filters::node_affinity::selects;
pub use preemption::victim_names;
pub use preview::Likelihood;
pub use probe::{Probe, allows};
pub use reason::Reason;
pub use recipes::placed;
pub use scene::Scene;
