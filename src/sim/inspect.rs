//! The conditions and Events that a kubelet would report, worked out from the simulated state.

use crate::fleet::{Fleet, Node, Pod};
use crate::port::inspect::{About, ClusterEvent, Condition};

pub fn conditions(node: &Node) -> Vec<Condition> {
    let usual = [
        ("Ready", "True"),
        ("MemoryPressure", "False"),
        ("DiskPressure", "False"),
        ("PIDPressure", "False"),
    ];
    let condition = |(kind, status): (&str, &str)| Condition {
        kind: kind.to_owned(),
        status: if node.ready { status } else { "Unknown" }.to_owned(),
        message: if node.ready {
            ""
        } else {
            "Kubelet stopped posting node status."
        }
        .to_owned(),
        since: node.since,
    };
    usual.map(condition).into()
}

pub fn events(fleet: &Fleet, about: &About) -> Vec<ClusterEvent> {
    let event = |at, warning, reason: &str, message| ClusterEvent {
        about: about.clone(),
        at,
        warning,
        reason: reason.to_owned(),
        message,
        count: 1,
    };
    let of_node = |node: &Node| {
        let message = format!("Node {} status is now: NodeNotReady", node.name);
        Some(event(
            node.since.filter(|_| !node.ready)?,
            false,
            "NodeNotReady",
            message,
        ))
    };
    let of_pod = |pod: &Pod| {
        let assigned = pod
            .node
            .as_ref()
            .map(|node| format!("Successfully assigned {} to {node}", pod.meta.name));
        let fault = pod
            .fault()
            .map(|(fault, container)| format!("{fault} in container {}", container.name));
        [
            assigned.map(|message| event(pod.meta.created, false, "Scheduled", message)),
            fault.map(|message| {
                event(
                    pod.since.unwrap_or(pod.meta.created),
                    true,
                    "BackOff",
                    message,
                )
            }),
        ]
    };
    match about.kind {
        "Node" => fleet
            .nodes
            .get(&about.name)
            .and_then(of_node)
            .into_iter()
            .collect(),
        "Pod" => fleet
            .pods
            .iter()
            .filter(|pod| pod.meta.name == about.name)
            .flat_map(of_pod)
            .flatten()
            .collect(),
        _ => Vec::new(),
    }
}
