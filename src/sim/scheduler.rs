//! The simulated scheduler, for pods that are pinned to one node.

use super::world::{Job, Run, World};
use crate::fleet::node::Effect;
use crate::fleet::{Node, Pod};

impl World {
    pub(super) fn schedule(&mut self, pod: &mut Pod, run: &Run) {
        let complaint = match self.fleet.nodes.get(&run.node) {
            Some(node) => self.complaint(pod, run, node),
            None => Some("0 nodes are available"),
        };
        pod.unschedulable = complaint.map(str::to_owned);
        if complaint.is_none() {
            pod.node = Some(run.node.clone());
            pod.scheduled = Some(self.now);
            self.soon(Job::Tend(pod.meta.uid.clone()), 20..100);
        }
    }

    fn complaint(&self, pod: &Pod, run: &Run, node: &Node) -> Option<&'static str> {
        if run.is_gated {
            return Some("Scheduling is blocked due to non-empty scheduling gates");
        }
        if node.cordoned {
            return Some("1 node(s) were unschedulable");
        }
        let mut barriers = node
            .taints
            .iter()
            .filter(|taint| taint.effect != Effect::PreferNoSchedule);
        if barriers.any(|taint| {
            !run.tolerations
                .iter()
                .any(|toleration| toleration.tolerates(taint))
        }) {
            return Some("1 node(s) had untolerated taint(s)");
        }
        let neighbours = self
            .fleet
            .neighbours
            .iter()
            .filter(|other| other.node.as_ref() == Some(&node.name));
        let cpu: i64 = neighbours
            .chain([pod])
            .map(|pod| pod.footprint.requests.get("cpu"))
            .sum();
        (cpu > node.allocatable.get("cpu")).then_some("1 Insufficient cpu")
    }
}
