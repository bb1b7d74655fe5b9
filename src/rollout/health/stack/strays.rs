//! In a store of several nodes, the pods on one that is down or has left it.

use jiff::{SignedDuration, Timestamp};

use crate::fleet::Pod;
use crate::fleet::objects::Fingerprint;
use crate::fleet::stack::{Category, Edit, StackWrite};
use crate::rollout::health::case::Case;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::record::{Observations, Strays};
use crate::rollout::spec::{Site, later, names};

/// When a store's link drops or returns, its nodes do not all change at the same moment.
const PATIENCE: SignedDuration = SignedDuration::from_secs(30);

/// Where a pod is, that its store cannot use.
#[derive(Clone, Copy)]
pub enum Astray<'a> {
    NodeIsDown(&'a str),
    NodeHasLeft(&'a str),
}

impl<'a> Astray<'a> {
    /// For a store that is online.
    pub fn of(site: &Site, pod: &'a Pod) -> Option<Self> {
        let name = pod.node.as_deref()?;
        match site.node_of(Some(pod)) {
            Some(node) if node.ready => None,
            Some(_) => Some(Self::NodeIsDown(name)),
            None => Some(Self::NodeHasLeft(name)),
        }
    }

    pub fn reason(self) -> String {
        match self {
            Self::NodeIsDown(node) => format!("its pod's node {node} is down"),
            Self::NodeHasLeft(node) => format!("its pod's node {node} has left the store"),
        }
    }
}

#[derive(Default)]
pub struct Replacement {
    pub writes: Vec<StackWrite>,
    /// It is set while pods wait to be replaced.
    pub due: Option<Timestamp>,
}

/// Only a Deployment's pod that has no claim can run anywhere, and beside a copy of itself that may still be alive.
/// Where rollwave gives pods no toleration, Kubernetes replaces them.
pub fn may_be_replaced(site: &Site, category: Category, pod: &Pod) -> bool {
    site.pins_pods() && category == Category::Deployment && pod.claims.is_empty()
}

pub fn follow(case: &Case, objects: &StackObjects, seen: &mut Observations) -> Replacement {
    let strays = find(case, objects);
    if strays.is_empty() {
        seen.strays = None;
        return Replacement::default();
    }
    let nodes = case
        .site
        .nodes()
        .map(|node| format!("{} {}", node.name, node.ready));
    let nodes = Fingerprint::of(nodes.collect::<String>());
    let known = seen.strays.filter(|known| known.nodes == nodes);
    let since = known.map_or(case.now, |known| known.since);
    seen.strays = Some(Strays { nodes, since });

    let due = later(since, PATIENCE);
    if case.now < due {
        return Replacement {
            writes: Vec::new(),
            due: Some(due),
        };
    }
    Replacement {
        writes: strays
            .into_iter()
            .filter_map(|(pod, astray)| remove(case, pod, astray))
            .collect(),
        due: None,
    }
}

fn find<'a>(case: &Case<'a>, objects: &StackObjects) -> Vec<(&'a Pod, Astray<'a>)> {
    if case.site.lone_node().is_some() || !case.observed.is_online() {
        return Vec::new();
    }
    let is_of_a_deployment = |pod: &Pod| {
        objects
            .of(Category::Deployment)
            .any(|it| names::is_labelled_for(pod, it))
    };
    let running = case.observed.pods.iter().copied().filter(|pod| !pod.ended);
    running
        .filter_map(|pod| Some((pod, Astray::of(case.site, pod)?)))
        .filter(|(pod, _)| {
            is_of_a_deployment(pod) && may_be_replaced(case.site, Category::Deployment, pod)
        })
        .collect()
}

/// A kubelet that is down never confirms, and a Deployment that stops its old pod first would wait for that.
fn remove(case: &Case, pod: &Pod, astray: Astray) -> Option<StackWrite> {
    let can_confirm = match astray {
        Astray::NodeIsDown(_) => false,
        Astray::NodeHasLeft(name) => case.fleet.nodes.get(name).is_some_and(|node| node.ready),
    };
    if can_confirm {
        return pod.is_live().then(|| StackWrite::delete_pod(pod));
    }
    Some(StackWrite::over(
        Category::Pod.resource(),
        &pod.meta,
        Edit::ForceDelete,
    ))
}
