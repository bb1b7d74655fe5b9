//! The list of filters.
//!
//! A filter that looks at one node is a function, and takes one line in `check`. One that counts pods across nodes is
//! also a field of `Filters`, so that it counts them once, and is told of each replica in `add` and `remove`.

use super::attempt::Attempt;
use super::exclusive_claims::ExclusiveClaims;
use super::pod_affinity::PodAffinity;
use super::topology_spread::TopologySpread;
use super::{host_ports, node_affinity, resources, taints, volumes};
use crate::fleet::{Needs, Node, Pod};
use crate::placement::reason::Reason;
use crate::placement::scene::Scene;

#[derive(Clone)]
pub struct Filters<'a> {
    exclusive_claims: ExclusiveClaims<'a>,
    pub topology_spread: TopologySpread<'a>,
    pub pod_affinity: PodAffinity<'a>,
}

impl<'a> Filters<'a> {
    /// Runs every filter. The reasons are shown in this order, and a summary groups the nodes by the first.
    pub fn check(&self, attempt: &Attempt) -> Vec<Reason> {
        let mut reasons = Vec::new();
        taints::check(attempt, &mut reasons);
        node_affinity::check(attempt, &mut reasons);
        host_ports::check(attempt, &mut reasons);
        resources::check(attempt, &mut reasons);
        volumes::check(attempt, &mut reasons);
        self.exclusive_claims.check(attempt, &mut reasons);
        self.topology_spread.check(attempt, &mut reasons);
        self.pod_affinity.check(attempt, &mut reasons);
        reasons.dedup();
        reasons
    }

    pub fn new(scene: &Scene<'a>, needs: &Needs) -> Self {
        Self {
            exclusive_claims: ExclusiveClaims::new(scene, needs),
            topology_spread: TopologySpread::new(scene, needs),
            pod_affinity: PodAffinity::new(scene, needs),
        }
    }

    pub fn look_at_other_nodes(&self) -> bool {
        !self.exclusive_claims.is_empty()
            || !self.topology_spread.is_empty()
            || self.pod_affinity.looks_at_other_nodes()
    }

    /// Counts a pod that the scene lacks.
    pub fn add(&mut self, scene: &Scene, needs: &Needs, pod: &'a Pod, node: &'a Node) {
        self.exclusive_claims.add(needs, pod);
        self.topology_spread.add(needs, pod, node);
        self.pod_affinity.add(scene, needs, pod, node);
    }

    pub fn remove(&mut self, pod: &Pod, node: &Node) {
        self.exclusive_claims.remove(pod);
        self.topology_spread.remove(pod, node);
        self.pod_affinity.remove(pod, node);
    }
}
