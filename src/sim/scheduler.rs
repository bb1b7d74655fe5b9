//! The simulated scheduler, for pods that are pinned to one node.

use super::world::{Job, PodState, World};
use crate::fleet::node::{Effect, Taint};
use crate::fleet::{Node, Pod};

impl World {
    pub(super) fn schedule(&mut self, pod: &mut Pod, state: &PodState) {
        pod.unschedulable = self.why_unschedulable(pod, state).map(str::to_owned);
        if pod.unschedulable.is_none() {
            pod.node = Some(state.node.clone());
            pod.scheduled = Some(self.now);
            self.soon(Job::Tend(pod.meta.uid.clone()), 20..100);
        }
    }

    fn why_unschedulable(&self, pod: &Pod, state: &PodState) -> Option<&'static str> {
        let Some(node) = self.fleet.nodes.get(&state.node) else {
            return Some("0 nodes are available");
        };
        if state.is_gated {
            return Some("Scheduling is blocked due to non-empty scheduling gates");
        }
        if node.cordoned {
            return Some("1 node(s) were unschedulable");
        }
        if node.taints.iter().any(|taint| keeps_off(taint, state)) {
            return Some("1 node(s) had untolerated taint(s)");
        }
        if pod.footprint.requests.get("cpu") > self.free_cpu(node) {
            return Some("1 Insufficient cpu");
        }
        None
    }

    /// Only other teams' pods take room here.
    fn free_cpu(&self, node: &Node) -> i64 {
        let neighbours = self.fleet.neighbours.iter();
        let there = neighbours.filter(|pod| pod.node.as_ref() == Some(&node.name));
        let taken: i64 = there.map(|pod| pod.footprint.requests.get("cpu")).sum();
        node.allocatable.get("cpu") - taken
    }
}

fn keeps_off(taint: &Taint, pod: &PodState) -> bool {
    let is_tolerated = pod.tolerations.iter().any(|one| one.tolerates(taint));
    taint.effect != Effect::PreferNoSchedule && !is_tolerated
}
