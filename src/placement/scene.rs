//! The pods that are in the way, by node.

use std::collections::HashMap;
use std::rc::Rc;

use crate::fleet::spec::PodTerm;
use crate::fleet::surroundings::Namespace;
use crate::fleet::{Fleet, Labels, Node, Pod};

/// Cloning shares the index.
#[derive(Clone)]
pub struct Scene<'a> {
    pub fleet: &'a Fleet,
    by_node: Rc<HashMap<&'a str, Vec<&'a Pod>>>,
    /// The few pods that have anti-affinity of their own.
    pub(super) repellers: Rc<[&'a Pod]>,
}

impl<'a> Scene<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self::without(fleet, |_| false)
    }

    pub fn without(fleet: &'a Fleet, gone: impl Fn(&Pod) -> bool) -> Self {
        // Two watches can be a moment apart, so a pod that both hold is taken from the workload's own.
        let others = fleet
            .neighbours
            .iter()
            .filter(|pod| fleet.pods.get(&pod.meta.uid).is_none());
        let (mut by_node, mut repellers) = (
            HashMap::<_, Vec<_>>::with_capacity(fleet.nodes.len()),
            Vec::new(),
        );
        for pod in fleet
            .pods
            .iter()
            .chain(others)
            .filter(|pod| !pod.ended && !gone(pod))
        {
            if let Some(node) = &pod.node {
                by_node.entry(node.as_str()).or_default().push(pod);
                repellers.extend(Some(pod).filter(|pod| !pod.repels.is_empty()));
            }
        }
        Self {
            fleet,
            by_node: by_node.into(),
            repellers: repellers.into(),
        }
    }

    pub fn pods_on(&self, node: &Node) -> &[&'a Pod] {
        self.by_node
            .get(node.name.as_str())
            .map_or(&[], Vec::as_slice)
    }

    pub(super) fn placed(&self) -> impl Iterator<Item = (&'a Pod, &'a Node)> {
        self.fleet
            .nodes
            .iter()
            .flat_map(|node| self.pods_on(node).iter().map(move |pod| (*pod, node)))
    }

    /// Whether a term of a pod in the namespace `owner` selects a pod with these labels in `namespace`.
    pub(super) fn selects(
        &self,
        term: &PodTerm,
        owner: &str,
        labels: &Labels,
        namespace: &str,
    ) -> bool {
        let in_scope = || match (
            &term.namespace_selector,
            self.fleet.namespaces.get(namespace),
        ) {
            _ if term.namespaces.iter().any(|listed| listed == namespace) => true,
            (None, _) => term.namespaces.is_empty() && namespace == owner,
            (Some(selector), Some(found)) => selector.matches(&found.meta.labels),
            (Some(selector), None) => selector.matches(&Namespace::known_labels(namespace)),
        };
        term.label_selector
            .as_ref()
            .is_some_and(|selector| selector.matches(labels))
            && in_scope()
    }
}
