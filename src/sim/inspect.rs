//! The conditions, Events and logs that a kubelet would report, worked out from the simulated state.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::{Fleet, Node, Pod};
use crate::port::inspect::{About, ClusterEvent, Condition};

/// Each condition of a node, with its status while all is well.
const HEALTHY: [(&str, &str); 4] = [
    ("Ready", "True"),
    ("MemoryPressure", "False"),
    ("DiskPressure", "False"),
    ("PIDPressure", "False"),
];

pub fn conditions(node: &Node) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for (kind, healthy) in HEALTHY {
        let (status, message) = if node.ready {
            (healthy, "")
        } else {
            ("Unknown", "Kubelet stopped posting node status.")
        };
        conditions.push(Condition {
            kind: kind.to_owned(),
            status: status.to_owned(),
            message: message.to_owned(),
            since: node.since,
        });
    }
    conditions
}

pub fn events(fleet: &Fleet, about: &About) -> Vec<ClusterEvent> {
    let events = match about.kind.as_str() {
        "Node" => fleet
            .nodes
            .get(&about.name)
            .map(|node| node_events(node, about)),
        "Pod" => find_pod(fleet, &about.name).map(|pod| pod_events(pod, about)),
        _ => None,
    };
    events.unwrap_or_default()
}

fn node_events(node: &Node, about: &About) -> Vec<ClusterEvent> {
    let mut events = Vec::new();
    if !node.ready
        && let Some(since) = node.since
    {
        let message = format!("Node {} status is now: NodeNotReady", node.name);
        events.push(event(about, since, "NodeNotReady", message));
    }
    events
}

fn pod_events(pod: &Pod, about: &About) -> Vec<ClusterEvent> {
    let mut events = Vec::new();
    if let Some(node) = &pod.node {
        let message = format!("Successfully assigned {} to {node}", pod.meta.name);
        events.push(event(about, pod.meta.created, "Scheduled", message));
    }
    if let Some((fault, container)) = pod.fault() {
        let message = format!("{fault} in container {}", container.name);
        let at = pod.since.unwrap_or(pod.meta.created);
        events.push(ClusterEvent {
            warning: true,
            ..event(about, at, "BackOff", message)
        });
    }
    events
}

fn event(about: &About, at: Timestamp, reason: &str, message: String) -> ClusterEvent {
    ClusterEvent {
        about: about.clone(),
        at,
        warning: false,
        reason: reason.to_owned(),
        message,
        count: 1,
    }
}

/// The simulator keeps only a part of each object, and so shows only that.
pub fn object(fleet: &Fleet, about: &About) -> Option<Value> {
    let name = &about.name;
    let (labels, spec) = match about.kind.as_str() {
        "Node" => {
            let node = fleet.nodes.get(name)?;
            (&node.labels, json!({"unschedulable": node.cordoned}))
        }
        "Deployment" => {
            let deployment = fleet.deployments.get(name)?;
            (
                &deployment.meta.labels,
                json!({"replicas": deployment.replicas}),
            )
        }
        "Pod" => {
            let pod = find_pod(fleet, name)?;
            let containers = pod.containers.iter();
            let containers: Vec<_> = containers
                .map(|container| json!({"name": container.name, "image": container.image}))
                .collect();
            (
                &pod.meta.labels,
                json!({"nodeName": pod.node, "containers": containers}),
            )
        }
        _ => {
            let metadata = json!({"name": name, "namespace": about.namespace.as_ref()?});
            return Some(json!({"kind": about.resource.as_ref()?.kind, "metadata": metadata}));
        }
    };
    Some(json!({"kind": about.kind, "metadata": {"name": name, "labels": labels}, "spec": spec}))
}

/// It is `None` for a pod that has not started.
pub fn log(fleet: &Fleet, pod: &str) -> Option<Vec<String>> {
    let pod = find_pod(fleet, pod)?;
    let image = &pod.containers.first()?.image;
    let node = pod.node.as_ref()?;
    let has_failed =
        |it: &ContainerStatus| matches!(it.state, ContainerState::Exited(exit) if exit.code != 0);
    let is_a_job = pod
        .meta
        .owner
        .as_ref()
        .is_some_and(|owner| owner.kind == "Job");
    let last = if is_a_job && pod.containers.iter().any(has_failed) {
        "fatal: the column price exists already"
    } else if is_a_job {
        "migrating the tables"
    } else if pod.worked {
        "ready for the tills"
    } else {
        "fatal: cannot open the card reader's driver"
    };
    Some(vec![
        format!("(simulated) {image} starting on {node}"),
        last.to_owned(),
    ])
}

pub fn find_pod<'a>(fleet: &'a Fleet, name: &str) -> Option<&'a Pod> {
    fleet.pods.iter().find(|pod| pod.meta.name == name)
}
