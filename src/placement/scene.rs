//! The pods that are in the way, by node.

use std::collections::HashMap;

use crate::fleet::{Fleet, Node, OnDemand, Pod};

pub struct Scene<'a> {
    pub fleet: &'a Fleet,
    by_node: HashMap<&'a str, Vec<&'a Pod>>,
}

impl<'a> Scene<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        // Two watches can be a moment apart, so a pod that both hold is taken from the workload's own.
        let neighbours = fleet.neighbours.table().into_iter().flat_map(|table| table.iter());
        let others = neighbours.filter(|pod| fleet.pods.get(&pod.meta.uid).is_none());
        let mut by_node: HashMap<_, Vec<_>> = HashMap::new();
        for pod in fleet.pods.iter().chain(others).filter(|pod| !pod.ended) {
            if let Some(node) = &pod.node {
                by_node.entry(node.as_str()).or_default().push(pod);
            }
        }
        Self { fleet, by_node }
    }

    pub fn pods_on(&self, node: &Node) -> &[&'a Pod] {
        self.by_node.get(node.name.as_str()).map_or(&[], Vec::as_slice)
    }

    pub(super) fn blind_spot(&self) -> Option<String> {
        let why = match &self.fleet.neighbours {
            OnDemand::Loaded(_) => return None,
            OnDemand::NotLoaded => "still loading",
            OnDemand::Partial(_, why) => why,
        };
        Some(format!("the room and ports that other pods take: {why}"))
    }
}
