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
    is_owed: bool,
}

impl UpdateWatch {
    pub fn new(deployment: &PlainWorkload, fleet: &Fleet) -> Self {
        let old = pods(deployment, fleet)
            .filter(|pod| pod.node.is_some())
            .map(|pod| pod.meta.uid.clone());
        Self {
            old: old.collect(),
            is_owed: false,
        }
    }

    pub fn old_pods(&self) -> usize {
        self.old.len()
    }

    /// The pods to delete now, or `None` once nothing is left to wait for.
    pub fn step(&mut self, deployment: &PlainWorkload, fleet: &Fleet) -> Option<Vec<Write>> {
        let (old, new): (Vec<_>, Vec<_>) =
            pods(deployment, fleet).partition(|pod| self.old.contains(&pod.meta.uid));
        self.is_owed |= old.len() < self.old.len();
        self.old = old.iter().map(|pod| pod.meta.uid.clone()).collect();

        let (landed, pending): (Vec<&Pod>, _) = new
            .into_iter()
            .filter(|pod| pod.is_live())
            .partition(|pod| pod.node.is_some());
        let is_beyond_help = self.old.is_empty() && !self.is_owed;
        if deployment.is_up_to_date() && (landed.len() >= deployment.replicas() || is_beyond_help) {
            return None;
        }

        let overlooked = pending
            .into_iter()
            .filter(|pod| self.is_owed && pod.unschedulable.is_some());
        // A pod that has just been given a node is spared.
        let deletions: Vec<_> = overlooked
            .map(|pod| Write::delete_unchanged(Kind::Pod, &pod.meta))
            .collect();
        self.is_owed &= deletions.is_empty();
        Some(deletions)
    }
}

fn pods<'a>(deployment: &'a PlainWorkload, fleet: &'a Fleet) -> impl Iterator<Item = &'a Pod> {
    fleet
        .plain_pods
        .iter()
        .filter(|pod| deployment.owns(pod) && !pod.ended)
}
