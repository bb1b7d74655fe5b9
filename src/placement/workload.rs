//! A live Deployment or DaemonSet, as placement sees it.

use super::scene::Scene;
use crate::fleet::{Fleet, Needs, Node, PlainWorkload, Pod};

pub fn needs_of(workload: &PlainWorkload) -> Result<Needs, String> {
    let needs = workload.template().needs(&workload.meta.namespace);
    needs.map_err(|error| format!("{}: {error}", workload.title()))
}

/// The scene in which a workload is placed afresh, so its own pods are taken to be gone.
pub fn scene_without<'a>(workload: &PlainWorkload, fleet: &'a Fleet) -> Scene<'a> {
    Scene::without(fleet, |pod| workload.owns(pod))
}

pub fn live_pods<'a>(workload: &PlainWorkload, fleet: &'a Fleet) -> Vec<&'a Pod> {
    let pods = fleet.neighbours.iter();
    pods.filter(|pod| workload.owns(pod) && pod.is_live())
        .collect()
}

/// Those of its live pods that have a node, each with that node.
pub fn placed_pods<'a>(workload: &PlainWorkload, fleet: &'a Fleet) -> Vec<(&'a Pod, &'a Node)> {
    let mut placed = Vec::new();
    for pod in live_pods(workload, fleet) {
        if let Some(name) = &pod.node
            && let Some(node) = fleet.nodes.get(name)
        {
            placed.push((pod, node));
        }
    }
    placed
}
