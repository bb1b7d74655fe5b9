//! The room that guarded Deployments have, and the room that they are about to take.

use crate::fleet::{Change, Fleet, Needs, Node, PlainWorkload};
use crate::placement::filters::node_affinity::selects;
use crate::placement::preview::Replicas;
use crate::placement::recipes::placed::Placed;
use crate::placement::scene::Scene;
use crate::placement::workload::{needs_of, placed_pods};

/// The node of each of a Deployment's pods, leaving out the pods of a template that was for another zone.
pub fn hosts<'a>(deployment: &PlainWorkload, needs: &Needs, fleet: &'a Fleet) -> Vec<&'a Node> {
    let pods = placed_pods(deployment, fleet);
    let nodes = pods.into_iter().map(|(_, node)| node);
    nodes.filter(|node| selects(needs, node)).collect()
}

/// Adds the pods that other guarded Deployments are yet to get, so that two do not move into the same room.
pub fn reserve_for_others(fleet: &mut Fleet, moving: &PlainWorkload) {
    let deployments = fleet.plain_deployments.clone();
    for other in deployments.iter() {
        if other.meta.uid != moving.meta.uid && Placed::is_guarded(other) {
            reserve(fleet, other);
        }
    }
}

fn reserve(fleet: &mut Fleet, deployment: &PlainWorkload) {
    let Ok(needs) = needs_of(deployment) else {
        return;
    };
    let arrived = hosts(deployment, &needs, fleet).len();
    let coming = Replicas {
        scene: &Scene::new(fleet),
        needs: &needs,
        count: deployment.replicas().saturating_sub(arrived),
        pace: deployment.pace(),
        zone_label: None,
    };
    for (number, mut pod) in coming.placed_pods().into_iter().enumerate() {
        pod.meta.uid = format!("{}-{number}", deployment.meta.uid);
        fleet.neighbours.apply(Change::Put(pod));
    }
}
