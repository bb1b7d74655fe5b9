//! Seeing an update through that takes anti-affinity out.
//!
//! When only an old pod's own anti-affinity kept a new pod Pending, the scheduler of Kubernetes 1.32 to 1.34 misses
//! that the old pod has gone, and tries again after five minutes. It tries a replacement at once.

use std::collections::BTreeSet;

use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, Pod, Write};

pub struct UpdateWatch {
    /// By uid: the pods from before the update that still hold a node.
    old: BTreeSet<String>,
    /// Whether a node has come free since Pending pods were last replaced.
    has_freed_node: bool,
}

impl UpdateWatch {
    pub fn new(deployment: &PlainWorkload, fleet: &Fleet) -> Self {
        let old = pods(deployment, fleet)
            .filter(|pod| pod.node.is_some())
            .map(|pod| pod.meta.uid.clone());
        Self {
            old: old.collect(),
            has_freed_node: false,
        }
    }

    pub fn old_pods(&self) -> usize {
        self.old.len()
    }

    /// The pods to delete now, or `None` once nothing is left to wait for.
    pub fn step(&mut self, deployment: &PlainWorkload, fleet: &Fleet) -> Option<Vec<Write>> {
        let (old, mut new): (Vec<&Pod>, Vec<&Pod>) =
            pods(deployment, fleet).partition(|pod| self.old.contains(&pod.meta.uid));
        if old.len() < self.old.len() {
            self.has_freed_node = true;
        }
        self.old = old.iter().map(|pod| pod.meta.uid.clone()).collect();

        new.retain(|pod| pod.is_live());
        let landed = new.iter().filter(|pod| pod.node.is_some()).count();
        let have_all_landed = landed >= deployment.replicas();
        let is_beyond_help = self.old.is_empty() && !self.has_freed_node;
        if deployment.is_up_to_date() && (have_all_landed || is_beyond_help) {
            return None;
        }
        if !self.has_freed_node {
            return Some(Vec::new());
        }

        let mut deletions = Vec::new();
        for pod in new {
            let is_overlooked = pod.node.is_none() && pod.unschedulable.is_some();
            if is_overlooked {
                // The precondition spares a pod that has just been given a node.
                deletions.push(Write::delete_unchanged(Kind::Pod, &pod.meta));
            }
        }
        if !deletions.is_empty() {
            self.has_freed_node = false;
        }
        Some(deletions)
    }
}

fn pods<'a>(deployment: &'a PlainWorkload, fleet: &'a Fleet) -> impl Iterator<Item = &'a Pod> {
    fleet
        .plain_pods
        .iter()
        .filter(|pod| deployment.owns(pod) && !pod.ended)
}
