//! Which pods the scheduler would stop, to make room for one of a higher priority.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::reason::pod_name;
use super::{Probe, Reason};
use crate::fleet::surroundings::system_priority;
use crate::fleet::{Fleet, Node, Pod};

/// What a pod's priority class lets it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// It preempts pods of a lower priority than this.
    Preempts(i32),
    NeverPreempts,
    /// Its class is not among those that could be read.
    Unknown,
}

impl Rank {
    pub fn of(class_name: &str, fleet: &Fleet) -> Self {
        if let Some(value) = system_priority(class_name) {
            return Self::Preempts(value);
        }
        let class = if class_name.is_empty() {
            fleet
                .priority_classes
                .iter()
                .filter(|class| class.is_default)
                .min_by_key(|class| class.value)
        } else {
            fleet.priority_classes.get(class_name)
        };
        match class {
            Some(class) if class.preempts => Self::Preempts(class.value),
            Some(_) => Self::NeverPreempts,
            None if class_name.is_empty() => Self::Preempts(0),
            None => Self::Unknown,
        }
    }
}

impl<'a> Probe<'a> {
    /// The pods that must go for this one to have room on a node, once the `leaving` pods are gone. It is `None` if
    /// preemption cannot make room. The node's own taints and labels, which no victim changes, are not judged.
    pub fn victims(&self, node: &Node, leaving: &[&Pod]) -> Option<Vec<&'a Pod>> {
        let has_room_without = |victims: &[&Pod]| {
            self.check(node, &[leaving, victims].concat())
                .iter()
                .all(Reason::is_on_the_node)
        };
        if has_room_without(&[]) {
            return Some(Vec::new());
        }
        let Rank::Preempts(priority) = self.rank else {
            return None;
        };
        let mut victims = self.residents(node, leaving);
        victims.retain(|pod| pod.footprint.priority < priority);
        if victims.is_empty() || !has_room_without(&victims) {
            return None;
        }
        // The scheduler then spares each pod that it can: the highest priority first, and among equals the oldest.
        victims.sort_by_key(|pod| {
            (
                Reverse(pod.footprint.priority),
                pod.meta.created,
                &pod.meta.name,
            )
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

    pub(super) fn outranks_any_pod(&self) -> bool {
        let Rank::Preempts(priority) = self.rank else {
            return false;
        };
        self.scene
            .placed()
            .any(|(pod, _)| pod.footprint.priority < priority)
    }

    /// Places `pending` replicas that have found no room, by preempting. Returns how many still have no node, and
    /// the victims on each node that the scheduler could choose.
    pub(super) fn crowd_in(
        mut self,
        replica: &'a Pod,
        mut pending: usize,
    ) -> (usize, HashMap<&'a str, Vec<&'a Pod>>) {
        let open: Vec<&Node> = self
            .scene
            .fleet
            .nodes
            .iter()
            .filter(|node| self.is_open(node))
            .collect();
        let mut preempted: HashMap<&str, Vec<&Pod>> = HashMap::new();
        while pending > 0 {
            let pending_before = pending;
            for node in &open {
                let gone = preempted.entry(&node.name).or_default();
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
        (pending, preempted)
    }

    /// As `victims`, but also `None` if the node's taints or labels keep the pod away.
    pub(super) fn victims_if_it_lands(
        &self,
        node: &Node,
        leaving: &[&Pod],
    ) -> Option<Vec<&'a Pod>> {
        let victims = self.victims(node, leaving)?;
        self.check(node, &[leaving, &victims].concat())
            .is_empty()
            .then_some(victims)
    }

    /// Why the pod may preempt others that cannot be named.
    pub fn priority_doubt(&self) -> Option<String> {
        let (class, fleet) = (&self.needs.spec.priority_class_name, self.scene.fleet);
        match (self.rank, fleet.priority_classes.gap()) {
            (Rank::Unknown, None) => Some(format!(
                "the priority class {class} does not exist, so its pods are refused"
            )),
            (Rank::Unknown, Some(why)) => Some(format!(
                "the priority class {class} may preempt other pods: {why}"
            )),
            (Rank::Preempts(priority), _) if priority > 0 => {
                let why = fleet.neighbours.gap()?;
                Some(format!(
                    "on a full node its priority may preempt pods that cannot be named: {why}"
                ))
            }
            _ => None,
        }
    }
}

/// Each as `NAMESPACE/NAME`, leaving out those that are being stopped already.
pub fn victim_names(victims: &[&Pod]) -> Vec<String> {
    let mut names: Vec<_> = victims
        .iter()
        .filter(|pod| pod.is_live())
        .map(|pod| pod_name(pod))
        .collect();
    names.sort();
    names
}
