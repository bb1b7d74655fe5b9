//! Where a pod can land, by the scheduler's own filters, and the recipes that change it. Nothing here does I/O or
//! reads a clock.

mod admission;
pub mod affinity;
mod census;
pub mod guard;
mod node_affinity;
pub mod occupancy;
pub mod outlook;
pub mod overlap;
pub mod place;
pub mod placed;
mod placer;
mod pod_affinity;
mod ports;
mod preemption;
pub mod preview;
mod probe;
mod reason;
pub mod recipe;
mod resources;
mod scene;
pub mod sightings;
mod soft;
mod spread;
mod taints;
pub mod tending;
mod volumes;

pub mod recipes {
    pub use super::place::{FollowUp, Plan, Request, check, check_lands, plan};
    pub use super::recipe::{Recipe, Spreading};
    pub use super::tending::UpdateWatch;
}

pub use node_affinity::selects;
pub use preemption::victim_names;
pub use probe::Probe;
pub use reason::Reason;
pub use scene::Scene;
pub use soft::Likelihood;

use crate::fleet::node::Effect;
use crate::fleet::{Needs, Node};

/// Whether a DaemonSet's controller leaves a pod that already runs on a node.
pub fn keeps(needs: &Needs, node: &Node) -> bool {
    selects(needs, node)
        && taints::untolerated(needs, node).all(|taint| taint.effect != Effect::NoExecute)
}
