//! What a DaemonSet's controller decides before the scheduler is asked.

use super::filters::{node_affinity, taints};
use crate::fleet::node::{Effect, Match, Toleration};
use crate::fleet::{Needs, Node};

/// Whether the controller leaves a pod that already runs on a node.
pub fn keeps(needs: &Needs, node: &Node) -> bool {
    node_affinity::selects(needs, node)
        && taints::untolerated(needs, node).all(|taint| taint.effect != Effect::NoExecute)
}

/// Adds the tolerations that the controller gives each of its pods.
pub fn add_tolerations(needs: &mut Needs) {
    let mut taints = vec![
        ("disk-pressure", Effect::NoSchedule),
        ("memory-pressure", Effect::NoSchedule),
        ("pid-pressure", Effect::NoSchedule),
        ("unschedulable", Effect::NoSchedule),
        ("not-ready", Effect::NoExecute),
        ("unreachable", Effect::NoExecute),
    ];
    if needs.spec.host_network {
        taints.push(("network-unavailable", Effect::NoSchedule));
    }
    for (name, effect) in taints {
        needs.spec.tolerations.push(Toleration {
            key: format!("node.kubernetes.io/{name}"),
            operator: Match::Exists,
            effect: Some(effect),
            value: String::new(),
        });
    }
}
