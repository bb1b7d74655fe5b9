//! The scheduler's filters, a file for each. `list` runs them all, and is where a new one is added.

pub mod attempt;
pub mod census;
pub mod exclusive_claims;
pub mod host_ports;
pub mod list;
pub mod node_affinity;
pub mod pod_affinity;
pub mod resources;
pub mod taints;
pub mod topology_spread;
pub mod volumes;
