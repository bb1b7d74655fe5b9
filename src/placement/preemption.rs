//! Which pods the scheduler would stop, to make room for one of a higher priority.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::priority::Priority;
use super::probe::Probe;
use super::reason::{Reason, pod_name};
use crate::fleet::{Node, Pod};

/// What comes of placing replicas by preempting.
pub struct Preempted {
    /// How many still have no node.
    pub pending: usize,
    /// By node, the names of the victims. It has every node that the scheduler could choose.
    pub victims: HashMap<String, Vec<String>>,
}

impl<'a> Probe<'a> {
    /// The pods that must go for this one to have room on a node, once the `leaving` pods are gone. It is `None` if
    /// preemption cannot make room. The node's own taints and labels, which no victim changes, are not judged.
    pub fn victims(&self, node: &Node, leaving: &[&Pod]) -> Option<Vec<&'a Pod>> {
        let has_room_without = |victims: &[&Pod]| {
            let reasons = self.check(node, &[leaving, victims].concat());
            reasons.iter().all(Reason::is_on_the_node)
        };
        if has_room_without(&[]) {
            return Some(Vec::new());
        }
        let Priority::Preempts(priority) = self.priority else {
            return None;
        };
        let mut victims = self.residents(node, leaving);
        victims.retain(|pod| pod.footprint.priority < priority);
        if victims.is_empty() || !has_room_without(&victims) {
            return None;
        }
        // The scheduler then spares each pod that it can: the highest priority first, and among equals the oldest.
        victims.sort_by_key(|pod| {
            let highest_first = Reverse(pod.footprint.priority);
            (highest_first, pod.meta.created, &pod.meta.name)
        });
        let mut next = 0;
        while next < victims.len() {
            let spared = victims.remove(next);
            if !has_room_without(&victims) {
                victims.insert(next, spared);
                next += 1;
            }
        }
        Some(victims)
    }

    /// As `victims`, but also `None` if the node's taints or labels keep the pod away.
    pub(super) fn victims_if_it_lands(
        &self,
        node: &Node,
        leaving: &[&Pod],
    ) -> Option<Vec<&'a Pod>> {
        let victims = self.victims(node, leaving)?;
        let reasons = self.check(node, &[leaving, &victims].concat());
        reasons.is_empty().then_some(victims)
    }

    pub(super) fn outranks_any_pod(&self) -> bool {
        let Priority::Preempts(priority) = self.priority else {
            return false;
        };
        let mut pods = self.scene.placed();
        pods.any(|(pod, _)| pod.footprint.priority < priority)
    }

    /// Places `pending` replicas that have found no room, one on each node in a round.
    pub(super) fn place_by_preempting(mut self, replica: &'a Pod, mut pending: usize) -> Preempted {
        let nodes = self.allowed_nodes();
        let mut gone_by_node: HashMap<&str, Vec<&Pod>> = HashMap::new();
        while pending > 0 {
            let pending_before = pending;
            // The round goes on after the last replica, since the scheduler may choose any of these nodes for it.
            for node in &nodes {
                let gone = gone_by_node.entry(&node.name).or_default();
                let Some(victims) = self.victims_if_it_lands(node, gone) else {
                    continue;
                };
                gone.extend(victims);
                if pending > 0 {
                    self.add(replica, node);
                    pending -= 1;
                }
            }
            if pending == pending_before {
                break;
            }
        }
        let victims = gone_by_node
            .into_iter()
            .map(|(node, pods)| (node.to_owned(), victim_names(&pods)))
            .collect();
        Preempted { pending, victims }
    }
}

/// Names each as `NAMESPACE/NAME`, leaving out those that are being stopped already.
pub fn victim_names(victims: &[&Pod]) -> Vec<String> {
    let live = victims.iter().filter(|pod| pod.is_live());
    let mut names: Vec<_> = live.map(|pod| pod_name(pod)).collect();
    names.sort();
    names
}
