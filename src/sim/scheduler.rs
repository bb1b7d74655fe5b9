//! The simulated scheduler. A pod's node is chosen as it is made, and it waits until that node takes it.

use super::world::{Job, PodState, World};
use crate::fleet::node::{Effect, Taint};
use crate::fleet::{Meta, Needs, Node, Pod, labels};
use crate::placement;

impl World {
    pub(super) fn schedule(&mut self, pod: &mut Pod, state: &PodState) {
        pod.unschedulable = self.why_unschedulable(pod, state).map(Box::from);
        if pod.unschedulable.is_none() {
            pod.node = Some(state.node.as_str().into());
            pod.scheduled = Some(self.now);
            self.soon(Job::Tend(pod.meta.uid.clone()), 20..100);
        }
    }

    /// Among its store's nodes, the one with the fewest of its like. An invented store has one node, of its own name.
    pub(super) fn pick_a_node(&self, needs: &Needs, pod: &Meta) -> String {
        let owner = pod
            .owner
            .as_ref()
            .and_then(|owner| self.stack_objects.get(&owner.uid));
        let siblings_on = |node: &Node| {
            let siblings = owner.iter().flat_map(|owner| &owner.pods);
            siblings
                .filter(|uid| self.pods.get(*uid).is_some_and(|it| it.node == node.name))
                .count()
        };
        let best = self
            .nodes_for(needs)
            .min_by_key(|node| (!node.ready, siblings_on(node)));
        let store = needs.labels.get(labels::STORE).unwrap_or_default();
        best.map_or(store, |node| &node.name).to_owned()
    }

    /// The nodes of a store of several that allow a pod.
    pub(super) fn nodes_for(&self, needs: &Needs) -> impl Iterator<Item = &Node> {
        let store = needs.labels.get(labels::STORE).unwrap_or_default();
        let names = self.nodes_of_stores.get(store).into_iter().flatten();
        let nodes = names.filter_map(|name| self.fleet.nodes.get(name));
        nodes.filter(|node| placement::allows(needs, node))
    }

    fn why_unschedulable(&self, pod: &Pod, state: &PodState) -> Option<&'static str> {
        let Some(node) = self.fleet.nodes.get(&state.node) else {
            return Some("0 nodes are available");
        };
        if state.is_gated {
            return Some("Scheduling is blocked due to non-empty scheduling gates");
        }
        // No store is admitted unless the preview, which knows more rules than these, lets its pods land.
        if self.assumed.is_some() {
            return (!node.ready).then_some("1 node(s) had untolerated taint(s)");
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
        let there = neighbours.filter(|pod| pod.is_on(&node.name));
        let taken: i64 = there.map(|pod| pod.footprint.requests.get("cpu")).sum();
        node.allocatable.get("cpu") - taken
    }
}

fn keeps_off(taint: &Taint, pod: &PodState) -> bool {
    let is_tolerated = pod.tolerations.iter().any(|one| one.tolerates(taint));
    taint.effect != Effect::PreferNoSchedule && !is_tolerated
}
